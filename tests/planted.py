"""Planted brackets and flats, made without any of polcam's code."""

import cv2
import numpy as np
from helpers import ANGLE_AT, COLOUR_AT

EXPOSURES_US = np.rint(30 * 1.5 ** np.arange(17))
SHAPE = (256, 320)
NOMINAL_DEG = np.array([0.0, 45, 90, 135])


def field(rng, shape=SHAPE, cells=(4, 5)):
    """Smooth, from 0 to 1."""
    values = cv2.resize(rng.random(cells), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return (values - values.min()) / np.ptp(values)


def per_site(table, shape=SHAPE):
    """A mosaic from a (RGB, 4 angles) table."""
    rows, columns = np.indices(shape)
    colours, angles = COLOUR_AT[rows // 2 % 2, columns // 2 % 2], ANGLE_AT[rows % 2, columns % 2]
    return np.broadcast_to(table, (3, 4))[colours, angles]


def behind_polarizers(s0, dolp, aolp_deg, gain=1.0, extinction=np.inf, turn_deg=0.0, shape=SHAPE):
    double = 2 * np.radians(per_site(NOMINAL_DEG + turn_deg, shape) - aolp_deg)
    contrast = per_site(1 - 2 / (np.asarray(extinction) + 1), shape)
    return s0 / 2 * per_site(gain, shape) * (1 + contrast * dolp * np.cos(double))


def scene(seed=0, shape=SHAPE, stops=11):
    """A mosaic in whites a microsecond, smoothly polarized. Its top fits the shortest frame."""
    rng = np.random.default_rng(seed)
    s0 = 2 ** (-stops * field(rng, shape)) / 32
    return behind_polarizers(s0, 0.6 * field(rng, shape), 180 * field(rng, shape), shape=shape)


def codes_of(light, rng, encode=lambda x: x, bits=12, electrons=10_500, read=2.4):
    """Left-aligned if over 8 bits, as the camera saves them. No noise if `rng` is None."""
    signal = light.clip(0, 2)
    if rng:
        signal = rng.normal(signal, np.sqrt(signal * electrons + read**2) / electrons)
    codes = np.rint(encode(signal.clip(-1, 1)).clip(0, 1) * (2**bits - 1))
    return codes.astype(np.uint8) if bits == 8 else codes.astype(np.uint16) << 4


def bracket(folder, light, labels=EXPOSURES_US, real=None, seed=0, spoil=None, **camera):
    """`light` is a mosaic, or a function of the frame's index. No noise if `seed` is None."""
    folder.mkdir(parents=True)
    rng = None if seed is None else np.random.default_rng(seed)
    for k, (label, us) in enumerate(zip(labels, labels if real is None else real, strict=True)):
        codes = codes_of((light(k) if callable(light) else light) * us, rng, **camera)
        if spoil:
            spoil(codes, us)
        np.save(folder / f"f{k}_{label:.0f}us.npy", codes)
    return folder


def uniform(folder, codes_by_us, dtype=np.uint16):
    folder.mkdir()
    for us, code in codes_by_us.items():
        np.save(folder / f"f_{us}us.npy", np.full((32, 32), code, dtype))
    return folder


def own_colour(image):
    """(3 Stokes, rows, columns) a microsecond, in the colour that each unit measured."""
    rows, columns = np.indices(image.clipped.shape)
    stokes = image.stokes[:, rows, columns, COLOUR_AT[rows % 2, columns % 2]]
    return stokes / (image.exposure_s * 1e6)


def true_s0(light):
    return (light[::2, ::2] + light[::2, 1::2] + light[1::2, ::2] + light[1::2, 1::2]) / 2


def worst_stop(image, light, free_scale=False):
    """The largest bias of S0 in any stop of brightness, as a share."""
    truth = true_s0(light)
    ratio, stop = own_colour(image)[0] / truth, np.floor(np.log2(truth))
    ratio /= np.median(ratio) if free_scale else 1
    return max(abs(ratio[stop == s].mean() - 1) for s in np.unique(stop) if (stop == s).sum() > 99)


def gamma(exponent):
    return lambda x: x.clip(0) ** exponent


def srgb(x):
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x.clip(0) ** (1 / 2.4) - 0.055)


def inverse_of(*coefficients):
    """The encoding whose inverse response is this polynomial, from the constant up."""
    levels = np.linspace(-0.1, 1, 4000)
    return lambda x: np.interp(x, np.polyval(coefficients[::-1], levels), levels)


def remarks(image):
    """Its warnings, less the one that every grey scene gets."""
    return [line for line in image.provenance.warnings if "--sensor mono" not in line]

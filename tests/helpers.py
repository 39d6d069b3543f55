"""Planted frames. The layout is spelt out here so that tests do not take it from the code."""

import cv2
import numpy as np

import polcam

ANGLE_AT = np.array([[2, 1], [3, 0]])  # index into (0, 45, 90, 135) at each site of a unit
COLOUR_AT = np.array([[0, 1], [1, 2]])  # RGGB, a unit each
CELL_A = (800, 900, 200, 100)  # S = (1000, 600, 800): DoLP 1, AoLP 26.57 degrees


def flat(angles, colour=(1, 1, 1), shape=(32, 40)):
    """The mosaic of a uniform scene with intensities (I0, I45, I90, I135)."""
    rows, columns = np.indices(shape)
    light = np.asarray(angles, float)[ANGLE_AT[rows % 2, columns % 2]]
    return light * np.asarray(colour)[COLOUR_AT[rows // 2 % 2, columns // 2 % 2]]


def measured(source, **options):
    """The image with nothing recovered."""
    return polcam.reconstruct(source, None, polcam.Options(method="none", **options))


def centre(image):
    """(3 Stokes, RGB) in the middle of an image."""
    _, rows, columns, _ = image.stokes.shape
    return image.stokes[:, rows // 2, columns // 2]


def lamp(shape=(192, 256), peak=6.0, angles=(1.1, 1.0, 0.9, 1.0), width=30):
    """The true mosaic of a soft round light on a dim ground, with white at 1."""
    rows, columns = np.indices(shape)
    squared = (rows - shape[0] / 2) ** 2 + (columns - shape[1] / 2) ** 2
    return flat(angles, (0.8, 1, 0.7), shape) * (0.1 + peak * np.exp(-squared / (2 * width**2)))


def eight_bit(light):
    return np.rint(light.clip(0, 1) * 255).astype(np.uint8)


def save(path, codes):
    path.write_bytes(cv2.imencode(path.suffix.lower(), codes)[1].tobytes())
    return path


def planted_light(shape=(2048, 2448)):
    """A microsecond's light for a fake camera: polarized, over eight stops every 128 columns."""
    ramp = 2.0 ** (-8 * (np.arange(shape[1]) % 128 // 16) / 7) / 60
    return (flat((0.9, 0.8, 0.3, 0.4), (0.8, 1, 0.6), shape) * ramp).astype(np.float32)


def small_session(folder):
    """Add a short bracket of a corner of the mock's scene, and return its folder."""
    plan = polcam.Plan(region=(0, 1920, 256, 128), exposures_us=(200, 400, 800, 1600, 3200))
    return polcam.capture(folder, plan, polcam.Mock(seed=0))[0]

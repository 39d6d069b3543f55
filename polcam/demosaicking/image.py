"""A mosaic to a Stokes image with its flags, at either resolution, by any demosaicker."""

from __future__ import annotations

import math

import cv2
import numpy as np

from polcam.demosaicking import classic, encoding
from polcam.demosaicking.half import half
from polcam.demosaicking.learned import learned
from polcam.inference.loading import Loaded
from polcam.options import Demosaic, Options
from polcam.polarimetry.stokes import make_physical
from polcam.radiometry.noise import noise_in
from polcam.sensor.images import Flag, Mosaic, StokesImage
from polcam.sensor.layout import Array, weave
from polcam.sensor.noise import Noise

_FEEDS = 7  # units across that feed a pixel: one each way for colour, then two for centring
_DOLP_NOISE = 0.1  # past this deviation a pixel is too dark for polarization


class Demosaicker:
    """It loads any weights once, and can be shared between threads."""

    def __init__(self, options: Options, at_full: Demosaic = "learned") -> None:
        """`at_full` is the default at full resolution; at half it is bilinear."""
        self.full = options.resolution == "full"
        self.kind = options.demosaic or (at_full if self.full else "bilinear")
        self._network = None
        if self.kind == "learned":
            weights = options.demosaic_weights
            self._network = Loaded("demosaic", encoding.VERSION, weights, options.device)

    def __call__(self, mosaic: Mosaic) -> StokesImage:
        size = "one pixel a photosite" if self.full else "one pixel a unit"
        provenance = mosaic.provenance.adding(demosaic=f"{self.kind}, {size}")
        if self._network:
            noise = mosaic.noise if mosaic.noise_is_known else noise_in(mosaic)
            planar = learned(mosaic.values, noise, mosaic.mono, self._network.runner())
            told = f"denoised for {noise.electrons_at_white:.0f} electrons at white"
            provenance = provenance.adding(told, demosaicWeights=self._network.label)
        elif self.kind == "menon":
            planar = classic.menon(mosaic.values, mosaic.mono)
        elif self.full:
            planar = classic.bilinear(mosaic.values, mosaic.mono)
        if self.kind == "bilinear" and not self.full:
            planar, held = half(mosaic.values, mosaic.mono)
            held = _spread(held, 3)
        else:
            planar = planar if self.full else _halved(planar)
            held = make_physical(planar)

        clipped, flags = _by_unit(mosaic)
        window = mosaic.window
        if self.full:
            clipped, flags = (
                cv2.resize(x, None, None, 2, 2, cv2.INTER_NEAREST) for x in (clipped, flags)
            )
            rows, columns = (slice(2 * span.start, 2 * span.stop) for span in window)
            window = rows, columns
        # A method that gives no polarization must not seem to, by way of the neighbours'.
        if (unknown := flags & np.uint8(Flag.POLARIZATION_UNKNOWN)).any():
            planar[1:] *= unknown == 0
        flags |= (clipped == 4) * np.uint8(Flag.POLARIZATION_UNKNOWN)
        flags |= held * np.uint8(Flag.DOLP_HELD)
        flags |= (planar[0].max(0) < _dimmest(mosaic.noise)) * np.uint8(Flag.TOO_DARK)
        if mosaic.scale != 1:
            planar *= np.float32(mosaic.scale)
        floor = mosaic.noise.read_electrons / mosaic.noise.electrons_at_white * mosaic.scale
        stokes = np.moveaxis(planar, 1, -1)[:, window[0], window[1]]
        return StokesImage(
            stokes, clipped[window], flags[window], mosaic.exposure_s, floor, provenance
        )


def _halved(planar: Array) -> Array:
    shrunk = [cv2.resize(p, None, None, 0.5, 0.5, cv2.INTER_AREA) for part in planar for p in part]
    return np.reshape(shrunk, (3, 3, *shrunk[0].shape))


def _by_unit(mosaic: Mosaic) -> tuple[Array, Array]:
    """The count of clipped photosites and the mosaic's flags, spread to the pixels they feed."""
    clipped = _spread(weave(mosaic.clipped.sum(1, dtype=np.uint8)), _FEEDS)
    flags = np.zeros_like(clipped)
    widths = {Flag.DEFECT_REPAIRED: 3, Flag.MOVEMENT: 3, Flag.POLARIZATION_UNKNOWN: _FEEDS}
    for flag, width in widths.items() if mosaic.flags.any() else ():
        flags |= _spread(weave(mosaic.flags & np.uint8(flag)), width)
    return clipped, flags


def _spread(grid: Array, width: int) -> Array:
    return cv2.dilate(grid, np.ones((width, width), np.uint8))


def _dimmest(noise: Noise) -> float:
    """The S0 at which the deviation of S1, sqrt(2 variance(S0 / 2)), is `_DOLP_NOISE` of it."""
    tolerance = _DOLP_NOISE**2
    electrons = (1 + math.sqrt(1 + 8 * tolerance * noise.read_electrons**2)) / (2 * tolerance)
    return electrons / noise.electrons_at_white

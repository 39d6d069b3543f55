"""A mosaic to a Stokes image with one pixel for each unit."""

from __future__ import annotations

import math

import cv2
import numpy as np

from polcam.polarimetry.interpolation import centred, fill_colours
from polcam.polarimetry.stokes import TINY, stokes_of
from polcam.sensor.images import Flag, Mosaic, StokesImage
from polcam.sensor.layout import Array, weave
from polcam.sensor.noise import Noise

_FEEDS = 7  # units across that feed a pixel: one each way for colour, then two for centring
_DOLP_NOISE = 0.1  # past this deviation a pixel is too dark for polarization


def demosaic(mosaic: Mosaic) -> StokesImage:
    rows, columns = mosaic.values.shape[2:]
    units = np.empty((3, 4, rows, columns), np.float32)
    held = np.empty((4, rows, columns), np.uint8)
    for unit, angles in enumerate(mosaic.values):
        units[:, unit], held[unit] = _unit_stokes(angles, mosaic.scale)
    # Colour is the slow axis in memory, which is how an EXR wants it.
    planar = np.empty((3, 3, 2 * rows, 2 * columns), np.float32)
    for source, target in zip(units, planar, strict=True):
        fill_colours(source, target)

    clipped = _spread(weave(mosaic.clipped.sum(1, dtype=np.uint8)), _FEEDS)
    flags = _spread(weave(held), 3) * np.uint8(Flag.DOLP_HELD)
    if mosaic.flags.any():
        for flag in (Flag.DEFECT_REPAIRED, Flag.MOVEMENT):
            flags |= _spread(weave(mosaic.flags & np.uint8(flag)), 3)
        # A method that gives no polarization must not seem to, by way of the neighbours'.
        unknown = _spread(weave(mosaic.flags & np.uint8(Flag.POLARIZATION_UNKNOWN)), _FEEDS)
        if unknown.any():
            planar[1:] *= unknown == 0
            flags |= unknown
    flags |= (clipped == 4) * np.uint8(Flag.POLARIZATION_UNKNOWN)
    flags |= (planar[0].max(0) < _dimmest(mosaic.noise) * mosaic.scale) * np.uint8(Flag.TOO_DARK)
    down, across = mosaic.window
    return StokesImage(
        stokes=np.moveaxis(planar, 1, -1)[:, down, across],
        clipped=clipped[down, across],
        flags=flags[down, across],
        exposure_s=mosaic.exposure_s,
        noise_floor=mosaic.noise.read_electrons / mosaic.noise.electrons_at_white * mosaic.scale,
        provenance=mosaic.provenance.adding(demosaic="bilinear, one pixel a unit"),
    )


def _unit_stokes(angles: Array, scale: float) -> tuple[Array, Array]:
    """Stokes values of one unit's planes, and where their DoLP had to be held to 1."""
    # The plain sum is centred already and stays sharp; only the differences need moving.
    s0 = np.maximum(angles.sum(0), 0) * np.float32(scale / 2)
    stokes = stokes_of(centred(angles))
    polarized = np.sqrt(stokes[1] * stokes[1] + stokes[2] * stokes[2])
    held = polarized > np.maximum(stokes[0], 0) * np.float32(1 + 1e-5)
    stokes[1:] /= np.maximum(np.maximum(stokes[0], polarized), np.float32(TINY))
    stokes[1:] *= s0
    stokes[0] = s0
    return stokes, held


def _spread(grid: Array, width: int) -> Array:
    return cv2.dilate(grid, np.ones((width, width), np.uint8))


def _dimmest(noise: Noise) -> float:
    """The S0 at which the deviation of S1, sqrt(2 variance(S0 / 2)), is `_DOLP_NOISE` of it."""
    tolerance = _DOLP_NOISE**2
    electrons = (1 + math.sqrt(1 + 8 * tolerance * noise.read_electrons**2)) / (2 * tolerance)
    return electrons / noise.electrons_at_white

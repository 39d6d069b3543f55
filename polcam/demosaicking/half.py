"""One pixel for each unit, by bilinear interpolation."""

from __future__ import annotations

import numpy as np

from polcam.polarimetry.interpolation import centred, fill_colours
from polcam.polarimetry.stokes import TINY, stokes_of
from polcam.sensor.layout import Array, weave
from polcam.threads import threaded


def half(planes: Array, mono: bool) -> tuple[Array, Array]:
    """(3 Stokes, RGB, rows, columns), and as uint8 (rows, columns) where DoLP was held to 1."""
    rows, columns = planes.shape[2:]
    # Colour is the slow axis in memory, which is how an EXR wants it.
    planar = np.empty((3, 3, 2 * rows, 2 * columns), np.float32)
    if mono:
        stokes, held = _unit_stokes(np.array([weave(planes[:, k]) for k in range(4)]), pitch=2)
        planar[...] = stokes[:, None]
        return planar, held.view(np.uint8)
    units, held = (
        np.empty((3, 4, rows, columns), np.float32),
        np.empty((4, rows, columns), np.uint8),
    )

    def solve(unit: int) -> None:
        units[:, unit], held[unit] = _unit_stokes(planes[unit], pitch=4)

    threaded(solve, range(4))
    threaded(lambda part: fill_colours(units[part], planar[part]), range(3))
    return planar, weave(held)


def _unit_stokes(angles: Array, pitch: int) -> tuple[Array, Array]:
    """Stokes values of four angle planes, and where their DoLP had to be held to 1."""
    # The plain sum is centred already and stays sharp; only the differences need moving.
    s0 = np.maximum(angles.sum(0), 0) * np.float32(0.5)
    stokes = stokes_of(centred(angles, pitch))
    polarized = np.sqrt(stokes[1] * stokes[1] + stokes[2] * stokes[2])
    held = polarized > np.maximum(stokes[0], 0) * np.float32(1 + 1e-5)
    stokes[1:] /= np.maximum(np.maximum(stokes[0], polarized), np.float32(TINY))
    stokes[1:] *= s0
    stokes[0] = s0
    return stokes, held

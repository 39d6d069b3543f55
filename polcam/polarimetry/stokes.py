"""Linear Stokes vectors. Arrays hold S0, S1, S2, or the four angles, along their first axis."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.sensor.layout import Array

TINY = 1e-20  # makes 0 / 0 come out as 0, and is lost in rounding beside any real signal


def stokes_of(angles: Array) -> Array:
    """(3, ...) float32 Stokes values of the intensities (I0, I45, I90, I135), (4, ...)."""
    i0, i45, i90, i135 = np.asarray(angles, np.float32)
    return np.stack([(i0 + i45 + i90 + i135) * np.float32(0.5), i0 - i90, i45 - i135])


def intensity(stokes: Array, angle: int, contrast: float = 1.0) -> Array:
    """The light behind polarizer number `angle` of (0, 45, 90, 135 degrees).

    `contrast` is (e - 1) / (e + 1) for an extinction ratio e.
    """
    sign = 1 if angle < 2 else -1
    return 0.5 * (stokes[0] + sign * contrast * stokes[1 + angle % 2])


def angles_of(stokes: Array) -> Array:
    """(4, ...) intensities behind ideal polarizers."""
    return np.stack([intensity(stokes, angle) for angle in range(4)])


def dolp(stokes: Array) -> Array:
    """Degree of linear polarization in [0, 1]; 0 where there is no light."""
    polarized = np.sqrt(stokes[1] * stokes[1] + stokes[2] * stokes[2])
    return np.minimum(polarized / np.maximum(stokes[0], TINY), 1) * (stokes[0] > 0)


def aolp(stokes: Array) -> Array:
    """Angle of linear polarization in radians, in [0, pi)."""
    double = np.arctan2(stokes[2], stokes[1])
    angle = np.mod(double / 2, np.pi).astype(double.dtype)  # NumPy 1 widens scalars
    # A tiny negative angle rounds up to pi itself.
    return np.where(angle < np.asarray(np.pi, angle.dtype), angle, 0).astype(angle.dtype)


def make_physical(planar: Array) -> Array:
    """Hold S0 to 0 and DoLP to 1 in (3, RGB, rows, columns). Returns as uint8 where DoLP was."""
    held = np.zeros(planar.shape[2:], bool)
    for s0, s1, s2 in planar.swapaxes(0, 1):
        np.maximum(s0, 0, out=s0)
        polarized = cv2.magnitude(s1, s2)
        over = polarized > s0
        share = s0[over] / (polarized[over] + np.float32(TINY))
        s1[over] *= share
        s2[over] *= share
        held[over] |= share < 1 - 1e-5
    return held.view(np.uint8)

"""Undoing what lies in front of the photosites: uneven polarizers and the lens's vignetting."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from polcam.sensor.images import Mosaic
from polcam.sensor.layout import ANGLES_DEG, PERIOD, UNIT_COLOURS, Array, sites
from polcam.sensor.profile import Profile, Region, Row, Unit


def analyser(angles_deg: Array, contrasts: Array | float = 1.0) -> Array:
    """(angles, 3 Stokes): what passes polarizers at these angles."""
    double = np.radians(2 * angles_deg)
    parts = np.ones(len(double)), contrasts * np.cos(double), contrasts * np.sin(double)
    return 0.5 * np.stack(parts, 1)


def correction(unit: Unit) -> Array:
    """The (4, 4) matrix from a unit's readings to those of ideal polarizers.

    The part of the readings that no Stokes vector explains is kept: it holds the scene's gradient
    across the unit, which demosaicking needs in order not to take it for polarization.
    """
    nominal = np.array(ANGLES_DEG, float)
    contrasts = np.array([1 - 2 / (p.extinction + 1) if p.extinction else 1 for p in unit])
    real = analyser(nominal + np.array([p.turn_deg for p in unit]), contrasts)
    return (np.eye(4) + (analyser(nominal) - real) @ np.linalg.pinv(real)) / [p.gain for p in unit]


def across_region(positions: Array, region: Region, axis: int) -> Array:
    """Sensor rows (axis 0) or columns (axis 1), with the region spanning -1 to 1."""
    return (positions + 0.5 - region[1 - axis]) / region[3 - axis] * 2 - 1


def _vignetting(terms: tuple[Row, ...], y: Array, x: Array) -> Array:
    matrix = np.array(list(zip_longest(*terms, fillvalue=0.0))).T
    down, across = (
        np.vander(at, count, increasing=True).astype(np.float32)
        for at, count in zip((y, x), matrix.shape, strict=True)
    )
    return np.exp((down @ matrix.astype(np.float32) @ across.T).clip(-5, 5))


def correct_optics(mosaic: Mosaic, profile: Profile) -> Mosaic:
    if not profile.polarizers and not profile.vignetting:
        return mosaic
    values, done = mosaic.values.copy(), []
    if profile.vignetting and profile.settings.region:
        for unit, angle, where in sites():
            y, x = (
                across_region(
                    mosaic.corner[axis] + where[axis].start + PERIOD * np.arange(side),
                    profile.settings.region,
                    axis,
                )
                for axis, side in enumerate(values.shape[2:])
            )
            values[unit, angle] /= _vignetting(profile.vignetting.each()[UNIT_COLOURS[unit]], y, x)
        done.append("vignetting undone")
    if profile.polarizers:
        for planes, colour in zip(values, UNIT_COLOURS, strict=True):
            matrix = correction(profile.polarizers.each()[colour]).astype(np.float32)
            planes[...] = np.tensordot(matrix, planes, 1)
        done.append("polarizers corrected")
    return replace(mosaic, values=values, provenance=mosaic.provenance.adding(*done))

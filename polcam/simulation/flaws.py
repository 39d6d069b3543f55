"""What is wrong with the flawed mock camera, for calibration to find."""

from __future__ import annotations

import numpy as np

from polcam.radiometry.optics import analyser
from polcam.sensor.layout import ANGLES_DEG, FULL_SHAPE, Array

_FOCAL = 2320  # photosites: an 8 mm lens
_HOT = 1e-4  # of the photosites
_HOT_PER_US = 2e-6  # of white


def analysers() -> Array:
    """(RGB, 4 angles, 3 Stokes): gains 2% out, axes 1 degree out, and an extinction of 100."""
    gains, turns = np.random.default_rng(0).choice([-1, 1], (2, 3, 4))
    gains = 1 + 0.02 * (gains - gains.mean(1, keepdims=True))
    return gains[..., None] * np.array(
        [analyser(np.add(ANGLES_DEG, row), 99 / 101) for row in turns]
    )


def spoilt(light: Array, region: tuple[int, int, int, int]) -> Array:
    """A microsecond's mosaic within a region, with cos^4 vignetting and hot photosites."""
    x, y, width, height = region
    rows, columns = np.ogrid[y : y + height, x : x + width]
    squared = ((rows - FULL_SHAPE[0] / 2) ** 2 + (columns - FULL_SHAPE[1] / 2) ** 2) / _FOCAL**2
    hot = np.random.default_rng(0).random(FULL_SHAPE, np.float32)[rows, columns] < _HOT
    return (light / (1 + squared) ** 2 + _HOT_PER_US * hot).astype(np.float32)

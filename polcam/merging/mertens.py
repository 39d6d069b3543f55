"""Ting's (2021) ground truth: each angle fused as Mertens et al. (2007) do, then joined by PHDR.

The result is a picture for display, not radiance, and has no polarization.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from polcam.polarimetry.interpolation import fill_colours
from polcam.polarimetry.phdr import phdr
from polcam.sensor.layout import Array

MOST_PHOTOSITES = 350_000_000  # in all frames together, as the fusion needs them at once


def fuse(angle_of: Callable[[int, int], Array], indices: Sequence[int]) -> Array:
    """(rows, columns, RGB) at one pixel a unit.

    `angle_of` gives, for a frame's index and an angle's, its light as (4 units, rows, columns).
    """
    fused = []
    for angle in range(4):
        pictures = [_picture(angle_of(index, angle)) for index in indices]
        fused.append(cv2.createMergeMertens(1, 1, 1).process(pictures).clip(0, 1))
    return phdr(np.array(fused))


def _picture(units: Array) -> Array:
    # OpenCV takes white to be 255, whatever the type.
    return cv2.merge(list(fill_colours(units.clip(0, 1) * 255)))

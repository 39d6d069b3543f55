"""Interpolation on the mosaic. Weights are never negative, so a sun leaves no ringing."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.sensor.layout import ANGLE_SITES, UNIT_COLOURS, UNITS, Array


def centred(unit: Array, pitch: int) -> Array:
    """Four angle planes, (4, rows, columns), each moved half a photosite to its unit's centre.

    `pitch` is the photosites from one of a plane to the next.
    """
    towards = np.array([[0, 2 * pitch - 1, 1], [1, 2 * pitch - 1, 0]], np.float32) / (2 * pitch)
    moved = np.empty_like(unit)
    for source, target, (row, column) in zip(unit, moved, ANGLE_SITES, strict=True):
        across, down = towards[column], towards[row]
        cv2.sepFilter2D(source, -1, across, down, target, borderType=cv2.BORDER_REPLICATE)
    return moved


def fill_colours(units: Array, out: Array | None = None) -> Array:
    """Interpolate (4 units, rows, columns) bilinearly to float32 (RGB, 2 rows, 2 columns).

    Each unit keeps its own colour's value. OpenCV's Bayer conversions take only integers.
    """
    if out is None:
        out = np.empty((3, *(2 * side for side in units.shape[1:])), np.float32)
    line = np.array([1, 2, 1], np.float32) / 2
    square, cross = (
        np.outer(line, line),
        np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]], np.float32) / 4,
    )
    for colour, kernel in enumerate((square, cross, square)):
        sparse = np.zeros(out.shape[1:], np.float32)
        for plane, (row, column), own in zip(units, UNITS, UNIT_COLOURS, strict=True):
            if own == colour:
                sparse[row::2, column::2] = plane
        # This border mirrors about the last unit, which keeps the Bayer pattern in step.
        cv2.filter2D(sparse, -1, kernel, out[colour], borderType=cv2.BORDER_REFLECT_101)
    return out

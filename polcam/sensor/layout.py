"""Where the IMX250MYR's angles and colours lie, and the planes that the rest of polcam works on.

The mosaic repeats every 4 photosites::

    R90  R45  G90  G45
    R135 R0   G135 G0
    G90  G45  B90  B45
    G135 G0   B135 B0

A *unit* is 2x2 photosites of one colour. *Planes* are the 16 positions of the period taken apart,
shaped (4 units, 4 angles, rows / 4, columns / 4), in the order of `UNITS` and `ANGLES_DEG`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FULL_SHAPE = (2048, 2448)  # rows, columns
PERIOD = 4
ANGLES_DEG = (0, 45, 90, 135)
ANGLE_SITES = ((1, 1), (0, 1), (0, 0), (1, 0))  # (row, column) of each angle in its unit
UNITS = ((0, 0), (0, 1), (1, 0), (1, 1))  # (row, column) of each unit in the period
UNIT_COLOURS = (0, 1, 1, 2)  # indices into COLOURS
COLOURS = "RGB"
COLOUR_UNITS = (slice(0, 1), slice(1, 3), slice(3, 4))  # the units of each colour


def sites() -> Iterator[tuple[int, int, tuple[slice, slice]]]:
    """Each plane's unit, angle and slices of the mosaic."""
    for unit, (unit_row, unit_column) in enumerate(UNITS):
        for angle, (row, column) in enumerate(ANGLE_SITES):
            top, left = 2 * unit_row + row, 2 * unit_column + column
            yield unit, angle, (slice(top, None, PERIOD), slice(left, None, PERIOD))


def split(mosaic: Array) -> Array:
    """The planes of a (rows, columns) mosaic of whole periods."""
    planes = np.empty((4, 4, *(side // PERIOD for side in mosaic.shape)), mosaic.dtype)
    if mosaic.dtype not in (np.uint8, np.uint16, np.float32):
        for unit, angle, where in sites():
            planes[unit, angle] = mosaic[where]
        return planes
    # OpenCV takes interleaved channels apart several times faster than a strided copy.
    targets = {(rows.start, columns.start): planes[u, a] for u, a, (rows, columns) in sites()}
    for row in range(PERIOD):
        lines = mosaic[row::PERIOD].reshape(*planes.shape[2:], PERIOD)
        cv2.split(lines, [targets[row, column] for column in range(PERIOD)])
    return planes


def join(planes: Array) -> Array:
    """The inverse of `split`."""
    mosaic = np.empty([side * PERIOD for side in planes.shape[2:]], planes.dtype)
    for unit, angle, where in sites():
        mosaic[where] = planes[unit, angle]
    return mosaic


def weave(units: Array) -> Array:
    """Put (4 units, rows, columns) on the grid of units, (2 rows, 2 columns)."""
    grid = np.empty([2 * side for side in units.shape[1:]], units.dtype)
    for plane, (row, column) in zip(units, UNITS, strict=True):
        grid[row::2, column::2] = plane
    return grid


def whole_periods(mosaic: Array, phase: tuple[int, int]) -> tuple[Array, tuple[slice, slice]]:
    """Extend a mosaic of whole units to whole periods.

    `phase` is the (row, column) of its first unit in the period. Returns the extended mosaic and
    the window, in units, that holds the original.
    """
    window = []
    for axis, before in enumerate(phase):
        side = mosaic.shape[axis]
        window.append(slice(before, before + side // 2))
        after = (before + side // 2) % 2
        if before or after:
            # Borrow from one period inwards: a mirrored edge would swap the angles.
            index = np.arange(-2 * before, side + 2 * after)
            step = min(PERIOD, side)
            index += step * (index < 0) - step * (index >= side)
            mosaic = mosaic.take(index, axis)
    return mosaic, (window[0], window[1])

"""A frame boiled down to small patches, which is all that checks and fits on a bracket need."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from polcam.sensor import layout
from polcam.sensor.layout import PERIOD, Array

_WIDEST = 8  # periods across a patch


@dataclass(frozen=True)
class Patches:
    """Each is planes, (4 units, 4 angles, rows, columns), in the frame's own codes."""

    mean: Array
    low: Array
    high: Array
    sites: int  # photosites of one plane in a patch

    @classmethod
    def of(cls, mosaic: Array) -> Patches:
        """From a (rows, columns) mosaic that starts on a period."""
        width = int(np.clip(min(mosaic.shape) // (16 * PERIOD), 1, _WIDEST))
        rows, columns = (side // (width * PERIOD) for side in mosaic.shape)
        whole = mosaic[: rows * width * PERIOD, : columns * width * PERIOD]

        # Down first, by whole rows; then across, with the period's four columns as channels.
        lines = whole.reshape(rows, width, PERIOD, -1)

        def strips(how: np.ufunc, kind: type | None = None) -> Array:
            return how.reduce(lines, 1, kind).reshape(rows * PERIOD, -1, PERIOD)

        def extreme(how: np.ufunc, spread: Callable[..., Array]) -> Array:
            return spread(strips(how), np.ones((1, width), np.uint8), None, (0, 0))[:, ::width]

        # The narrowest type that holds the sum is the quickest.
        sums = strips(np.add, np.uint16 if mosaic.dtype == np.uint8 else np.float32)
        size = (columns, rows * PERIOD)
        mean = cv2.resize(sums.astype(np.float32), size, interpolation=cv2.INTER_AREA) / width
        parts = mean, extreme(np.minimum, cv2.erode), extreme(np.maximum, cv2.dilate)
        mean, low, high = (layout.split(part.reshape(rows * PERIOD, -1)) for part in parts)
        return cls(mean, low, high, width**2)

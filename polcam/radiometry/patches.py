"""A frame boiled down to small patches, which is all that checks and fits on a bracket need."""

from __future__ import annotations

from dataclasses import dataclass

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

        def reduced(how: np.ufunc, kind: type | None = None) -> Array:
            # Down first: whole rows at a time are many times faster than short runs.
            strips = how.reduce(whole.reshape(rows, width, PERIOD, -1), 1, kind)
            across = np.moveaxis(strips.reshape(rows * PERIOD, columns, width, PERIOD), 2, 0)
            small = how.reduce(np.ascontiguousarray(across), 0)
            return layout.split(small.reshape(rows * PERIOD, -1))

        # The narrowest type that holds the sum is the quickest.
        sums = reduced(np.add, np.uint16 if mosaic.dtype == np.uint8 else np.float32)
        mean = sums.astype(np.float32) / width**2
        return cls(mean, reduced(np.minimum), reduced(np.maximum), width**2)

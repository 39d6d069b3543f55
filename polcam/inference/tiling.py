"""Running a network over an image of any size in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from polcam.sensor.layout import Array

TILE = 640  # a side, in the network's pixels; the planes of a whole frame are 512x612
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Runner:
    """A network as a function from (channels, rows, columns) float32 to the same."""

    forward: Callable[[Array], Array]
    stride: int  # sides and origins are multiples of this
    reach: int  # how far away an input can affect an output

    def run(
        self, inputs: Callable[[Window], Array], wanted: Array, tile: int = TILE
    ) -> Iterator[tuple[Window, Array]]:
        """Yield windows and their outputs, covering every pixel that is `wanted`, (rows, columns).

        `inputs` gives the network's input for a window. Tiles overlap by the network's reach, so
        the outputs are those of one pass over the whole image.
        """
        for corner in product(*(range(0, side, tile) for side in wanted.shape)):
            block = wanted[corner[0] : corner[0] + tile, corner[1] : corner[1] + tile]
            if not block.any():
                continue
            (rows, outer_rows, kept_rows), (columns, outer_columns, kept_columns) = (
                self._spans(corner[axis] + np.flatnonzero(block.any(1 - axis)), wanted.shape[axis])
                for axis in range(2)
            )
            features = inputs((outer_rows, outer_columns))
            padding = [(0, 0), *((0, -side % self.stride) for side in features.shape[1:])]
            features = np.pad(features, padding, "symmetric")
            output = self.forward(features)
            yield (rows, columns), output[:, kept_rows, kept_columns]

    def _spans(self, needed: Array, side: int) -> tuple[slice, slice, slice]:
        """Along one axis: what is needed, what must be run for it, and where it lies in that."""
        start, stop = int(needed[0]), int(needed[-1]) + 1
        first = max(start - self.reach, 0) // self.stride * self.stride
        last = min(-((stop + self.reach) // -self.stride) * self.stride, side)
        return slice(start, stop), slice(first, last), slice(start - first, stop - first)

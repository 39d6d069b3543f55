"""DSMHDR (Ting 2021): predict a bracket from the PHDR image, and merge it.

The thesis fuses the bracket for display. To give radiance, the measured frame stands where it is
sound, and the darker predictions are merged where it is not.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from polcam.files.rasters import write_picture
from polcam.inference.tiling import Window
from polcam.polarimetry.phdr import phdr
from polcam.sensor.images import Mosaic
from polcam.sensor.layout import Array
from polcam.snapshot.published import ImageNetwork, Prepared, clippedness

# Of the network's outputs, over the frame's exposure: 8 darker, then 8 brighter.
STEPS = np.array([*range(-1, -9, -1), *range(1, 9)])
TIMES = (1.5**STEPS).astype(np.float32)


class Dsmhdr(ImageNetwork):
    NAME = "dsmhdr"
    TILE = 512

    @staticmethod
    def prepare(angles: Array, settings: Mapping[str, Any]) -> Prepared:
        base = phdr(angles) / 2
        picture = np.sqrt(base)
        return Prepared(picture, base, clippedness(picture))

    @staticmethod
    def predicted(output: Array) -> Array:
        """Debevec and Malik's (1997) mean of logarithms, which trusts mid-grey most."""
        darker = output.reshape(3, 16, *output.shape[1:])[:, :8].clip(1e-3, 1)
        weights = np.minimum(darker, 1 - darker) + 1e-6
        logs = np.log(darker**2 / TIMES[:8, None, None])
        return np.exp((weights * logs).sum(1) / weights.sum(1))

    def outputs(self, prepared: Prepared, mosaic: Mosaic | None) -> Iterator[tuple[Window, Array]]:
        if self.options.save_bracket is None or mosaic is None:
            yield from super().outputs(prepared, mosaic)
            return
        shape = prepared.base.shape[1:]
        frames = np.empty((17, *shape, 3), np.uint8)
        frames[16] = np.moveaxis(np.rint(255 * prepared.features), 0, -1)
        for window, output in self.run(prepared, np.ones(shape, bool)):
            pictures = np.rint(255 * output).reshape(3, 16, *output.shape[1:])
            frames[:16, window[0], window[1]] = np.moveaxis(pictures, 0, -1)
            yield window, output
        stem = Path(mosaic.provenance.facts["source"]).stem
        for step, frame in zip((*STEPS, 0), frames, strict=True):
            path = Path(self.options.save_bracket, f"{stem}_predicted_{step + 8:02d}.png")
            write_picture(path, frame[mosaic.window])

"""White balance from a grey region."""

from __future__ import annotations

import numpy as np

from polcam.errors import PolcamError
from polcam.sensor.images import Mosaic
from polcam.sensor.layout import COLOUR_UNITS, PERIOD, Array


def fit_grey(mosaic: Mosaic, region: tuple[int, int, int, int], shape: tuple[int, ...]) -> Array:
    """RGB gains. `region` is x, y, width and height in a frame of `shape` photosites."""
    x, y, width, height = region
    rows, columns = (
        slice(-(-(start + 2 * span.start) // PERIOD), (start + side + 2 * span.start) // PERIOD)
        for start, side, span in zip((y, x), (height, width), mosaic.window, strict=True)
    )
    values = mosaic.values[:, :, rows, columns]
    if y + height > shape[0] or x + width > shape[1] or not values.size:
        cause = f"the region is under 8x8 or not inside the {shape[1]}x{shape[0]} frame"
        raise PolcamError("--grey", cause, "Give X,Y,W,H in the frame's photosites")
    light = np.array([values[units].mean(dtype=float) for units in COLOUR_UNITS])
    least = max(3 * mosaic.noise.read_electrons / mosaic.noise.electrons_at_white, light.max() / 20)
    if mosaic.clipped[:, :, rows, columns].any() or light.min() < least:
        cause = "the region is clipped, dark or far from grey"
        raise PolcamError("--grey", cause, "Choose a well-lit grey or white surface")
    return light[1] / light

"""Telling the colour sensor's frames from the monochrome one's, which are the same size."""

from __future__ import annotations

import numpy as np

from polcam.errors import PolcamError
from polcam.sensor.frame import Frame
from polcam.sensor.layout import Array

_LEAST_PATCHES = 64
_NONE, _PLAIN = 0.03, 0.05  # logarithms of red or blue over green


def check_colours(frame: Frame, means: Array, highs: Array) -> list[str]:
    """Refuse a plain colour pattern in a monochrome frame, and return a note on the reverse.

    `means` and `highs` are the codes of patches, (4 units, 4 angles, ...).
    """
    if frame.metadata.sensor == "colour":
        return []
    light = (means.mean(1).reshape(4, -1) - frame.black) / (frame.white - frame.black)
    unclipped = highs.reshape(16, -1).max(0) < 0.9 * frame.white
    light = light[:, unclipped & (light.max(0) > 0.02)]
    if light.shape[1] < _LEAST_PATCHES:
        return []
    red, green, other, blue = np.log(light.clip(0) + 0.005)
    colour = np.maximum(np.abs(red - (green + other) / 2), np.abs(blue - (green + other) / 2))
    # The two greens differ only by the scene's edges and by noise, as all four do if it is mono.
    (most, rare), (texture, edges) = np.quantile([colour, np.abs(green - other)], (0.8, 0.995), 1).T
    if frame.metadata.sensor == "mono":
        if most > _PLAIN + 2 * texture:
            cause = "shows a colour pattern, so it is not from the monochrome sensor"
            raise PolcamError(frame.name, cause, "Give --sensor colour")
        return []
    note = "No colour pattern shows anywhere. If the camera is monochrome, give --sensor mono."
    return [note] * bool(rare < _NONE + 2 * edges and most < _NONE)

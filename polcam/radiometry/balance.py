"""White balance that leaves burnt-out lights white."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from polcam.errors import PolcamError
from polcam.sensor.images import Mosaic
from polcam.sensor.layout import UNIT_COLOURS

_FADE = 6.0  # periods over which the colour of the surround gives way to neutral


def white_balance(mosaic: Mosaic, gains: tuple[float, float, float]) -> Mosaic:
    """Apply R, G and B gains. Where every photosite clipped, they alone would tint a lamp pink."""
    if mosaic.mono:
        raise PolcamError("--white-balance", "the sensor is monochrome", "Leave it out")
    unit_gains = np.array([gains[colour] for colour in UNIT_COLOURS], np.float32)
    values = mosaic.values * unit_gains.reshape(4, 1, 1, 1)
    burnt = np.asarray(mosaic.clipped.all((0, 1)))
    if burnt.any():
        depth = cv2.distanceTransform(burnt.view(np.uint8), cv2.DIST_L2, 3)[burnt]
        inside = values[:, :, burnt]
        level = inside.mean(1, keepdims=True)
        # Rising to the brightest colour keeps every photosite over its clip level.
        values[:, :, burnt] = inside * (level.max(0) / level) ** np.minimum(depth / _FADE, 1)
    return replace(
        mosaic,
        values=values,
        clip_levels=tuple((unit_gains * mosaic.clip_levels).tolist()),
        provenance=mosaic.provenance.adding(
            "white balance of {:g}, {:g}, {:g} applied".format(*gains)
        ),
    )

"""Views of a Stokes image, each (rows, columns, RGB) uint8."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.display.tone_maps import reinhard
from polcam.options import View
from polcam.polarimetry.stokes import aolp, dolp
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import Array

_CLIP_COLOURS = np.array(
    [[0, 0, 0], [60, 130, 255], [60, 200, 90], [255, 200, 40], [255, 50, 50]], np.uint8
)


def render(image: StokesImage, view: View, stops: float = 0.0) -> Array:
    """One view. `stops` brightens the picture and exposure views."""
    if view == "exposure":
        return srgb(image.stokes[0] * (2**stops / 2))
    if view == "picture":
        return srgb(reinhard(image.stokes[0], stops))
    if view == "clipping":
        backdrop = srgb(reinhard(image.stokes[0], 0)).mean(-1, keepdims=True).astype(np.uint8)
        return np.where(
            image.clipped[..., None] > 0, _CLIP_COLOURS[image.clipped.clip(0, 4)], backdrop
        )
    # Colours are summed as Stokes values: a mean of angles would be wrong across 0 and 180 degrees.
    stokes = image.stokes.sum(-1)
    if view == "dolp":
        colours = cv2.applyColorMap(_bytes(dolp(stokes)), cv2.COLORMAP_VIRIDIS)[..., ::-1]
    else:
        hue = np.degrees(2 * aolp(stokes))
        colours = _bytes(
            cv2.cvtColor(np.dstack([hue, *np.ones((2, *hue.shape), np.float32)]), cv2.COLOR_HSV2RGB)
        )
    return colours * ((image.flags & Flag.TOO_DARK) == 0)[..., None]


def srgb(linear: Array) -> Array:
    """Display codes for linear light with white at 1."""
    linear = linear.clip(0, 1)
    return _bytes(
        np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    )


def _bytes(values: Array) -> Array:
    return np.rint(values * 255).astype(np.uint8, order="C")

"""Views of a Stokes image, each (rows, columns, RGB) uint8."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.options import View
from polcam.polarimetry.stokes import aolp, dolp
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import Array

_KEY = 0.25  # the display level of a scene's typical brightness, before compression
_CLIP_COLOURS = np.array(
    [[0, 0, 0], [60, 130, 255], [60, 200, 90], [255, 200, 40], [255, 50, 50]], np.uint8
)


def render(image: StokesImage, view: View, stops: float = 0.0) -> Array:
    """One view. `stops` brightens the picture and exposure views."""
    if view == "exposure":
        return srgb(image.stokes[0] * (2**stops / 2))
    if view == "picture":
        return srgb(tone_map(image.stokes[0], stops))
    if view == "clipping":
        backdrop = srgb(tone_map(image.stokes[0], 0)).mean(-1, keepdims=True).astype(np.uint8)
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


def tone_map(radiance: Array, stops: float) -> Array:
    """Reinhard et al.'s (2002) global curve on each colour, so that bright lights fade to white."""
    sample = radiance[::4, ::4].mean(-1)
    typical = float(np.exp(np.log(sample + 0.01 * sample.mean() + 1e-30).mean()))
    scaled = radiance * (_KEY * 2**stops / max(typical, 1e-20))
    return scaled / (1 + scaled)


def srgb(linear: Array) -> Array:
    """Display codes for linear light with white at 1."""
    linear = linear.clip(0, 1)
    return _bytes(
        np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    )


def _bytes(values: Array) -> Array:
    return np.rint(values * 255).astype(np.uint8, order="C")

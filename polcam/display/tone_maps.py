"""From radiance, (rows, columns, RGB), to display values in [0, 1]."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.sensor.layout import Array

_KEY = 0.25  # the display level of a scene's typical brightness, before compression


def reinhard(radiance: Array, stops: float = 0.0) -> Array:
    """Reinhard et al.'s (2002) global curve on each colour, so that bright lights fade to white."""
    sample = radiance[::4, ::4].mean(-1)
    typical = float(np.exp(np.log(sample + 0.01 * sample.mean() + 1e-30).mean()))
    scaled = radiance * (_KEY * 2**stops / max(typical, 1e-20))
    return scaled / (1 + scaled)


def durand(
    radiance: Array, contrast: float = 2.0, saturation: float = 0.5, sigma: float = 2.0
) -> Array:
    """Durand and Dorsey (2002), with Ting's (2021) parameters, which need no further gamma.

    A bilateral filter parts the log of grey into a base, squeezed to a range of `contrast`, and
    detail, which is kept. OpenCV leaves its own version out of standard builds.
    """
    low, high = float(radiance.min()), float(radiance.max())
    scaled = np.ascontiguousarray((radiance - low) / max(high - low, 1e-30), np.float32)
    grey = np.maximum(cv2.cvtColor(scaled, cv2.COLOR_RGB2GRAY), 1e-4)
    logarithm = np.log(grey)
    base = cv2.bilateralFilter(logarithm, -1, sigma, sigma)
    mapped = np.exp(base * (contrast / max(float(np.ptp(base)), 1e-6)) + logarithm - base)
    return (mapped[..., None] * (scaled / grey[..., None]) ** saturation).clip(0, 1)

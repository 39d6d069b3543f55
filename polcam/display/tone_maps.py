"""From radiance, (rows, columns, RGB), to display values in [0, 1]."""

from __future__ import annotations

import cv2
import numpy as np

from polcam.sensor.layout import Array

_KEY = 0.25  # the display level of a scene's typical brightness, before compression
_SPREAD = 1.15  # of the logarithm of light, in a picture that looks right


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


def natural(light: Array, scene: Array, clipped: Array, stops: float, balance: bool) -> Array:
    """`light`, balanced and exposed for `scene`, with its range squeezed and its detail kept.

    Where `clipped`, (rows, columns), is 4, colour is a guess, so it fades to neutral.
    """
    step = max(max(clipped.shape) // 160, 1)
    sample, sound = scene[::step, ::step], clipped[::step, ::step] == 0
    gains = (
        _balance(sample[sound] if sound.any() else sample.reshape(-1, 3)) if balance else np.ones(3)
    )
    level = (sample * gains).mean(-1)
    typical = float(np.exp(np.log(level + 0.02 * level.mean() + 1e-30).mean()))
    gains = gains / max(typical, 1e-20)
    # Areas are drawn towards the typical level by their own, blurred up to their edges.
    logarithm = np.log((scene @ gains.astype(np.float32)) / 3 + 0.01)
    base = _edge_keeping_blur(logarithm)
    # A scene that already fits a display is left alone.
    squeeze = float(np.clip(1 - _SPREAD / (base[::step, ::step].std() + 1e-6), 0, 0.6))
    balanced = (
        light * gains.astype(np.float32) * (_KEY * 2**stops * np.exp(-squeeze * base))[..., None]
    )
    lost = cv2.GaussianBlur((clipped == 4).astype(np.float32), (0, 0), step / 2)[..., None]
    balanced += lost * (balanced.mean(-1, keepdims=True) - balanced)
    # A shoulder on each colour, so that bright lights fade to white.
    return 1 - np.exp(-balanced)


def _balance(pixels: Array) -> Array:
    """Gains that make the scene's mid-tones and lights grey on average, within a sensor's range."""
    level = pixels.mean(-1, keepdims=True)
    means = (pixels / (level + np.quantile(level, 0.7) + 1e-30)).mean(0) + 1e-9
    return (means[1] / means).clip(0.4, 3)


def _edge_keeping_blur(logarithm: Array) -> Array:
    """He et al.'s (2010) guided filter, over a thirtieth of the picture."""
    window = (max(logarithm.shape) // 30 | 1,) * 2
    mean = cv2.blur(logarithm, window)
    variance = np.maximum(cv2.blur(logarithm**2, window) - mean**2, 0)
    kept = variance / (variance + 0.4)
    return cv2.blur(kept, window) * logarithm + cv2.blur(mean * (1 - kept), window)

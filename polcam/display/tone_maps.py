"""From radiance, (rows, columns, RGB), to display values in [0, 1]."""

from __future__ import annotations

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Grade:
    """How a scene is exposed for display."""

    gains: Array  # (RGB,), which balance it and bring its typical level to 1
    squeeze: float  # the share by which the logarithm of its broad range shrinks


def grade_for(scene: Array, clipped: Array, balance: bool) -> Grade:
    step = _step(clipped)
    sample, sound = scene[::step, ::step], clipped[::step, ::step] == 0
    gains = (
        _balance(sample[sound] if sound.any() else sample.reshape(-1, 3)) if balance else np.ones(3)
    )
    level = (sample * gains).mean(-1)
    typical = float(np.exp(np.log(level + 0.02 * level.mean() + 1e-30).mean()))
    gains = gains / max(typical, 1e-20)
    # A scene that already fits a display is left alone.
    return Grade(gains, float(np.clip(1 - _SPREAD / (_base(sample, gains).std() + 1e-6), 0, 0.6)))


def natural(light: Array, scene: Array, clipped: Array, stops: float, grade: Grade) -> Array:
    """`light` under the grade of `scene`, with its range squeezed and its detail kept.

    Where `clipped`, (rows, columns), is 4, colour is a guess, so it fades to neutral.
    """
    # Areas are drawn towards the typical level by their own, blurred up to their edges.
    scale = _KEY * 2**stops * np.exp(-grade.squeeze * _base(scene, grade.gains))
    # Colour by colour, as NumPy is slow along a last axis of three.
    colours = [light[..., k] * (scale * float(gain)) for k, gain in enumerate(grade.gains)]
    if (lost := (clipped == 4).astype(np.float32)).any():
        lost, grey = cv2.GaussianBlur(lost, (0, 0), _step(clipped) / 2), sum(colours) / 3
        colours = [colour + lost * (grey - colour) for colour in colours]
    # A shoulder on each colour, so that bright lights fade to white.
    return cv2.merge([1 - np.exp(-colour) for colour in colours])


def _step(clipped: Array) -> int:
    return max(max(clipped.shape) // 160, 1)


def _base(scene: Array, gains: Array) -> Array:
    level = sum(scene[..., k] * float(gain / 3) for k, gain in enumerate(gains))
    return _edge_keeping_blur(np.log(level + 0.01))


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

"""Views of a Stokes image, each (rows, columns, RGB) uint8."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from polcam.display.tone_maps import Grade, durand, grade_for, natural, reinhard
from polcam.options import View
from polcam.polarimetry.stokes import aolp, dolp
from polcam.radiometry.colour_matrix import for_display
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import Array

CLIP_COLOURS = np.array(
    [[0, 0, 0], [60, 130, 255], [60, 200, 90], [255, 200, 40], [255, 50, 50]], np.uint8
)
_STOPS = (-12, 6)  # about white, in false colour
_DIMMED = 0.2
NEEDS_POLARIZATION = ("dolp", "aolp", "polarizer", "glare-free")


@dataclass(frozen=True)
class Legend:
    colours: Array  # (steps, RGB) uint8, left to right
    labels: tuple[str, ...]  # evenly spaced, from end to end if there are more steps than labels


def render(
    image: StokesImage,
    view: View,
    stops: float = 0.0,
    angle_deg: float = 0.0,
    grade: Grade | None = None,
) -> Array:
    """One plain view. `stops` brightens those of light; `angle_deg` turns the polarizer.

    A `grade` takes the place of the picture's own.
    """
    if view not in ("dolp", "aolp", "stops", "clipping"):
        image = for_display(image)
    s0, s1, s2 = image.stokes
    if view in ("dolp", "aolp"):
        # Colours are summed as Stokes values: a mean of angles would be wrong across 0 and 180.
        stokes = sum(np.moveaxis(image.stokes, -1, 0), np.zeros((), np.float32))
        colours = (
            _ramp(dolp(stokes), cv2.COLORMAP_VIRIDIS) if view == "dolp" else _hues(aolp(stokes))
        )
        none = (image.flags & Flag.POLARIZATION_UNKNOWN > 0) & (stokes[1] == 0) & (stokes[2] == 0)
        unsure = none | (image.flags & Flag.TOO_DARK > 0)
        colours[unsure] = colours[unsure] * _DIMMED
        return colours
    if view == "stops":
        level = np.log2(np.maximum(s0.mean(-1) / 2, 1e-12)) + stops
        return _ramp(np.interp(level, _STOPS, (0, 1)), cv2.COLORMAP_TURBO)
    if view == "clipping":
        backdrop = srgb(reinhard(s0.mean(-1, keepdims=True)))
        return np.where(
            image.clipped[..., None] > 0, CLIP_COLOURS[image.clipped.clip(0, 4)], backdrop
        )
    if view == "exposure":
        return srgb(s0 * (2**stops / 2))
    if view == "reinhard":
        return srgb(reinhard(s0, stops))
    if view == "durand":
        return _bytes((durand(s0) * 2**stops).clip(0, 1))
    # These share S0's exposure and balance, doubled so that unpolarized light looks the same.
    light = s0
    if view == "polarizer":
        double = np.radians(2 * angle_deg)
        light = s0 + float(np.cos(double)) * s1 + float(np.sin(double)) * s2
    elif view == "glare-free":
        light = s0 - np.hypot(s1, s2)
    return srgb(natural(light.clip(0), s0, image.clipped, stops, grade or grade_of(image)))


def grade_of(image: StokesImage) -> Grade:
    """For an image that is ready `for_display`."""
    return grade_for(image.stokes[0], image.clipped, "colour" not in image.provenance.facts)


def legend(view: View, stops: float = 0.0) -> Legend | None:
    steps = np.linspace(0, 1, 256, dtype=np.float32)[None]
    if view == "dolp":
        return Legend(_ramp(steps, cv2.COLORMAP_VIRIDIS)[0], ("0", "0.25", "DoLP 0.5", "0.75", "1"))
    if view == "aolp":
        return Legend(_hues(np.pi * steps)[0], ("0", "45", "90 deg", "135", "180"))
    if view == "stops":
        labels = (
            f"{n - stops:+g}" if n != stops else "white" for n in range(_STOPS[0], _STOPS[1] + 1, 3)
        )
        return Legend(_ramp(steps, cv2.COLORMAP_TURBO)[0], tuple(labels))
    if view == "clipping":
        return Legend(CLIP_COLOURS[1:], ("1 clipped", "2", "3", "all 4"))
    return None


def srgb(linear: Array) -> Array:
    """Display codes for linear light with white at 1."""
    linear = linear.clip(0, 1)
    return _bytes(
        np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    )


def _ramp(values: Array, colour_map: int) -> Array:
    return cv2.cvtColor(cv2.applyColorMap(_bytes(values), colour_map), cv2.COLOR_BGR2RGB)


def _hues(angles: Array) -> Array:
    """One circle over 180 degrees with red at 0, as in polanalyser."""
    hue = np.degrees(2 * angles).astype(np.float32)
    full = np.ones_like(hue)
    return _bytes(cv2.cvtColor(cv2.merge([hue, full, full]), cv2.COLOR_HSV2RGB))


def _bytes(values: Array) -> Array:
    return np.rint(values * 255).astype(np.uint8, order="C")

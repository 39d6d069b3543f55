"""What the live page shows of a frame, made quickly and with no network."""

from __future__ import annotations

from typing import Any, Literal

import cv2
import numpy as np

from polcam.demosaicking.classic import bilinear
from polcam.display.views import CLIP_COLOURS, render
from polcam.files.rasters import data_url
from polcam.polarimetry.interpolation import centred
from polcam.polarimetry.stokes import stokes_of
from polcam.radiometry.levels import CLIPS_FROM
from polcam.sensor import layout
from polcam.sensor.frame import Metadata
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import COLOUR_UNITS, PERIOD, Array

LiveView = Literal["colour", "dolp", "aolp"]
ZOOM = 80  # periods across the 1:1 window
_BINS = 64
_DARK = 0.02  # in S0
# From square roots to display codes, with the shadows raised to be seen in sunlight.
_LIFTED = np.rint(255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)


def live(
    codes: Array, about: Metadata, view: LiveView, overlay: bool, at: tuple[float, float]
) -> dict[str, Any]:
    """`at` is the zoom's centre, as shares of the width and the height."""
    black, white = about.black or 0.0, about.white or 1.0
    mosaic, _ = layout.whole_periods(codes, (int(about.colours == "BGGR"),) * 2)
    planes = layout.split(mosaic)
    light = planes.astype(np.float32)
    light -= black
    light *= 1 / (white - black)
    counts = (planes >= int(CLIPS_FROM * white)).sum(1, dtype=np.uint8).max(0)
    gains = _gains(light)
    picture = _picture(_overview(light, view), view, gains)
    corner = (
        int(np.clip(share * side - ZOOM / 2, 0, max(side - ZOOM, 0)))
        for share, side in zip(at[::-1], counts.shape, strict=True)
    )
    rows, columns = (slice(start, start + ZOOM) for start in corner)
    close = np.moveaxis(bilinear(light[:, :, rows, columns], about.sensor == "mono"), 1, -1)
    zoom = _picture(close, view, gains)
    if overlay:
        for target, marks in (
            (picture, counts),
            (zoom, np.kron(counts[rows, columns], np.ones((PERIOD,) * 2, "u1"))),
        ):
            target[marks > 0] = CLIP_COLOURS[marks[marks > 0]]
    height, width = counts.shape
    return {
        "picture": data_url(picture),
        "zoom": data_url(zoom),
        "window": [
            columns.start / width,
            rows.start / height,
            min(ZOOM / width, 1),
            min(ZOOM / height, 1),
        ],
        "sharpness": round(sharpness(close[0].mean(-1)), 1),
        "clipped_percent": round(100 * float(np.count_nonzero(counts)) / counts.size, 2),
        "histogram": [
            np.histogram(light[units, :, ::6, ::6].clip(0, 1), _BINS, (0, 1))[0].tolist()
            for units in COLOUR_UNITS
        ],
    }


def sharpness(s0: Array) -> float:
    """Edges' strength in log light, so that a sun does not rule it. A blur keeps noise out."""
    smooth = cv2.GaussianBlur(np.log(s0.clip(0) + 5 * _DARK), (0, 0), 1.5)
    return 1000 * float(cv2.Laplacian(smooth, -1).std())


def _gains(light: Array) -> Array:
    means = np.array([light[units, :, ::8, ::8].mean() for units in COLOUR_UNITS]).clip(1e-3)
    return (means[1] / means).clip(0.4, 3).astype(np.float32)


def _overview(light: Array, view: LiveView) -> Array:
    """Stokes values at one pixel a period: S0 in RGB for colour, else all three in green alone."""
    if view == "colour":
        red, green, other, blue = light.sum(1)
        return cv2.merge([red / 2, (green + other) / 4, blue / 2])[None]
    return stokes_of(centred(light[1], PERIOD))[..., None]


def _picture(stokes: Array, view: LiveView, gains: Array) -> Array:
    if view == "colour":
        root = cv2.sqrt(cv2.transform(stokes[0], np.diag(gains / 2)).clip(0))
        return cv2.LUT(cv2.convertScaleAbs(root, alpha=255), _LIFTED)
    flags = (stokes[0].max(-1) < _DARK) * np.uint8(Flag.TOO_DARK)
    return render(StokesImage(stokes, flags, flags), view)

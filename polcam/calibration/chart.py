"""A colour matrix from a shot of the 24-patch ColorChecker."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from polcam.errors import PolcamError
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # of its optional companions' absence
    import colour

_ROWS, _COLUMNS = 4, 6
_GREYS = slice(19, 23)  # without the white and the black, which are less neutral
_WORST_FIT = 8.0  # mean Delta E 2000; past it these are not the chart's patches
_REMEDY = "Give the outer corners of the patches: dark skin, bluish green, black, white"


@dataclass(frozen=True)
class ChartFit:
    gains: Array  # (RGB,) that make its greys neutral
    matrix: Array  # (3, 3) from those balanced values to linear sRGB; it keeps neutrals
    delta_e: float


def reference() -> Array:
    """(24, RGB) in linear sRGB, from the maker's values for charts made since November 2014."""
    chart = colour.CCS_COLOURCHECKERS["ColorChecker24 - After November 2014"]
    xyz = colour.xyY_to_XYZ(np.array(list(chart.data.values())))
    return colour.XYZ_to_RGB(xyz, "sRGB", chart.illuminant, "Bradford")


def delta_e(found: Array, wanted: Array) -> Array:
    ours, theirs = (colour.XYZ_to_Lab(colour.RGB_to_XYZ(rgb, "sRGB")) for rgb in (found, wanted))
    return np.asarray(colour.delta_E(ours, theirs, method="CIE 2000"))


def fit_chart(image: StokesImage, corners: Sequence[float]) -> ChartFit:
    """From an image at one pixel a unit, and four x, y in photosites."""
    seen, wanted = _patches(image, np.reshape(corners, (4, 2)) / 2), reference()
    gains = wanted[_GREYS].sum(0) / seen[_GREYS].sum(0)
    balanced = seen * gains
    # Rows that sum to one leave two unknowns each. Dark patches count as the eye counts them.
    weights = wanted.mean(1, keepdims=True) ** (-2 / 3)
    green = balanced[:, 1:2]
    red, blue = np.linalg.lstsq(
        weights * (balanced[:, ::2] - green), weights * (wanted - green), rcond=None
    )[0]
    matrix = np.stack([red, 1 - red - blue, blue], 1)
    miss = float(delta_e(balanced @ matrix.T, wanted).mean())
    if not miss < _WORST_FIT:
        raise PolcamError(
            "--corners", f"the patches there fit no colour matrix (Delta E {miss:.0f})", _REMEDY
        )
    return ChartFit(gains / gains[1], matrix, miss)


def _patches(image: StokesImage, corners: Array) -> Array:
    """(24, RGB): the mean of the middle of each."""
    grid = np.array([[0, 0], [_COLUMNS, 0], [_COLUMNS, _ROWS], [0, _ROWS]], np.float32)
    if (
        not cv2.isContourConvex(corners.astype(np.float32))
        or cv2.contourArea(corners.astype(np.float32)) < 24 * 36
    ):
        raise PolcamError(
            "--corners", "they do not go round a chart of 72x48 photosites or more", _REMEDY
        )
    within = np.stack(np.meshgrid(*[np.linspace(0.3, 0.7, 16)] * 2), -1).reshape(1, -1, 2)
    places = np.array([(k % _COLUMNS, k // _COLUMNS) for k in range(24)])[:, None] + within
    spots = cv2.perspectiveTransform(
        places, cv2.getPerspectiveTransform(grid, corners.astype(np.float32))
    )
    columns, rows = np.moveaxis(np.floor(spots).astype(int), -1, 0)
    if min(rows.min(), columns.min()) < 0 or (spots >= image.clipped.shape[::-1]).any():
        raise PolcamError("--corners", "they lie outside the frame", _REMEDY)
    means = image.stokes[0][rows, columns].mean(1, dtype=float)
    if image.clipped[rows, columns].any() or means[_GREYS].min() < 10 * image.noise_floor:
        raise PolcamError("--chart", "its patches are clipped or dark", "Take it as a bracket")
    return means

"""Full resolution with no network: each angle's Bayer image is demosaicked, then enlarged.

Results are float32 (3 Stokes, RGB, rows, columns), at one pixel a photosite.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable

import cv2
import numpy as np

from polcam.polarimetry.interpolation import fill_colours
from polcam.sensor.layout import ANGLE_SITES, Array, weave


def bilinear(planes: Array, mono: bool) -> Array:
    return _stokes(planes, mono, fill_colours)


def menon(planes: Array, mono: bool) -> Array:
    """Menon et al. (2007), as Ting (2021) chose. It is sharper, and rings beside a sun."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its optional companions' absence
        from colour_demosaicing import demosaicing_CFA_Bayer_Menon2007 as demosaic

    return _stokes(planes, mono, lambda units: np.moveaxis(demosaic(weave(units), "RGGB"), -1, 0))


def _stokes(planes: Array, mono: bool, colours: Callable[[Array], Array]) -> Array:
    shape = (4 * planes.shape[2], 4 * planes.shape[3])
    stokes = np.zeros((3, 3, *shape), np.float32)
    for angle, (row, column) in enumerate(ANGLE_SITES):
        small = weave(planes[:, angle])[None] if mono else colours(planes[:, angle])
        matrix = np.array([[2.0, 0, column], [0, 2, row]])
        for colour, image in enumerate(np.asarray(small, np.float32)):
            large = cv2.warpAffine(image, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            cv2.scaleAdd(large, 0.5, stokes[0, colour], stokes[0, colour])
            difference = stokes[1 + angle % 2, colour]
            cv2.scaleAdd(large, 1 if angle < 2 else -1, difference, difference)
    if mono:
        stokes[:, 1:] = stokes[:, :1]
    return stokes

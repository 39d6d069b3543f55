"""A video's pictures: an exposure that holds still, and HDR10's codes."""

from __future__ import annotations

import functools
import math
import warnings

import cv2
import numpy as np

from polcam.display.tone_maps import Grade
from polcam.sensor.layout import Array

_GREY_NITS = 26  # of an 18% grey card, in ITU-R BT.2408
_STEPS = 65535


class SteadyGrade:
    """Follows the frames' grades slowly, and a known change of the camera's exposure at once."""

    def __init__(self, frames: float) -> None:
        """`frames` is the time constant."""
        self._share = -math.expm1(-1 / frames) if frames else 1.0
        self._state: Array | None = None
        self._exposure_s: float | None = None

    def __call__(self, grade: Grade, exposure_s: float | None) -> Grade:
        wanted = np.array([*np.log(grade.gains), grade.squeeze])
        if self._state is None:
            self._state = wanted
        elif exposure_s and self._exposure_s:
            self._state[:3] += math.log(self._exposure_s / exposure_s)
        self._state += self._share * (wanted - self._state)
        self._exposure_s = exposure_s or self._exposure_s
        return Grade(np.exp(self._state[:3]), float(self._state[3]))


def hdr10(radiance: Array, grade: Grade, stops: float, peak_nits: float) -> Array:
    """uint16 PQ codes in BT.2020, for (rows, columns, RGB) taken to have sRGB's primaries."""
    to_2020, codes = _tables(peak_nits)
    light: Array = cv2.transform(
        radiance, to_2020 * grade.gains * (_GREY_NITS * 2**stops / peak_nits)
    )
    np.clip(light, 0, 1e6, out=light)
    # A shoulder that leaves all but the highlights linear.
    light /= np.sqrt(1 + light * light)
    return codes.take((np.sqrt(light) * _STEPS + 0.5).astype(np.uint16))


@functools.cache
def _tables(peak_nits: float) -> tuple[Array, Array]:
    """The matrix to BT.2020, and PQ codes by the root of the share of the peak."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of optional packages
        import colour

    nits = peak_nits * np.linspace(0, 1, _STEPS + 1) ** 2
    codes = np.rint(_STEPS * colour.models.eotf_inverse_ST2084(nits)).astype(np.uint16)
    return colour.matrix_RGB_to_RGB("ITU-R BT.709", "ITU-R BT.2020"), codes

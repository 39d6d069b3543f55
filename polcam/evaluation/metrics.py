"""How near an image is to the truth. Only what the truth knows is scored."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity

from polcam.display.tone_maps import durand
from polcam.evaluation import perceptual
from polcam.polarimetry.stokes import aolp, dolp
from polcam.sensor.layout import Array
from polcam.threads import THREADS

NITS = 100.0  # cd/m^2 for an S0 of 1, so that the frame's white is 200
_PU21 = (
    0.353487901,
    0.3734658629,
    8.277049286e-05,
    0.9062562627,
    0.09150303166,
    0.9099517204,
    596.3148142,
)
_PU21_PEAK = 256
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722], np.float32)
_PATCH = (8, 8)  # polarization is read off patches, where a bias counts and noise does not
_LEAST_DOLP = 0.05  # for an angle to mean something
_MOST_DB = 100.0  # stands for identical images


@dataclass(frozen=True)
class Metric:
    title: str
    digits: int


METRICS = {
    "pu21_psnr": Metric("PU21-PSNR (dB)", 2),
    "gain_db": Metric("Over none (dB)", 2),
    "pu21_ssim": Metric("PU21-SSIM", 4),
    "stops": Metric("Stops", 3),
    "dolp": Metric("DoLP", 3),
    "aolp_deg": Metric("AoLP (deg)", 1),
    "mse": Metric("MSE", 5),
    "psnr": Metric("PSNR (dB)", 2),
    "ssim": Metric("SSIM", 3),
    "fsim": Metric("FSIM", 3),
    "jod": Metric("JOD", 2),
}


def pu21(nits: Array) -> Array:
    """Mantiuk and Azimi's (2021) perceptually uniform values, in their `banding_glare` form."""
    p1, p2, p3, p4, p5, p6, p7 = _PU21
    raised = np.clip(nits, 0.005, 10_000) ** p4
    return p7 * (((p1 + p2 * raised) / (1 + p3 * raised)) ** p5 - p6)


def psnr(found: Array, truth: Array, peak: float) -> float:
    with np.errstate(divide="ignore"):
        return min(float(peak_signal_noise_ratio(truth, found, data_range=peak)), _MOST_DB)


def ssim(found: Array, truth: Array, known: Array, peak: float) -> float:
    """With the settings of Wang et al. (2004), on grey images."""
    _, local = structural_similarity(
        truth, found, data_range=peak, gaussian_weights=True, use_sample_covariance=False, full=True
    )
    return float(local[known].mean())


class Scorer:
    """For one truth, (3 Stokes, rows, columns, RGB), on the scale where the frame clips at 2."""

    def __init__(self, truth: Array, known: Array, lost: Array, polarized: bool) -> None:
        """`known` is bool (rows, columns); `lost`, with RGB as well, is where the frame clipped."""
        self.truth, self.known, self.polarized = truth, known, polarized
        self.lost = lost & known[..., None]
        self._lost_at = np.flatnonzero(self.lost)
        mapped, measured = durand(truth[0]), self._where_known(truth[0])
        self._measured, self._encoded = measured, pu21(NITS * measured)
        self._mapped, self._mapped_known = mapped, self._where_known(mapped)
        self._grey = pu21(NITS * truth[0] @ _LUMINANCE)
        self._patches = self._pooled(truth)

    def __call__(self, found: Array, polarized: bool) -> tuple[dict[str, float], Array | None]:
        """The metrics that can be had, and a map of the visible difference if that can."""
        known, truth = self.known, self.truth[0]
        s0 = np.where(known[..., None], found[0], truth)
        mapped, light = durand(s0), self._where_known(s0)
        peak = max(float(self._measured.max()), 1e-20)
        with ThreadPoolExecutor(THREADS) as pool:
            encoded = pool.submit(ssim, pu21(NITS * s0 @ _LUMINANCE), self._grey, known, _PU21_PEAK)
            toned = pool.submit(ssim, mapped @ _LUMINANCE, self._mapped @ _LUMINANCE, known, 1)
            scores = {
                "pu21_psnr": psnr(pu21(NITS * light), self._encoded, _PU21_PEAK),
                "pu21_ssim": encoded.result(),
                "mse": float(mean_squared_error(light / peak, self._measured / peak)),
                "psnr": psnr(self._where_known(mapped), self._mapped_known, 1),
                "ssim": toned.result(),
            }
        if self.lost.any():
            scores["stops"] = float(
                np.abs(stops(s0.take(self._lost_at), truth.take(self._lost_at))).mean()
            )
            if polarized and self.polarized:
                scores |= self._polarization(found)
        if not perceptual.available():
            return scores, None
        jod, visible = perceptual.visibility(NITS * s0, NITS * truth)
        return scores | {"fsim": perceptual.fsim(mapped, self._mapped), "jod": jod}, visible

    def _where_known(self, image: Array) -> Array:
        """(pixels, RGB), several times faster than by indexing with the mask."""
        return image.reshape(-1, 3).compress(self.known.ravel(), 0)

    def _pooled(self, stokes: Array) -> Array:
        kept = (cv2.merge([part[..., k] * self.known for k in range(3)]) for part in stokes)
        return np.array([cv2.blur(part, _PATCH).take(self._lost_at) for part in kept])

    def _polarization(self, found: Array) -> dict[str, float]:
        found, truth = self._pooled(found), self._patches
        scores = {"dolp": float(np.abs(dolp(found) - dolp(truth)).mean())}
        turn = np.abs((aolp(found) - aolp(truth) + math.pi / 2) % math.pi - math.pi / 2)
        # With no angle to give, a method is as far out as a guess is on average.
        turn = np.where(dolp(found) > 1e-4, turn, math.pi / 4)[dolp(truth) > _LEAST_DOLP]
        return scores | {"aolp_deg": math.degrees(turn.mean())} if turn.size else scores


def stops(found: Array, truth: Array) -> Array:
    """By how much S0 is too bright. Under a thousandth of white, differences fade out."""
    return np.log2((found + 2e-3) / (truth + 2e-3))

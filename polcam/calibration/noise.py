"""Photon transfer: the sensor's noise from how single photosites differ between frames."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from polcam.calibration.pairs import Pairs, Ratios
from polcam.calibration.survey import Survey
from polcam.calibration.timing import MEASURED
from polcam.sensor.layout import Array
from polcam.sensor.profile import MeasuredNoise
from polcam.sensor.response import Response

_EDGES = np.append(-0.01, np.geomspace(2e-4, 0.6, 15))  # of light
_GREEN = 1


@dataclass(frozen=True)
class Transfer:
    """Variance, less that of rounding, against light, both with white at 1. Each is (bins,)."""

    light: Array
    variance: Array
    count: Array

    @classmethod
    def of(
        cls, survey: Survey, pairs: Pairs, ratios: Ratios, response: Response, top: float
    ) -> Transfer:
        """Scaling one frame to the next cancels the scene and each photosite's own gain."""
        found, error = ratios.pooled()
        good = (error < 4 * MEASURED) & (np.abs(found) < np.log(4.5))
        level = survey.sites / np.float32(survey.first.white)
        slope = np.broadcast_to(response.slope(level, _GREEN, survey.step / 2), level.shape)
        frames, ratio = pairs.frames[good].T, np.exp(found[good, None]).astype(np.float32)
        dim, bright = response.light(level, _GREEN)[frames]
        share = 1 / (1 + ratio**2)
        # With variance = a light + b in each frame, the difference has a `light` + b.
        light = (dim + bright) * ratio * share
        squared = (bright - ratio * dim) ** 2 * share
        rounding = (slope[frames[1]] ** 2 + (ratio * slope[frames[0]]) ** 2) * share
        rounding = rounding * (survey.step**2 / 12)
        cut = (level[frames[0]] <= 0) | (level[frames[1]] <= 0)
        kept = (dim + bright) * ratio / (1 + ratio) < 0.85 * response.light(np.array(top), _GREEN)
        bins = np.where(kept, np.searchsorted(_EDGES, light), 0).astype(np.uint8)
        rows = []
        for number in range(1, len(_EDGES)):
            inside = bins == number
            # Noise that is cut off at zero, or lost between two codes, cannot be measured.
            if inside.sum() < 200 or cut[inside].mean() > 0.01:
                continue
            values, coarse = squared[inside], float(rounding[inside].mean())
            # Whatever moved lies past four deviations, which are 35 times the median.
            still = values < 35 * np.median(values) + 30 * coarse
            variance = float(values[still].mean()) - coarse
            if variance > 2 * coarse:
                rows.append((light[inside][still].mean(), variance, still.sum()))
        return cls(*np.array(rows, float).reshape(-1, 3).T)


def fit_noise(parts: list[Transfer]) -> MeasuredNoise | None:
    """None if too few levels of light show their noise."""
    light, variance, count = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("light", "variance", "count")
    )
    if len(light) < 3:
        return None
    weight = np.sqrt(np.minimum(count, 5000)) / variance
    slope, floor = np.polyfit(light, variance, 1, w=weight)
    sees_floor = floor > 0 and slope * light.min() < 3 * floor
    if not sees_floor:
        slope = np.average(variance / light.clip(1e-9), weights=np.minimum(count, 5000))
    if not 1e-7 < slope < 1:
        return None
    read = round(float(floor**0.5 / slope), 2) if sees_floor else None
    return MeasuredNoise(electrons_at_white=round(float(1 / slope)), read_electrons=read)

"""The level at which a bracket's codes stop rising."""

from __future__ import annotations

import numpy as np

from polcam.calibration.survey import Survey
from polcam.radiometry.levels import CLIPS_FROM
from polcam.sensor.layout import COLOUR_UNITS, Array

_LOWEST = 0.2  # of full scale: a scene may be dim, but no camera clips under this
_FEW = 4  # patches


def clip_levels(survey: Survey) -> list[float | None]:
    """For R, G and B, as shares of full scale; None where the bracket never clips."""
    order = np.argsort(survey.mean.mean((1, 2, 3)), kind="stable")
    white, levels = survey.first.white, []
    for units in COLOUR_UNITS:
        mean, low, high = (
            part[:, units].reshape(len(part), -1) for part in (survey.mean, survey.low, survey.high)
        )
        code = _plateau(mean, low, order) or _pile_up(high[order[-1]], high[order[-2]], white)
        levels.append(min(code / white, 1.0) if code and code > _LOWEST * white else None)
    return levels


def _plateau(mean: Array, low: Array, order: Array) -> float | None:
    """From whole patches that stay at the top while others rise. Hot photosites cannot sway it."""
    top = float(mean[order[-1]].max())
    # The last frame that is not a repeat of the brightest shows what stays put.
    for index in order[-2::-1]:
        stuck = mean[index] > 0.98 * top
        if stuck.sum() < _FEW:
            return None
        if (mean[order[-1]] > 1.1 * mean[index] + 0.002 * top).sum() >= _FEW:
            stuck &= mean[order[-1]] > 0.98 * top
            if stuck.sum() < _FEW:
                return None
            # Where the wells fill before the converter does, the ceiling is rough.
            floor, level = (float(np.median(part[order[-1], stuck])) for part in (low, mean))
            return floor - (level - floor) if level - floor > 1e-4 * top else floor
    return None


def _pile_up(brightest: Array, before: Array, white: float) -> float | None:
    """From patches whose brightest photosites share a code, as a small sun's do."""
    top = float(brightest.max())
    shared = brightest == top
    near = np.count_nonzero((brightest > top - 0.02 * white) & ~shared)
    if shared.sum() < max(_FEW, near / 2):
        return top if top >= white else None
    # An even, noiseless field shares a code too; clipping makes unequal light equal.
    unequal = float(before[shared].max()) > 1.15 * float(before[shared].min())
    still = (before[shared] == top).sum() >= _FEW and (brightest > 1.1 * before).any()
    return top if top >= CLIPS_FROM * white or unequal or still else None

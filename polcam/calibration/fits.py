"""A response with its misfit, and choosing among several."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from polcam.calibration.pairs import Ratios
from polcam.sensor.response import Response, rises

Kind = Literal["stated", "gamma", "sRGB", "polynomial"]

_FOR_ORDER = 0.01  # by how much the misfit must fall to justify one more coefficient


@dataclass(frozen=True)
class Fit:
    response: Response
    kind: Kind
    ratios: Ratios
    offset_us: float
    misfit: float
    level: float  # the family's own black level, which may lie under zero

    def rises(self) -> bool:
        return all(rises(curve, self.response.black) for curve in self.response.curves)


def simplest(fits: list[Fit]) -> Fit:
    """The first that is nearly as good as the best. The very best would follow the noise."""
    least = min(fit.misfit for fit in fits)
    return next(fit for fit in fits if fit.misfit <= 1.05 * least + _FOR_ORDER)


def best_between(attempt: Callable[[float], Fit], low: float, high: float, rounds: int = 9) -> Fit:
    """The best fit over one parameter, on a grid that closes in.

    The loss has shallow false minima that a local method falls into, and SciPy would take as long
    to import as a whole merge.
    """
    step = (high - low) / 6
    tried = {x: attempt(x) for x in np.linspace(low, high, 7).tolist()}
    for _ in range(rounds):
        best, step = min(tried, key=lambda x: tried[x].misfit), step / 2
        tried |= {x: attempt(x) for x in (best - step, best + step) if low <= x <= high}
    return min(tried.values(), key=lambda fit: fit.misfit)

"""An evaluation's scores, and their means over scenes."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from polcam.errors import PolcamError
from polcam.evaluation.metrics import METRICS


@dataclass(frozen=True)
class Row:
    scene: str
    method: str
    scores: dict[str, float]  # by the keys of `METRICS`; what cannot be had is absent
    trained_on: bool = False  # the method's weights have seen this scene
    scale: float = 1.0  # what another tool's image was multiplied by


@dataclass(frozen=True)
class Estimate:
    mean: float
    margin: float | None  # of the 95% interval over scenes, by Student's t; None for one scene


@dataclass(frozen=True)
class Summary:
    method: str
    scenes: int
    trained_on: int  # of those
    scores: dict[str, Estimate]

    def cell(self, key: str) -> str:
        if key not in self.scores:
            return "-"
        estimate, digits = self.scores[key], METRICS[key].digits
        margin = "" if estimate.margin is None else f" ±{estimate.margin:.{digits}f}"
        return f"{estimate.mean:.{digits}f}{margin}"


@dataclass(frozen=True)
class Evaluation:
    rows: list[Row] = field(default_factory=list)
    errors: list[PolcamError] = field(default_factory=list)  # of scenes that were left out
    notes: list[str] = field(default_factory=list)

    def metrics(self) -> list[str]:
        return [key for key in METRICS if any(key in row.scores for row in self.rows)]

    def summary(self) -> list[Summary]:
        summaries = []
        for method in dict.fromkeys(row.method for row in self.rows):
            rows = [row for row in self.rows if row.method == method]
            values = {key: [r.scores[key] for r in rows if key in r.scores] for key in METRICS}
            scores = {key: _estimate(each) for key, each in values.items() if each}
            summaries.append(Summary(method, len(rows), sum(r.trained_on for r in rows), scores))
        return summaries


def _estimate(values: list[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(values[0], None)
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return Estimate(float(np.mean(values)), float(margin))

"""Holding the ratios that pixels give against the exposures that the camera reported."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from polcam.calibration.pairs import Pairs, Ratios, Sample, median_of
from polcam.sensor.layout import Array
from polcam.sensor.response import Response

MEASURED = 0.05  # a ratio's error must be under this to count
WRONG = 0.02  # a smaller disagreement is left to average out
_STEADY = 0.004  # how well a true label and its pixels agree, as lamps and daylight waver
_OFFSETS_US = np.round(np.arange(-15, 50.05, 0.1), 1)


class Clock:
    """The reported exposures of some pairs."""

    def __init__(self, pairs: Pairs, offset_us: float | None) -> None:
        """With no `offset_us`, one is looked for."""
        self.times, self.stated = pairs.reported_us, offset_us
        self._offsets = _OFFSETS_US[-0.5 * self.times.min() < _OFFSETS_US]
        self._table = self.log(self._offsets[:, None])

    def log(self, offset_us: Array | float) -> Array:
        """The logarithm of each pair's ratio, if real exposures outlast reported ones by this."""
        dim, bright = (np.maximum(time + offset_us, 0.1 * time) for time in self.times.T)
        return np.log(bright / dim)

    def offset_us(self, ratios: Ratios) -> float:
        if self.stated is not None:
            return self.stated
        found, error = ratios.pooled()
        # Where the light wavers in every frame, an offset must stand out from that too.
        misses = np.abs(found - self._table)[:, error < MEASURED]
        if misses.shape[1] > 3:
            error = np.hypot(error, np.median(misses[::10], 1).min())
        costs = _cost(found - self._table, error)
        best = int(costs.sum(1).argmin())
        gains = _cost(found - self.log(0.0), error) - costs[best]
        # One pair alone is as likely a wrong label.
        return float(self._offsets[best]) if gains.sum() - gains.max() > 2.5 else 0.0

    def misfit(self, ratios: Ratios, offset_us: float) -> float:
        # A black level that swallows the dim frames must not gain by leaving nothing to test.
        unmeasured = 0.3 * np.minimum(ratios.error / (4 * MEASURED), 1) ** 2
        return float((_cost(ratios.log - self.log(offset_us), ratios.error) + unmeasured).mean())

    def power(self, found: Array, error: Array, offset_us: float) -> Power | None:
        """What would turn these log ratios, (pairs,), into the reported ones."""
        stated = self.log(offset_us)
        good = (stated > 0.04) & (error < np.minimum(MEASURED, 0.2 * stated))
        share, weight = (
            found[good] / stated[good],
            stated[good] ** 2 / (error[good] ** 2 + _STEADY**2),
        )
        middle = float(np.median(share)) if good.any() else 0.0
        if middle < 0.1:
            return None
        scatter = 1.48 * float(np.median(np.abs(share - middle))) / middle
        # A stale frame is left out; flicker is kept, as it cancels from one pair to the next.
        kept = np.abs(share / middle - 1) <= 3 * scatter + WRONG
        factor = 1 / float(np.average(share[kept], weights=weight[kept]))
        return Power(factor, 1.25 * scatter / kept.sum() ** 0.5, int(kept.sum()))


@dataclass(frozen=True)
class Power:
    factor: float  # for the response's exponent
    error: float  # as a share of it
    pairs: int


def _cost(difference: Array, error: Array) -> Array:
    """Cauchy's loss, under which a wrong label costs little more than a doubtful one."""
    return np.log1p(difference**2 / (error**2 + _STEADY**2))


def true_exposures_us(pairs: Pairs, ratios: Ratios, real_us: Array) -> Array:
    """Each frame's exposure going by its pixels. Most labels are right, which sets the scale."""
    found, error = ratios.pooled()
    slip = np.where(error < MEASURED, found - np.diff(np.log(real_us[pairs.frames]))[:, 0], 0)
    # Patches that disagree among themselves, as after a bump, are weak witnesses.
    sure = np.abs(slip) > np.maximum(WRONG, 4 * error * np.clip(ratios.scatter, 1, 20) ** 1.5)
    # A wrong frame shows in two pairs, and both count even if only one is sure.
    near = np.convolve(sure, np.ones(3))[1:-1] > 0
    chain = np.append(0, np.cumsum(slip * near))
    order = np.append(pairs.frames[0, 0], pairs.frames[:, 1])
    # On a tie the shorter frames are believed: a stale frame repeats an earlier one.
    votes = (np.abs(chain[:, None] - chain) < WRONG).sum(1) - order / len(order)
    agreeing = np.abs(chain - chain[votes.argmax()]) < WRONG
    # Under flicker no two agree, and the mean light is the best scale there is.
    chain -= np.median(chain[agreeing]) if agreeing.mean() >= 0.4 else np.median(chain)
    doubt = np.maximum(np.append(error, 0), np.append(0, error)) * 2
    exposures = real_us.copy()
    exposures[order] *= np.exp(np.where(np.abs(chain) > np.clip(doubt, WRONG, 0.1), chain, 0))
    # A frame that repeats another's exposure has exactly that one.
    right = real_us[exposures == real_us]
    for index in np.flatnonzero(exposures != real_us) if right.size else ():
        twin = right[np.abs(np.log(right / exposures[index])).argmin()]
        if abs(twin / exposures[index] - 1) < WRONG:
            exposures[index] = twin
    return exposures


def hopeless(sample: Sample, response: Response, exposures_us: Array) -> Array:
    """Frames, as bool, that no exposure explains, such as a black one among long ones."""
    light = np.array([response.light(level, colour) for colour, level in enumerate(sample.level)])
    clear = sample.usable & (light > 0.02)
    rate = median_of(light / exposures_us[:, None], clear, 1)
    expected = np.minimum(rate * exposures_us[:, None], light.max())
    tested = np.isfinite(rate) & (np.maximum(expected, light) > 0.04)
    wrong = tested & ((light < expected / 2) | (light > 2 * expected + 0.02))
    return wrong.sum((0, 2)) > 0.6 * tested.sum((0, 2)) + 8

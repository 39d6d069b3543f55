"""The same patches in neighbouring exposures, and how well a response explains them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polcam.calibration.survey import Survey
from polcam.sensor.layout import COLOUR_UNITS, Array
from polcam.sensor.noise import Noise
from polcam.sensor.response import Response

_STRATA = 48  # of brightness
_PATCHES = 3 * _STRATA  # of one colour
_MODEL_ERROR = 0.002  # of a level: what no curve is expected to explain


def median_of(values: Array, chosen: Array, axis: int) -> Array:
    """The lower median of the chosen values, keeping the axis; infinite if there are none.

    NumPy's own medians for masks and NaN take a hundred times as long.
    """
    ordered = np.sort(np.where(chosen, values, np.inf), axis)
    middle = np.maximum(chosen.sum(axis, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(ordered, middle, axis)


@dataclass(frozen=True)
class Sample:
    """A bracket's flattest patches at every brightness. Each is (RGB, frames, patches)."""

    level: Array  # as a share of full scale
    deviation: Array
    usable: Array  # no photosite at either end of the scale

    @classmethod
    def of(cls, survey: Survey, tops: Sequence[float]) -> Sample:
        """The angles are pooled, as a polarizer's loss cancels in a ratio of exposures."""
        white, colours = survey.first.white, []
        noise = Noise().at_gain(survey.first.metadata.gain_db or 0)
        for units, top in zip(COLOUR_UNITS, tops, strict=True):
            parts = [part[:, units] for part in (survey.mean, survey.low, survey.high)]
            parts = [part.reshape(len(part), -1) for part in parts]
            chosen = _flattest(*parts)
            # A tiny frame's few patches are repeated to fill the array, but count once.
            once, chosen = np.arange(_PATCHES) < len(chosen), np.resize(chosen, _PATCHES)
            level, low, high = (part[:, chosen].astype(float) / white for part in parts)
            # A patch's spread also stands in for unknown gain, and for a shaking tripod.
            spread = np.maximum(noise.variance(level.clip(0)), ((high - low) / 5) ** 2)
            variance = spread / survey.patch_sites + survey.step**2 / 12
            deviation = np.sqrt(variance + (_MODEL_ERROR * level) ** 2)
            colours.append((level, deviation, once & (low > 0) & (high < top - 0.002)))
        return cls(*map(np.array, zip(*colours, strict=True)))


def _flattest(mean: Array, low: Array, high: Array) -> Array:
    """Indices of patches. Flat ones stay true under movement, and through any curve."""
    total = mean.sum(0)
    rank = np.sqrt(total - total.min())
    stratum = (rank * (_STRATA / (1.001 * rank.max() + 1e-9))).astype(int)
    roughness = high.sum(0, np.float32) - low.sum(0, np.float32)
    order = np.argsort(stratum + roughness / (roughness.max() * 1.001 + 1e-9), kind="stable")
    stratum = stratum[order]
    place = np.arange(len(order)) - np.searchsorted(stratum, stratum)
    # A scene with few levels of brightness gives more of each.
    return order[np.argsort(place, kind="stable")[:_PATCHES]]


@dataclass(frozen=True)
class Pairs:
    """Frames that are neighbours in brightness, whatever their labels say."""

    frames: Array  # (pairs, dimmer and brighter) of indices into a survey
    reported_us: Array  # likewise
    level: Array  # (RGB, dimmer and brighter, pairs, patches)
    deviation: Array  # likewise
    usable: Array  # (RGB, pairs, patches)

    @classmethod
    def of(cls, survey: Survey, sample: Sample) -> Pairs:
        order = np.argsort(survey.mean.mean((1, 2, 3)), kind="stable")
        frames = np.array([order[:-1], order[1:]])
        level, deviation = sample.level[:, frames], sample.deviation[:, frames]
        usable = sample.usable[:, frames[0]] & sample.usable[:, frames[1]]
        return cls(frames.T, survey.reported_us[frames.T], level, deviation, usable)

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Pairs:
        axes = {"frames": 0, "reported_us": 0, "level": 2, "deviation": 2, "usable": 1}
        return cls(*(np.concatenate([getattr(p, k) for p in parts], a) for k, a in axes.items()))

    def darkest(self) -> float:
        """A level that black cannot lie above."""
        upper = (self.level + 2 * self.deviation)[:, 0][self.usable]
        return float(np.quantile(upper, 0.002)) if upper.size else 0.0

    def lit(self, response: Response) -> tuple[Array, Array]:
        """The patches' light and its variance, each (dimmer and brighter, RGB, pairs, patches)."""
        light, deviation = np.empty((2, 2, *self.usable.shape))
        for colour, (level, spread) in enumerate(zip(self.level, self.deviation, strict=True)):
            light[:, colour] = response.light(level, colour)
            deviation[:, colour] = spread * response.slope(level, colour, spread)
        return light, deviation**2 + 1e-24


@dataclass(frozen=True)
class Ratios:
    """What the pixels say of each pair's exposures, under one response."""

    log: Array  # (RGB, pairs): natural logarithm of the brighter over the dimmer
    error: Array  # likewise; huge where there is nothing to go by
    scatter: Array  # (pairs,): how far patches stray from that ratio, where noise alone gives 1
    misfit: float  # the same over all pairs, as a loss; at most 0.5 from noise alone

    @classmethod
    def of(cls, pairs: Pairs, response: Response) -> Ratios:
        (dim, bright), (dim_variance, bright_variance) = pairs.lit(response)
        # The median of the clearer patches starts it off, which moving things cannot sway.
        clarity = np.where(pairs.usable, dim / np.sqrt(dim_variance), 0)
        clear = (clarity > 0.2 * clarity.max(-1, keepdims=True)) & (clarity > 0)
        ratio = median_of(bright / np.where(clear, dim, 1), clear, -1).clip(1e-3, 1e3)
        for _ in range(2):
            variance = bright_variance + ratio**2 * dim_variance
            stray = (bright - ratio * dim) ** 2 / variance
            # Weighting by either frame alone would tie the weights to its noise.
            level = (ratio**2 * dim_variance * bright + bright_variance * ratio * dim) / variance
            weight = pairs.usable * level / (variance * (1 + stray / 4))
            sums = [(weight * part).sum(-1, keepdims=True) for part in (bright, dim)]
            lit = (sums[0] > 0) & (sums[1] > 0)
            ratio = np.where(lit, sums[0] / np.where(lit, sums[1], 1), ratio).clip(1e-3, 1e3)
        # Patches share their rounding and their faults, so many are not much better than the best.
        information = weight * level * (clarity > 4)
        error = np.minimum(information.sum(-1), 9 * information.max(-1)).clip(1e-6) ** -0.5
        misfit = np.log1p(stray[pairs.usable]).mean() if pairs.usable.any() else 0.0
        scatter = np.sqrt(median_of(stray, clear, -1)[..., 0].min(0) / 0.455)
        return cls(np.log(ratio[..., 0]), error, scatter, float(misfit))

    def pooled(self) -> tuple[Array, Array]:
        """`log` and `error` for all colours together, (pairs,)."""
        weight = self.error**-2
        return (weight * self.log).sum(0) / weight.sum(0), weight.sum(0) ** -0.5

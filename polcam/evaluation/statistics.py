"""Ting's (2021) analyses: how DoLP is distributed, and how much range the polarizers add."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from polcam.sensor.layout import Array

BINS = 500  # of DoLP, from 0 to 1
CENTRES = (np.arange(BINS) + 0.5) / BINS
_MOST_DOLP = 0.995  # at 1 a photosite can get no light, and the spread is infinite


@dataclass(frozen=True)
class Mixture:
    """`weight` of a gamma distribution, and the rest uniform."""

    weight: float
    shape: float
    scale: float

    def parts(self) -> tuple[Array, float]:
        """The two densities at `CENTRES`."""
        return self.weight * stats.gamma.pdf(CENTRES, self.shape, scale=self.scale), 1 - self.weight


def fit_mixture(counts: Array) -> Mixture:
    """Expectation-maximisation on a histogram of DoLP."""
    shares, mixture = np.full(BINS, 0.9), Mixture(0, 0, 0)
    for _ in range(2000):
        own = shares * counts
        mean = float(np.average(CENTRES, weights=own))
        gap = np.clip(np.log(mean) - np.average(np.log(CENTRES), weights=own), 1e-5, 50)
        shape = optimize.brentq(lambda k, g: np.log(k) - special.digamma(k) - g, 1e-3, 1e6, (gap,))
        before, mixture = mixture, Mixture(float(own.sum() / counts.sum()), shape, mean / shape)
        if abs(mixture.weight - before.weight) + abs(before.shape / shape - 1) < 1e-7:
            break
        gamma, uniform = mixture.parts()
        shares = gamma / (gamma + uniform + 1e-300) + 1e-300
    return mixture


def range_gains(dolp: Array, aolp: Array) -> tuple[Array, Array]:
    """For each pixel, two ratios between its four photosites' exposures.

    The spread, most over least, is the thesis's gain. The headroom, most over the next, is how far
    past the first clip the light can still be recovered exactly.
    """
    degree = np.minimum(dolp, _MOST_DOLP)
    swings = np.abs(np.cos(2 * aolp)), np.abs(np.sin(2 * aolp))
    wide, narrow = degree * np.maximum(*swings), degree * np.minimum(*swings)
    return (1 + wide) / (1 - wide), (1 + wide) / (1 + narrow)

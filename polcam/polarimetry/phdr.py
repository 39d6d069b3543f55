"""PHDR (Wu et al. 2020): S0 from the two pairs of crossed polarizers, each by its exposure."""

from __future__ import annotations

import numpy as np

from polcam.sensor.layout import Array

_SIGMA = 0.2


def phdr(angles: Array) -> Array:
    """S0 from (I0, I45, I90, I135), (4, ...), with white at 1."""
    sums = angles[:2] + angles[2:]
    weights = np.exp(-((sums / 2 - 0.5) ** 2) / (2 * _SIGMA**2))
    # A clipped 1 beside a 0 would otherwise pass for a well-exposed pair.
    spoilt = np.maximum(angles[:2], angles[2:]) >= 1
    weights *= ~spoilt | spoilt[::-1]
    return (weights * sums).sum(0) / np.maximum(weights.sum(0), 1e-30)

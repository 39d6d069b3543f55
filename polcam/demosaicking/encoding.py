"""What the demosaicking network is shown. Training and reconstruction both call `encode`."""

from __future__ import annotations

import numpy as np

from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise

VERSION = 1  # stored with the weights: raise it whenever `encode` changes
_CLEAN = 8.0  # log of light over the floor, past which more light looks no cleaner


def floor_of(noise: Noise) -> float:
    """The light that is added before the logarithm, to keep noise in the dark from ruling it."""
    return (3 * noise.read_electrons + 8) / noise.electrons_at_white


def encode(planes: Array, noise: Noise, mono: bool) -> Array:
    """Features, (19, rows, columns): 16 logarithms, the light, the kind of noise, and the sensor.

    Light is counted in floors, so scaling it together with its noise changes nothing.
    """
    features, floor = np.empty((19, *planes.shape[2:]), np.float32), floor_of(noise)
    logs = np.multiply(planes.reshape(16, *planes.shape[2:]), 1 / floor, out=features[:16])
    np.log1p(np.maximum(logs, -0.8, out=logs), out=logs)
    features[16] = np.minimum(logs.mean(0), _CLEAN) / 2 - 1
    features[17] = 1 - 16 / (floor * noise.electrons_at_white)
    features[18] = mono
    return features

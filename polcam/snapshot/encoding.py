"""What the mosaic network is shown. Training and reconstruction both call `encode`."""

from __future__ import annotations

import numpy as np

from polcam.sensor.layout import Array

VERSION = 1  # stored with the weights: raise it whenever `encode` changes
CHANNELS = 33
_FLOOR = 0.02  # keeps the noise of deep shadows out of the logarithm


def encode(solved: Array, clipped: Array) -> Array:
    """Features, (33, rows, columns), of planes that clip at 1 and have been `solve_clipped`.

    They are, for each unit, its log brightness and three contrasts between its angles; the 16
    clip flags; and DSSHDR's mask, min(1, exposedness + DoLP).
    """
    shape = solved.shape[2:]
    features = np.empty((CHANNELS, *shape), np.float32)
    dolp = np.zeros(shape, np.float32)
    for unit, (i0, i45, i90, i135) in enumerate(solved):
        level, q, u, twist = features[4 * unit : 4 * unit + 4]
        straight, diagonal = i0 + i90, i45 + i135
        mean = np.maximum(straight + diagonal, 0) * 0.25 + _FLOOR
        np.log(mean, out=level)
        level += 1
        # Four times S1/S0 and S2/S0, so that natural light's few percent are not lost.
        scale = 2 / mean
        np.multiply(i0 - i90, scale, out=q)
        np.multiply(i45 - i135, scale, out=u)
        np.multiply(straight - diagonal, scale, out=twist)
        dolp += np.sqrt(q * q + u * u)
    flags = clipped.reshape(16, *shape)
    features[16:32] = flags
    np.minimum(1 + (dolp - flags.sum(0, dtype=np.uint8)) * (1 / 16), 1, out=features[32])
    return features

"""What one frame says about its noise, where nothing records its gain."""

from __future__ import annotations

import math

import numpy as np

from polcam.sensor.images import Mosaic
from polcam.sensor.noise import Noise

_BLOCK = 8  # periods
_QUIETEST = 0.1  # of the blocks, which are taken to hold no texture
_AT_QUIETEST = 0.78  # that quantile of the variance of 64 normal draws
_RANGE = (0.25, 256.0)  # times the usual variance: from a mean of several frames to 48 dB


def noise_in(mosaic: Mosaic) -> Noise:
    """I0 + I90 - I45 - I135 is zero for any polarization and any even gradient, leaving noise."""
    usual, green = mosaic.noise, mosaic.values[1]
    rows, columns = (side // _BLOCK for side in green.shape[1:])
    shape = (4, rows, _BLOCK, columns, _BLOCK)
    blocks, clipped = (
        x[:, : rows * _BLOCK, : columns * _BLOCK].reshape(shape) for x in (green, mosaic.clipped[1])
    )
    twist = blocks[0] + blocks[2] - blocks[1] - blocks[3]
    level = blocks.mean((0, 2, 4))
    # In the darkest blocks noise is cut off at zero or lost between codes.
    shot = level * usual.electrons_at_white > usual.read_electrons**2
    sound = shot & ~clipped.any((0, 2, 4))
    if sound.sum() < 16:
        return usual
    ratios = twist.var((1, 3), ddof=1)[sound] / (4 * usual.variance(level[sound]))
    factor = float(np.clip(np.quantile(ratios, _QUIETEST) / _AT_QUIETEST, *_RANGE))
    # Gain takes electrons from white; the rounding that is in the read noise then matters less.
    read = max(
        usual.read_electrons / math.sqrt(factor), min(usual.read_electrons, Noise().read_electrons)
    )
    return Noise(usual.electrons_at_white / factor, read)

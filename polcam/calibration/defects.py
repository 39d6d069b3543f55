"""Finding photosites that stand out from those of their own angle and colour."""

from __future__ import annotations

from itertools import product

import cv2
import numpy as np

from polcam.sensor import layout
from polcam.sensor.layout import PERIOD, Array
from polcam.sensor.noise import Noise

_DEVIATIONS = 7  # noise goes this far once in 100,000 full frames
_STEPS = np.array([step for step in product((-1, 0, 1), repeat=2) if any(step)])
_AROUND = np.concatenate([_STEPS, PERIOD * _STEPS])
_ALONE = 6  # times any neighbour's own deviation


def _deviations(planes: Array) -> tuple[Array, Array]:
    """Mosaics of the local median in each plane, and of each photosite's distance from it."""
    usual = np.array([[cv2.medianBlur(plane, 3) for plane in unit] for unit in planes])
    return layout.join(usual), layout.join(planes - usual)


def in_even_light(planes: Array, noise: Noise, share: float, least: float) -> Array:
    """Flat indices into the mosaic of a dark or flat frame, given as planes of light.

    A defect is out by over `share` of its neighbours' light, plus `least`, beyond noise.
    """
    usual, deviation = _deviations(planes)
    usual = usual.clip(0)
    limit = share * usual + least + _DEVIATIONS * np.sqrt(noise.variance(usual))
    return np.flatnonzero(np.abs(deviation) > limit)


def in_a_scene(planes: Array, noise: Noise) -> Array:
    """Likewise for any frame. A lens spreads even a star, so only a defect stands quite alone."""
    usual, deviation = _deviations(planes)
    rows, columns = np.nonzero((deviation > 0.02 + 0.7 * usual) | (deviation < -0.02 - 0.7 * usual))
    around = np.stack([rows, columns])[..., None] + _AROUND.T[:, None]
    nearby = np.abs(deviation.take(np.ravel_multi_index(tuple(around), usual.shape, mode="clip")))
    floor = _DEVIATIONS * np.sqrt(noise.variance(usual[rows, columns].clip(0)))
    alone = np.abs(deviation[rows, columns]) > np.maximum(_ALONE * nearby.max(1, initial=0), floor)
    # At the frame's edge a median has too few neighbours to be trusted in a scene.
    inner = (np.minimum(rows, columns) >= PERIOD) & (rows < len(usual) - PERIOD)
    inner &= columns < usual.shape[1] - PERIOD
    return np.ravel_multi_index((rows[alone & inner], columns[alone & inner]), usual.shape)

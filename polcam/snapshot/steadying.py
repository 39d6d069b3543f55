"""Keeping predicted light steady from one frame of a sequence to the next.

A network's guess at a clipped area jumps with noise and with where the mosaic falls on the scene.
So each guess is drawn towards the last result, moved by the optical flow of what was measured. That
stops where the measurements themselves changed, so that nothing leaves a trail.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from polcam.sensor.images import Mosaic
from polcam.sensor.layout import Array

_MEMORY = 0.88  # the last result's share, where the two frames agree
_CHANGE = 0.04  # in the root of measured light, at which that share is halved
_REACH = 4.0  # periods, over which a change counts
_ROUGH = 0.06  # in the logarithm; a finer difference past this is detail, not flicker
_LEAST_SIDE = 64  # periods, that the optical flow needs
_FLOOR = 1e-3  # of white; keeps the logarithm finite


@dataclass(frozen=True)
class _Past:
    logs: Array  # of the steadied planes, (4 units, 4 angles, rows, columns)
    measured: Array  # (4 units, rows, columns): mean light, held to the clip level
    per_second: float | None  # what turns its values into radiance


class Steadier:
    """Call it with each recovered mosaic in order. Measured photosites are never altered."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._past: _Past | None = None

    def __call__(self, mosaic: Mosaic) -> Mosaic:
        levels, past = mosaic.levels, self._past
        logs = np.log(np.maximum(mosaic.values, _FLOOR))
        measured = np.minimum(mosaic.values, levels).mean(1)
        per_second = mosaic.exposure_s and mosaic.scale / mosaic.exposure_s
        self._past = _Past(logs, measured, per_second)
        if past is None or past.logs.shape != logs.shape or not mosaic.clipped.any():
            return mosaic
        gain = past.per_second / per_second if past.per_second and per_second else 1.0
        # Both are held to the lower clip level, so that a change of exposure is no change.
        top = levels[:, 0] * min(gain, 1)
        now, then = (np.sqrt(np.clip(m / top, 0, 1)) for m in (measured, past.measured * gain))
        origins = self._origins(now, then)
        share = _MEMORY * _agreement(now, then, origins)
        values = mosaic.values.copy()
        for unit, lost in enumerate(mosaic.clipped):
            earlier = np.array(
                [_moved(plane, origins, cv2.INTER_CUBIC) for plane in past.logs[unit]]
            )
            steps = _without_aliasing(earlier + np.float32(np.log(gain)) - logs[unit], lost)
            # The nearer a guess is to the clip level, the less it can be wrong by.
            room = 0.5 * np.maximum(logs[unit].mean(0) - np.log(levels[unit, 0]), 0) + 0.05
            logs[unit] += share * steps.clip(-room, room) * lost
            np.copyto(values[unit], np.maximum(np.exp(logs[unit]), levels[unit]), where=lost)
        provenance = mosaic.provenance.adding("predicted light was steadied by the frames before")
        return replace(mosaic, values=values, provenance=provenance)

    def _origins(self, now: Array, then: Array) -> Array:
        """Where each place was in the last frame, (rows, columns, x and y)."""
        rows, columns = now.shape[1:]
        padding = [(0, max(_LEAST_SIDE - side, 0)) for side in (rows, columns)]
        a, b = (np.pad((255 * m.mean(0)).astype(np.uint8), padding, "edge") for m in (now, then))
        flow = self._flow.calc(a, b, None)[:rows, :columns]  # type: ignore[call-overload]
        return flow + np.dstack(np.meshgrid(*(np.arange(n, dtype="f4") for n in (columns, rows))))


def _moved(plane: Array, origins: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.remap(plane, origins, None, interpolation, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _blur(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def _agreement(now: Array, then: Array, origins: Array) -> Array:
    """From 1 where the flow explains the measurements to 0, as for what has just come in view."""
    misses = [_blur(a - _moved(b, origins), 0.8) for a, b in zip(now, then, strict=True)]
    miss = _blur(np.asarray(np.square(misses).mean(0)), _REACH)
    seen = cv2.remap(np.ones_like(miss), origins, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    return seen / (1 + np.square(miss / _CHANGE**2))


def _without_aliasing(steps: Array, lost: Array) -> Array:
    """One unit's differences from the last frame, (4 angles, rows, columns), where it is `lost`.

    A plane is too coarse to move fine detail, so where there is some, only the broad part stands.
    """
    weight = np.asarray(lost.any(0), np.float32)
    broad = _blur(steps.mean(0) * weight, 1.2) / (_blur(weight, 1.2) + 1e-6)
    fine = steps - broad
    return broad + fine / (1 + _blur(np.asarray(np.square(fine).mean(0)), 1) / _ROUGH**2)

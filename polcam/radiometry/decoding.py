"""From planes of codes to planes of light."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from polcam.sensor.layout import UNIT_COLOURS, Array
from polcam.sensor.noise import Noise
from polcam.sensor.response import Response

_NEARLY = 0.0015  # of full scale; takes in the top of a 10-bit converter and no 8-bit code
_SHADOW = 0.01  # of white: the light at which rounding is weighed against read noise


@dataclass(frozen=True)
class Decoder:
    response: Response
    full_scale: float  # the code that counts 1
    tops: tuple[float, ...]  # the level at which each colour clips

    def light(self, codes: Array, unit: int, out: Array | None = None) -> Array:
        """One unit's codes, (angles, rows, columns), as float32 light held to its clip level."""
        out = np.empty(codes.shape, np.float32) if out is None else out
        colour = UNIT_COLOURS[unit]
        if codes.dtype == np.uint8:
            rows = (-1, codes.shape[-1])
            cv2.LUT(codes.reshape(rows), self._tables[colour][:256], out.reshape(rows))
        elif codes.dtype == np.uint16:
            for source, target in zip(codes, out, strict=True):
                self._tables[colour].take(source, out=target, mode="clip")
        else:
            out[...] = self._direct(codes, colour)
        return out

    def clipped(self, codes: Array, unit: int) -> Array:
        limit = (self.tops[UNIT_COLOURS[unit]] - _NEARLY) * self.full_scale
        if codes.dtype.kind == "f":
            return codes >= limit
        # Against a whole number in range the comparison needs no conversion.
        return codes > min(math.ceil(limit) - 1, np.iinfo(codes.dtype).max)

    def planes(self, codes: Array) -> tuple[Array, Array]:
        """Planes of light and of where it clipped, from planes of codes."""
        values = np.empty(codes.shape, np.float32)
        for unit in range(4):
            self.light(codes[unit], unit, values[unit])
        return values, np.stack([self.clipped(codes[unit], unit) for unit in range(4)])

    def clip_levels(self) -> tuple[float, ...]:
        """The light at which each of the four units clips."""
        return tuple(float(self.response.light(np.array(self.tops[c]), c)) for c in UNIT_COLOURS)

    def rounding(self, step: float) -> float:
        """The light, in the shadows, between two levels that are `step` apart."""
        level = np.array(self.response.level(_SHADOW, 1))
        return step * float(self.response.slope(level, 1, 1e-3))

    def with_rounding(self, noise: Noise, step: float) -> Noise:
        """The sensor's noise, with the rounding to codes counted as read noise."""
        electrons = noise.electrons_at_white * self.rounding(step) / math.sqrt(12)
        return Noise(noise.electrons_at_white, math.hypot(noise.read_electrons, electrons))

    def _direct(self, codes: Array, colour: int) -> Array:
        light = self.response.light(np.minimum(codes / self.full_scale, self.tops[colour]), colour)
        # A camera that truncates has its black under zero; code 0 is still as dark as it can tell.
        return light * (codes != 0) if self.response.black < 0 else light

    @functools.cached_property
    def _tables(self) -> list[Array]:
        codes = np.arange(min(max(math.ceil(self.full_scale) + 1, 256), 1 << 16))
        return [self._direct(codes, colour).astype(np.float32) for colour in range(3)]

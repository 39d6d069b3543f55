"""One frame of a bracket, made ready to be added."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from polcam.radiometry.decoding import Decoder
from polcam.sensor import layout
from polcam.sensor.layout import Array


@dataclass(frozen=True)
class Exposure:
    values: Array  # float32 planes of light, with white at 1
    sums: Array  # (4 units, rows, columns): over the four angles
    clipped: Array  # bool, likewise: in any of them
    time: float  # going by its pixels, over the reference frame's
    divisor: float  # the time that its light is divided by; differs only if a label is trusted

    @classmethod
    def of(
        cls, mosaic: Array, decoder: Decoder, time: float, divisor: float, out: Array | None = None
    ) -> Exposure:
        """From codes in whole periods. `out` may be the `values` of one that is done with."""
        codes = layout.split(mosaic)
        values = np.empty(codes.shape, np.float32) if out is None else out
        sums = np.empty(codes.shape[1:], np.float32)
        clipped = np.empty(codes.shape[1:], bool)
        for unit, angles in enumerate(codes):
            decoder.light(angles, unit, values[unit]).sum(0, out=sums[unit])
            clipped[unit] = decoder.clipped(angles.max(0), unit)
        return cls(values, sums, clipped, time, divisor)

"""Light, before and after demosaicking."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

import numpy as np

from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise


class Flag(enum.IntFlag):
    """The bits of an image's `flags`."""

    TOO_DARK = 1
    DOLP_HELD = 2
    POLARIZATION_UNKNOWN = 4
    DEFECT_REPAIRED = 8
    MOVEMENT = 16


@dataclass(frozen=True)
class Provenance:
    """Where an image came from and what was done to it."""

    facts: dict[str, str] = field(default_factory=dict)  # source, method, weights, camera, ...
    assumptions: tuple[str, ...] = ()  # what was taken for granted or done
    warnings: tuple[str, ...] = ()  # what the user is told: faults found, corrected or not

    def adding(self, *assumptions: str, **facts: str) -> Provenance:
        return Provenance(self.facts | facts, self.assumptions + assumptions, self.warnings)

    def warning(self, *warnings: str) -> Provenance:
        return Provenance(self.facts, self.assumptions, self.warnings + warnings)


@dataclass(frozen=True)
class Mosaic:
    """Linear light on each photosite, with black at 0 and white at 1. It may exceed white."""

    values: Array  # float32 planes, (4 units, 4 angles, rows, columns)
    clipped: Array  # bool, likewise: the value is a bound or a prediction, not a measurement
    clip_levels: tuple[float, ...]  # where each of the four units clips
    flags: Array  # uint8 (4 units, rows, columns) of `Flag` bits
    window: tuple[slice, slice]  # the units that were in the frame; the rest is padding
    corner: tuple[int, int]  # (row, column) of the planes' first photosite on the sensor
    noise: Noise
    noise_is_known: bool  # from a profile, a recorded gain or a bracket; else it is only the usual
    mono: bool
    exposure_s: float | None  # at 0 dB gain, once the values are multiplied by `scale`
    scale: float
    provenance: Provenance

    @property
    def levels(self) -> Array:
        """`clip_levels`, shaped to go with the planes."""
        return np.array(self.clip_levels, np.float32).reshape(4, 1, 1, 1)

    def unknown(self) -> Array:
        """The photosites, as planes, that a merge cannot vouch for: they clipped or moved."""
        return self.clipped | (self.flags & Flag.MOVEMENT > 0)[:, None]


@dataclass(frozen=True)
class StokesImage:
    """HDR radiance and linear polarization."""

    stokes: Array  # float32 (S0 S1 S2, rows, columns, RGB); unpolarized light clips at S0 = 2
    clipped: Array  # uint8 (rows, columns): the most photosites clipped in a unit that feeds it
    flags: Array  # uint8 (rows, columns) of `Flag` bits
    exposure_s: float | None = None  # what the values are scaled to, at 0 dB gain
    noise_floor: float = 0.0  # deviation of S0 in the dark; 0 if unknown
    provenance: Provenance = field(default_factory=Provenance)

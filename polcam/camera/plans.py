"""What to capture. A plan that the sensor cannot carry out is refused when it is made."""

from __future__ import annotations

import math
from typing import Literal

from polcam.errors import PolcamError
from polcam.options import SceneKind, Sensor, check_choice, check_range
from polcam.sensor.frame import Record
from polcam.sensor.layout import FULL_SHAPE, PERIOD

MOST_FRAMES = 200  # in one scene
LONGEST_US = 30e6
_SERIES = (30.0, 1.5, 17)  # start in microseconds, ratio, count
_SNAPSHOT_US = 769.0  # the middle of the default bracket


class Plan(Record, frozen=True, kw_only=True):
    """A capture, as a YAML plan file states it. The default is Ting's (2021) 17 exposures."""

    version: Literal[1] = 1
    kind: SceneKind = "bracket"
    exposures_us: tuple[float, ...] = ()  # in place of start_us, ratio and count
    start_us: float = _SERIES[0]
    ratio: float = _SERIES[1]
    count: int = _SERIES[2]
    meter: bool = False  # pick a snapshot's exposure, or extend a bracket until it covers the scene
    meter_limit_us: float = 1e6  # the longest exposure that metering or extending may add
    retakes: int = 2  # of a bracket whose pixels contradict its exposures
    sensor: Sensor = "colour"
    bits: int = 12
    gain_db: float = 0.0
    black_percent: float = 2.0  # over zero, so that noise in the dark is not cut off
    region: tuple[int, int, int, int] = (0, 0, *FULL_SHAPE[::-1])  # x, y, width, height
    serial: str = ""
    sequencer: bool = True  # if the camera has one; else software triggers
    scenes: int | None = None  # 1, or with interval_s or on_key, until stopped
    interval_s: float | None = None  # from the start of one scene to the start of the next
    on_key: bool = False

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, SceneKind)
        check_choice("sensor", self.sensor, Sensor)
        check_range("count", self.count, 1, MOST_FRAMES)
        check_range("number of exposures", len(self.exposures_us), 0, MOST_FRAMES)
        check_range("ratio", self.ratio, 1.05, 16)
        check_range("retakes", self.retakes, 0, 10)
        check_range("gain (dB)", self.gain_db, 0, 48)
        check_range("black level (percent)", self.black_percent, 0, 12)
        check_range("scenes", self.scenes, 1)
        for exposure in (self.start_us, self.meter_limit_us):
            check_range("exposure (microseconds)", exposure, 1, LONGEST_US)
        # Only now: a start that is not a number cannot be rounded.
        for exposure in self.requested_us():
            check_range("exposure (microseconds)", exposure, 1, LONGEST_US)
        check_range("interval (seconds)", self.interval_s, sum(self.requested_us()) / 1e6, 1e6)
        if self.bits not in (8, 12):
            raise PolcamError("bits", f"{self.bits} is not offered", "Use 8 or 12")
        self._check_region()
        self._check_conflicts()

    def _check_region(self) -> None:
        x, y, width, height = self.region
        for start, side, limit in ((x, width, FULL_SHAPE[1]), (y, height, FULL_SHAPE[0])):
            if not 0 <= start < start + side <= limit:
                cause = f"{self.region} is not inside the sensor"
                raise PolcamError("region", cause, "Keep it within 2448x2048")
            if start % PERIOD or side % PERIOD:
                raise PolcamError(
                    "region", "it would cut the mosaic's period", "Use multiples of 4"
                )

    def _check_conflicts(self) -> None:
        snapshot = self.kind == "snapshot"
        series = (self.start_us, self.ratio, self.count) != _SERIES
        conflicts = {
            "a snapshot and several exposures": snapshot and (len(self.exposures_us) > 1 or series),
            "a list of exposures and a start, ratio or count": self.exposures_us and series,
            "metering and a snapshot's exposure": self.meter and snapshot and self.exposures_us,
            "metering and dark frames": self.meter and self.kind == "dark",
            "an interval and a key press": self.on_key and self.interval_s,
        }
        for both, found in conflicts.items():
            if found:
                raise PolcamError("plan", f"it has both {both}", "Choose one of the two")

    def requested_us(self) -> tuple[float, ...]:
        """One scene's exposures, from the shortest, before any metering."""
        if self.exposures_us:
            return tuple(sorted(self.exposures_us))
        if self.kind == "snapshot":
            return (_SNAPSHOT_US,)
        return tuple(float(round(self.start_us * self.ratio**k)) for k in range(self.count))

    def scene_count(self) -> float:
        """How many scenes to take; infinite for a run that goes on until it is stopped."""
        return self.scenes or (math.inf if self.on_key or self.interval_s else 1)

    def bytes_for(self, frames: int) -> int:
        """Disk space for this many frames, with a FAT cluster or so for the YAML of each."""
        return frames * (self.region[2] * self.region[3] * (1 if self.bits == 8 else 2) + (1 << 17))

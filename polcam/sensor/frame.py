"""One exposure as the camera gave it, and what is known about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta, Struct

from polcam.options import Flip, PixelFormat, Sensor
from polcam.sensor.layout import Array
from polcam.sensor.packing import WHITE_12_BIT

Code = Annotated[float, Meta(ge=0, le=1e12)]
Side = Annotated[int, Meta(ge=2)]
Distance = Annotated[int, Meta(ge=0)]
Microseconds = Annotated[float, Meta(ge=1e-3, le=1e10)]


class Record(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Part of a YAML file. A misspelt key is refused rather than ignored."""


class Metadata(Record, frozen=True, kw_only=True):
    """What `<frame's file name>.yaml` holds."""

    version: Literal[1]
    pixel_format: PixelFormat | None = None
    size: tuple[Side, Side] | None = None  # (width, height)
    offset: tuple[Distance, Distance] | None = None  # (x, y), after any flip
    flip: Flip | None = None
    sensor: Sensor | None = None
    colours: Literal["RGGB", "BGGR"] = "RGGB"  # of the sensor's first four units
    black: Code | None = None  # in the file's own codes
    white: Code | None = None
    exposure_us: Microseconds | None = None  # as the camera reported it
    requested_us: Microseconds | None = None
    exposure_from: Literal["frame", "setting"] | None = None  # chunk data, or the node read back
    gain_db: Annotated[float, Meta(ge=-20, le=100)] | None = None
    frame_id: int | None = None
    time: str | None = None  # ISO 8601, by the computer's clock
    camera_time_ns: int | None = None
    temperature_c: float | None = None
    camera: str | None = None
    serial: str | None = None
    firmware: str | None = None
    simulated: bool = False
    sha256: str | None = None  # of the frame's file


class Labels(Record, frozen=True, kw_only=True):
    """What only the photographer knows about a scene."""

    lens: str | None = None
    f_number: Annotated[float, Meta(gt=0, le=1000)] | None = None
    filter: str | None = None
    place: str | None = None
    notes: str | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Frame:
    """A mosaic of whole units, the right way round: flips and odd offsets are already undone."""

    name: str
    codes: Array  # (rows, columns), as stored
    black: float  # the code of no light
    white: float  # the code that counts 1
    phase: tuple[int, int]  # (row, column) of the first unit in the mosaic's period
    origin: tuple[int, int] | None  # (row, column) of the first photosite on the sensor, if known
    metadata: Metadata  # with the user's options laid over it
    assumptions: tuple[str, ...] = ()  # what reading it took for granted or corrected
    labels: Labels = field(default_factory=Labels)

    @property
    def step(self) -> float:
        """From one level that the converter gives to the next, as a share of white."""
        return 1 / min(self.white, WHITE_12_BIT) if self.codes.dtype.kind == "u" else 0.0

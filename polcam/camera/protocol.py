"""What capture needs of a camera."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from polcam.camera.plans import Plan
from polcam.sensor.frame import Metadata
from polcam.sensor.layout import Array


def now() -> str:
    """The local time with its offset, in ISO 8601."""
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Found:
    """A camera that a back end can see."""

    backend: str
    model: str
    serial: str
    problem: str = ""  # why it cannot be used, with the remedy


@dataclass(frozen=True)
class Setup:
    """A configured camera, as it reads back."""

    metadata: Metadata  # what all its frames share
    shortest_us: float
    longest_us: float
    settings: dict[str, str] = field(default_factory=dict)  # by the camera's own names
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shot:
    """A complete frame that the caller owns."""

    index: int  # of the requested exposure that it was meant for
    codes: Array  # (rows, columns), uint8 or uint16
    set_us: float  # what the camera made of that request
    reported_us: float | None  # what the frame says of itself, if the camera can tell
    frame_id: int
    camera_time_ns: int
    time: str = field(default_factory=now)


@dataclass(frozen=True)
class Miss:
    """A frame that did not arrive whole."""

    cause: str


class Camera(Protocol):
    """Call `configure` once, `shoot` any number of times, and always `close`.

    A camera that is gone raises `PolcamError`; a frame that is lost is only a `Miss`.
    """

    def configure(self, plan: Plan) -> Setup:
        """Set all that bends a frame, and read it back."""

    def shoot(self, exposures_us: Sequence[float]) -> Generator[Shot | Miss, None, None]:
        """Try each exposure once, in order. May skip frames or end early; close it to stop."""

    def temperature_c(self) -> float | None: ...

    def close(self) -> None:
        """Put the settings back and let the camera go. Never raises."""

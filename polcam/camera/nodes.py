"""A GenICam camera as a driver shows it, and changes to its nodes that can be undone."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from polcam.camera.protocol import Miss
from polcam.errors import PolcamError

Value = bool | int | float | str  # an enumeration's value is its entry's name


@dataclass(frozen=True)
class Buffer:
    """A copy of a complete frame, with its chunk data if that was asked for."""

    data: bytes
    frame_id: int
    time_ns: int
    exposure_us: float | None = None
    sequencer_set: int | None = None


class Link(Protocol):
    """All that differs between drivers. A driver's errors are raised as `PolcamError`."""

    sequencer_known: bool  # whether a sequencer, if there is one, is programmed FLIR's way
    serial: str

    def readable(self, name: str) -> bool: ...
    def writable(self, name: str) -> bool: ...
    def get(self, name: str) -> Value: ...
    def set(self, name: str, value: Value) -> None: ...
    def execute(self, name: str) -> None: ...
    def limits(self, name: str) -> tuple[float, float]: ...
    def entries(self, name: str) -> list[str]: ...
    def start(self, buffers: int) -> None: ...
    def stop(self) -> None: ...
    def close(self) -> None: ...

    def fetch(self, timeout_s: float, chunks: bool, sequenced: bool) -> Buffer | Miss | None:
        """The oldest frame; a `Miss` if it is incomplete, None if none came in time."""


class Settings:
    """Changes to a camera's nodes, each read back and all undone in reverse.

    Reverse order gets past the same locks that the forward order did, and selectors are changes
    like any other, so each value returns under the selector that it was read under.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self.read_back: dict[str, str] = {}
        self._undo: list[tuple[str, Value]] = []

    def put(self, name: str, value: Value, tolerance: float = 0.0, label: str = "") -> None:
        """Set a node, unless this camera lacks it. One that refuses the value is an error."""
        if not self.link.readable(name):
            return
        found = self.link.get(name)
        # Some nodes refuse a write even of the value that they have.
        if found != value and self.link.writable(name):
            self._undo.append((name, found))
            self.link.set(name, value)
            found = self.link.get(name)
        close = isinstance(found, float) and math.isclose(found, float(value), abs_tol=tolerance)
        if found != value and not close:
            remedy = "Close other programs that use it, or unplug it and plug it in again"
            raise PolcamError(
                "camera", f"its {label or name} stays at {found} and must be {value}", remedy
            )
        self.read_back[label or name] = str(found)

    def choose(self, name: str, entry: str) -> bool:
        """Set an enumeration if it has this entry, and say whether it had."""
        offered = self.link.readable(name) and entry in self.link.entries(name)
        if offered:
            self.put(name, entry)
        return offered

    def remember(self, *names: str) -> None:
        """Have nodes restored that will be written directly."""
        self._undo += [(name, self.link.get(name)) for name in names if self.link.readable(name)]

    def restore(self) -> None:
        while self._undo:
            name, value = self._undo.pop()
            # One node's refusal must not strand the rest.
            with suppress(PolcamError):
                if self.link.get(name) != value:
                    self.link.set(name, value)

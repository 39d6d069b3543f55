"""What `scene.yaml` and `session.yaml` hold."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, field

from polcam.options import SceneKind
from polcam.sensor.frame import Labels, Record

FileName = Annotated[str, Meta(pattern=r"^[^/\\:]+$")]


class Verdict(Record, frozen=True, kw_only=True):
    """How well a scene was caught."""

    stops: float  # from the shortest exposure to the longest
    clipped_percent: float  # of photosites, even in the shortest frame
    dark_percent: float  # of the picture, even in the longest
    moved_percent: float  # of the picture, at most, between neighbouring frames
    suspect: tuple[FileName, ...] = ()  # frames whose pixels contradict the one before
    best: FileName  # the longest exposure with little clipped


class Flat(Record, frozen=True, kw_only=True):
    """Marks a snapshot of even light."""

    polarizer_deg: float | None = None  # unpolarized if None


class Scene(Record, frozen=True, kw_only=True):
    version: Literal[1]
    status: Literal["unfinished", "complete"]
    kind: SceneKind
    time: str  # ISO 8601
    flat: Flat | None = None
    rejected: bool = False
    reason: str | None = None  # for rejecting it
    labels: Labels = field(default_factory=Labels)
    frames: tuple[FileName, ...] = ()  # from the shortest exposure; listed once all are on disk
    verdict: Verdict | None = None
    warnings: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)  # as the camera read them back


class Session(Record, frozen=True, kw_only=True):
    version: Literal[1]
    profile: str | None = None  # the default for --calib: a name, or a path from the session

"""The choices a user can make, frozen so that a job can be pickled and fingerprinted."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from polcam.errors import PolcamError

PixelFormat = Literal["8", "12p", "12Packed", "16"]
Flip = Literal["none", "x", "y", "xy"]
Method = Literal["dsshdr-mosaic", "none"]
Extra = Literal["dolp", "aolp", "angles"]
Backend = Literal["auto", "spinnaker", "aravis", "mock"]
SceneKind = Literal["bracket", "snapshot", "dark"]
View = Literal["picture", "exposure", "dolp", "aolp", "clipping"]


def check_choice(option: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among those of a `Literal`."""
    if value not in get_args(choices):
        raise PolcamError(option, f"{value!r} is unknown", f"Use {', '.join(get_args(choices))}")


def check_range(option: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        allowed = f"from {low:,.10g} to {high:,.10g}" if high < math.inf else f"of at least {low:g}"
        raise PolcamError(option, f"{value:,.10g} is out of range", f"Give a value {allowed}")


@dataclass(frozen=True, kw_only=True)
class FrameOptions:
    """How a frame was saved. What is given here overrides the frame's metadata."""

    pixel_format: PixelFormat | None = None  # of a .raw file
    size: tuple[int, int] | None = None  # (width, height) of a .raw file
    offset: tuple[int, int] | None = None  # (x, y) of a crop in the full frame, after any flip
    flip: Flip | None = None  # the mirroring that the frame has been through
    black: float | None = None  # in the file's own codes
    white: float | None = None  # likewise
    frame: int | None = None  # of a captured scene, counted from 0; its best exposed if None

    def __post_init__(self) -> None:
        if self.pixel_format is not None:
            check_choice("--format", self.pixel_format, PixelFormat)
        if self.flip is not None:
            check_choice("--flip", self.flip, Flip)
        for side in self.size or ():
            check_range("--size", side, 2)
        for distance in self.offset or ():
            check_range("--offset", distance, 0)
        check_range("--frame", self.frame, 0)
        check_range("--black", self.black, 0)
        check_range("--white", self.white, 0)


@dataclass(frozen=True, kw_only=True)
class Options(FrameOptions):
    """How to turn frames into an HDR Stokes image, and what its EXR holds."""

    method: Method = "dsshdr-mosaic"
    weights: Path | None = None  # from `polcam train`; the shipped ones if None
    device: str = "cpu"  # or cuda, cuda:1, mps, auto; a GPU takes seconds to start

    exposure_s: float | None = None  # scale the values to this exposure
    white_balance: tuple[float, float, float] | None = None  # gains for R, G, B
    extras: tuple[Extra, ...] = ()  # further channels
    float32: bool = False  # even where half floats would do

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("--method", self.method, Method)

        for extra in self.extras:
            check_choice("--with", extra, Extra)
        check_range("--exposure (seconds)", self.exposure_s, 1e-9, 1e4)
        for gain in self.white_balance or ():
            check_range("--white-balance", gain, 0.01, 100)


DEFAULTS = Options()

"""The choices a user can make, frozen so that a job can be pickled and fingerprinted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from polcam.errors import PolcamError

PixelFormat = Literal["8", "12p", "12Packed", "16"]
Flip = Literal["none", "x", "y", "xy"]
Learned = Literal["dsshdr-mosaic", "dsshdr", "dsmhdr", "hdrcnn"]
Method = Literal[Learned, "phdr", "none"]
Trainable = Literal[Learned, "demosaic"]
Fusion = Literal["radiance", "mertens"]
Extra = Literal["dolp", "aolp", "angles"]
Backend = Literal["auto", "spinnaker", "aravis", "mock"]
SceneKind = Literal["bracket", "snapshot", "dark"]
Sensor = Literal["colour", "mono"]  # the IMX250MYR and the IMX250MZR
Color = Literal["camera", "srgb"]
Resolution = Literal["half", "full"]
Demosaic = Literal["learned", "bilinear", "menon"]
View = Literal[
    "picture",
    "durand",
    "reinhard",
    "exposure",
    "strip",
    "stops",
    "dolp",
    "aolp",
    "clipping",
    "polarizer",
    "glare-free",
    "sheet",
]
LEARNED = get_args(Learned)
MOST_ORDER = 10  # of a response's polynomial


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
    sensor: Sensor | None = None  # colour, unless the metadata says
    frame: int | None = None  # of a captured scene, counted from 0; its best exposed if None

    def __post_init__(self) -> None:
        if self.pixel_format is not None:
            check_choice("--format", self.pixel_format, PixelFormat)
        if self.flip is not None:
            check_choice("--flip", self.flip, Flip)
        if self.sensor is not None:
            check_choice("--sensor", self.sensor, Sensor)
        for side in self.size or ():
            check_range("--size", side, 2)
        for distance in self.offset or ():
            check_range("--offset", distance, 0)
        check_range("--frame", self.frame, 0)
        check_range("--black", self.black, 0)
        check_range("--white", self.white, 0)


@dataclass(frozen=True, kw_only=True)
class BracketOptions(FrameOptions):
    """How to take a bracket."""

    exposures_s: tuple[float, ...] = ()  # one for each frame, in the order of their names
    partial: bool = False  # go on without damaged frames, or with an unfinished scene

    def __post_init__(self) -> None:
        super().__post_init__()
        for seconds in self.exposures_s:
            check_range("--exposures (seconds)", seconds, 1e-9, 1e4)


@dataclass(frozen=True, kw_only=True)
class Options(BracketOptions):
    """How to turn frames into an HDR Stokes image, and what its EXR holds."""

    calib: str | Path | None = None  # a profile's file or name; the session's default if None
    trust_exposures: bool = False  # merge by the labels even where the pixels contradict them
    fusion: Fusion = "radiance"  # how merge joins a bracket
    method: Method = "dsshdr-mosaic"
    weights: Path | None = None  # from `polcam train`; the shipped ones if None
    save_bracket: Path | None = None  # a folder for the frames that dsmhdr predicts
    resolution: Resolution = "half"  # one pixel a unit, or one a photosite
    demosaic: Demosaic | None = None  # learned for a single frame at full; else bilinear
    demosaic_weights: Path | None = None
    device: str = "cpu"  # or cuda, cuda:1, mps, auto; a GPU takes seconds to start

    exposure_s: float | None = None  # scale the values to this exposure
    white_balance: tuple[float, float, float] | Literal["profile"] | None = None  # R, G, B gains
    color: Color = "camera"  # srgb needs a profile with a colour matrix
    extras: tuple[Extra, ...] = ()  # further channels
    preview: bool = False  # a picture beside each EXR
    float32: bool = False  # even where half floats would do

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("--method", self.method, Method)
        if self.save_bracket and self.method != "dsmhdr":
            raise PolcamError("--save-bracket", "only dsmhdr predicts one", "Add --method dsmhdr")
        if self.weights and self.method not in LEARNED:
            raise PolcamError("--weights", f"the method {self.method} has none", "Leave them out")
        check_choice("--color", self.color, Color)
        if self.color == "srgb" and self.white_balance not in (None, "profile"):
            raise PolcamError("--color srgb", "it has the profile's white balance", "Give no gains")
        check_choice("--resolution", self.resolution, Resolution)
        if self.demosaic is not None:
            check_choice("--demosaic", self.demosaic, Demosaic)
        check_choice("--fusion", self.fusion, Fusion)
        for extra in self.extras:
            check_choice("--with", extra, Extra)
        check_range("--exposure (seconds)", self.exposure_s, 1e-9, 1e4)
        if isinstance(self.white_balance, str):
            check_choice("--white-balance", self.white_balance, Literal["profile"])
        else:
            for gain in self.white_balance or ():
                check_range("--white-balance", gain, 0.01, 100)


@dataclass(frozen=True, kw_only=True)
class CalibrationOptions(BracketOptions):
    """How to fit a profile, and what there is besides brackets."""

    order: int | None = None  # of the response's polynomial; the least that fits if None
    refine_ratios: bool = False  # let the pixels correct the ratios of the exposures
    darks: Sequence[str | Path] = ()  # frames, folders or scenes, taken with the lens capped
    flat: str | Path | None = None  # a frame or scene of even, unpolarized light
    polarized: Sequence[str | Path] = ()  # flats through a polarizer
    angles_deg: tuple[float, ...] = ()  # of each of those, unless their names or tags say
    grey: tuple[int, int, int, int] | None = None  # x, y, width, height in the first bracket
    chart: str | Path | None = None  # a frame or a bracket of a ColorChecker
    corners: tuple[float, ...] = ()  # x, y of its dark skin, bluish green, black and white corners

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("--order", self.order, 1, MOST_ORDER)
        for angle in self.angles_deg:
            check_range("--angles", angle, -360, 360)
        for number in self.grey or ():
            check_range("--grey", number, 0)
        for place in self.corners:
            check_range("--corners", place, 0, 1e6)
        if len(self.corners) != 8 * bool(self.chart):
            raise PolcamError(
                "--chart, --corners", "each needs the other", "Give a shot and four X,Y"
            )
        if self.angles_deg and not self.polarized:
            raise PolcamError("--angles", "they are those of flats", "Add --polarized")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    calib: str | Path | None = None  # each session's default if None
    clipped_percent: float = 15.0  # which frame of a bracket is its snapshot
    angles: bool = False
    crops: bool = False
    test_percent: float = 15.0  # of the scenes, as nearly as their places allow
    validation_percent: float = 10.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("--clipped", self.clipped_percent, 0.1, 90)
        check_range("--test", self.test_percent, 0, 90)
        check_range("--validation", self.validation_percent, 0, 90 - self.test_percent)


@dataclass(frozen=True, kw_only=True)
class VideoOptions:
    fps: float = 24.0
    hdr10: bool = False  # in place of a tone-mapped picture
    stops: float = 0.0  # brighter
    adapt_s: float = 2.0  # of video: the time constant with which exposure follows the scene
    steady: bool = True  # draw each frame's predicted light towards the last one's
    exr: bool = True  # write each frame's EXR too
    exr_folder: str | Path | None = None  # NAME-exr, beside the video, if None

    def __post_init__(self) -> None:
        check_range("--fps", self.fps, 0.1, 240)
        check_range("--stops", self.stops, -40, 40)
        check_range("--adapt (seconds)", self.adapt_s, 0)


DEFAULTS = Options()

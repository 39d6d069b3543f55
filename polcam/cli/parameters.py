"""Options that several commands share, and their way into an `Options`."""

from __future__ import annotations

import dataclasses
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from polcam import options

Command = TypeVar("Command", bound=Callable[..., None])


def _parser(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """Typer drops a ValueError's message, which is what names the cause."""

    def parser(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from error

    return parser


def numbers(kind: type, example: str) -> Callable[[str], Any]:
    """A parser for as many numbers as `example` has."""
    separators = r"[\sxX\u00d7,;]+"

    def parse(text: str) -> tuple[Any, ...]:
        parts = re.split(separators, text.strip())
        if len(parts) != len(re.split(separators, example)):
            raise ValueError(f"{text!r} is not like {example}")
        return tuple(map(kind, parts))

    return _parser(parse)


@_parser
def duration(text: str) -> float:
    from polcam.files.durations import parse_duration

    return parse_duration(text)


@_parser
def durations(text: str) -> tuple[float, ...]:
    # A comma between digits is a decimal comma: a list's commas follow a unit.
    return tuple(duration(part) for part in re.split(r"(?<=[a-zA-Z])[\s,;]+", text.strip(" ,;")))


@_parser
def chances(text: str) -> dict[str, float]:
    pairs = (part.partition("=") for part in text.lower().split(","))
    return {name.strip(): float(chance or 0.1) for name, _, chance in pairs}


@_parser
def f_number(text: str) -> float:
    return float(text.lower().lstrip("f/").replace(",", "."))


def _gains(text: str) -> Any:
    return "profile" if text.strip().lower() == "profile" else numbers(float, "1.8,1,1.5")(text)


@_parser
def degrees(text: str) -> tuple[float, ...]:
    parts = re.split(r"[\s,;]+", re.sub(r"°|deg", " ", text.lower()).strip(" ,;"))
    return tuple(map(float, parts))


def option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **settings)


def _frame(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="How frames were saved", **settings)


Format = Annotated[
    options.PixelFormat | None,
    _frame(
        "--format", case_sensitive=False, help="Pixel format of a .raw, if its size cannot tell."
    ),
]
Size = Annotated[
    Any, _frame(parser=numbers(int, "1024x768"), metavar="WxH", help="Size of a cropped .raw.")
]
Offset = Annotated[
    Any,
    _frame(
        parser=numbers(int, "100,202"), metavar="X,Y", help="Where a crop starts, after any flip."
    ),
]
Flip = Annotated[options.Flip | None, _frame(case_sensitive=False, help="Mirroring to undo.")]
Black = Annotated[float | None, _frame(help="Black level, in the file's own codes.")]
Sensor = Annotated[
    options.Sensor | None, _frame(case_sensitive=False, help="colour, unless the metadata says.")
]
White = Annotated[float | None, _frame(help="White level, in the file's own codes.")]

Method = Annotated[
    options.Method, typer.Option(case_sensitive=False, help="How to recover clipped light.")
]
Resolution = Annotated[
    options.Resolution, typer.Option(case_sensitive=False, help="One pixel a unit, or a photosite.")
]
Demosaic = Annotated[
    options.Demosaic | None,
    typer.Option(
        case_sensitive=False, help="By default learned for one frame at full, else bilinear."
    ),
]
DemosaicWeights = Annotated[Path | None, typer.Option(help="For the learned demosaicker.")]
Color = Annotated[
    options.Color,
    typer.Option(
        "--color", "--colour", case_sensitive=False, help="srgb needs a profile with a chart."
    ),
]
Preview = Annotated[bool, typer.Option("--preview", help="Write a picture beside each EXR.")]
Weights = Annotated[Path | None, typer.Option(help="Weights from `polcam train`.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Exposure = Annotated[
    float | None,
    typer.Option(
        "--exposure", parser=duration, metavar="TIME", help="Scale to this exposure, such as 1ms."
    ),
]
WhiteBalance = Annotated[
    Any, typer.Option(parser=_gains, metavar="R,G,B", help="Gains to apply, or the word profile.")
]
Calib = Annotated[
    str | None,
    typer.Option(
        metavar="PROFILE",
        help="A file from `polcam calibrate`, or linear, srgb, ting2021 or none. "
        "By default, the session's.",
    ),
]
Exposures = Annotated[
    Any,
    typer.Option(
        "--exposures",
        parser=durations,
        metavar="LIST",
        help="Such as 50us,200us,1ms, in the order of the frames' names.",
    ),
]
Partial = Annotated[
    bool, typer.Option("--partial", help="Use the good frames of a damaged or unfinished scene.")
]
Frame = Annotated[
    int | None, typer.Option(help="Which frame of a captured scene, from 0 for the shortest.")
]
Extras = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="LIST", help="More channels: any of dolp,aolp,angles."),
]
Float32 = Annotated[
    bool, typer.Option("--float32", help="Write 32-bit floats even where half would do.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Redo = Annotated[bool, option("Batches", "Make results again that are up to date.", "--redo")]
Cluster = Annotated[
    str | None, option("Batches", "Run on this Dask scheduler's workers.", metavar="ADDRESS")
]


def reading(
    pixel_format: Format = None,
    size: Size = None,
    offset: Offset = None,
    flip: Flip = None,
    black: Black = None,
    white: White = None,
    sensor: Sensor = None,
) -> None:
    """The options of every command that reads frames."""


def writing(
    resolution: Resolution = "half",
    demosaic: Demosaic = None,
    demosaic_weights: DemosaicWeights = None,
    exposure_s: Exposure = None,
    white_balance: WhiteBalance = None,
    color: Color = "camera",
    extras: Extras = None,
    float32: Float32 = False,
    preview: Preview = False,
) -> None:
    """The options of every command that writes EXRs."""


def sharing(*groups: Callable[..., None]) -> Callable[[Command], Command]:
    """Give a command the parameters of these functions too. They arrive in its `**shared`."""

    def decorate(command: Command) -> Command:
        functions: list[Callable[..., None]] = [command, *groups]
        signatures = (inspect.signature(each, eval_str=True) for each in functions)
        merged = [p for s in signatures for p in s.parameters.values() if p.kind != p.VAR_KEYWORD]
        command.__signature__ = inspect.Signature(merged)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in merged}
        return command

    return decorate


def given_for(kind: type, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a command that were given and bear the names of this dataclass's fields."""
    names = {field.name for field in dataclasses.fields(kind)}
    arguments = arguments | arguments.get("shared", {})
    return {name: value for name, value in arguments.items() if name in names and value is not None}


def words(lists: list[str]) -> tuple[str, ...]:
    """The items of an option that may be repeated, or hold several."""
    return tuple(",".join(lists).lower().replace(",", " ").split())


def options_of(arguments: dict[str, Any]) -> options.Options:
    given = given_for(options.Options, arguments)
    given["extras"] = words(given.get("extras", []))
    return options.Options(**given)

"""`polcam video`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import VideoOptions


@p.sharing(p.writing, p.reading)
def video(
    inputs: Annotated[
        list[Path], typer.Argument(help="Frames or EXRs, folders of them, or sessions.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="An .mp4, .mov or .mkv file.")],
    fps: Annotated[float, typer.Option(help="Frames a second.")] = 24.0,
    hdr10: Annotated[bool, typer.Option("--hdr10", help="For HDR screens, in H.265.")] = False,
    stops: Annotated[float, typer.Option(help="Brighten the video.")] = 0.0,
    adapt_s: Annotated[
        float | None,
        typer.Option(
            "--adapt",
            parser=p.duration,
            metavar="TIME",
            help="How slowly the exposure follows the scene; 2s of video by default.",
        ),
    ] = None,
    steady: Annotated[bool, typer.Option(help="Keep recovered light from flickering.")] = True,
    exr: Annotated[bool, typer.Option(help="Write each frame's EXR too.")] = True,
    exr_folder: Annotated[
        Path | None, typer.Option(help="By default NAME-exr, beside the video.")
    ] = None,
    method: p.Method = "dsshdr-mosaic",
    calib: p.Calib = None,
    weights: p.Weights = None,
    device: p.Device = "cpu",
    frame: p.Frame = None,
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Turn a sequence of frames into EXRs and a tone-mapped or HDR10 video.

    Example: polcam video lapse -o lapse.mp4
    """
    options, settings = p.options_of(locals()), VideoOptions(**p.given_for(VideoOptions, locals()))
    run = partial(polcam.video, inputs, output, settings, options)
    console.batch("Filming", run, as_json, output)

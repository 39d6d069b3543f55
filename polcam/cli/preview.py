"""`polcam preview`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import View


@p.sharing(p.reading)
def preview(
    inputs: Annotated[
        list[Path], typer.Argument(help="EXRs from any tool, frames, sessions or folder trees.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A PNG or JPEG; for several inputs, a folder.")
    ],
    view: Annotated[View, typer.Option(case_sensitive=False, help="What to show.")] = "picture",
    stops: Annotated[float, typer.Option(help="Brighten the views of light.")] = 0.0,
    angle: Annotated[float, typer.Option(help="Of the polarizer view, in degrees.")] = 0.0,
    method: p.Method = "dsshdr-mosaic",
    calib: p.Calib = None,
    resolution: p.Resolution = "half",
    demosaic: p.Demosaic = None,
    white_balance: p.WhiteBalance = None,
    weights: p.Weights = None,
    device: p.Device = "cpu",
    redo: p.Redo = False,
    cluster: p.Cluster = None,
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Draw a picture, DoLP, AoLP, a virtual polarizer, or a sheet of every view.

    Example: polcam preview out.exr -o sheet.png --view sheet
    """
    arguments = inputs, output, view, stops, p.options_of(locals()), angle
    run = partial(polcam.preview_many, *arguments, redo=redo, cluster=cluster)
    console.batch("Drawing", run, as_json)

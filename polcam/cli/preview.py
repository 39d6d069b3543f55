"""`polcam preview`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import View


@p.sharing(p.reading)
def preview(
    file: Annotated[
        Path, typer.Argument(help="An EXR from any tool, or a frame to reconstruct first.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="A PNG or JPEG.")],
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
    **shared: Any,
) -> None:
    """Draw a picture, DoLP, AoLP, a virtual polarizer, or a sheet of every view."""
    polcam.preview(file, output, view, stops, p.options_of(locals()), angle)
    console.result(output)

"""`polcam preview`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import View


def preview(
    file: Annotated[
        Path, typer.Argument(help="An EXR from polcam, or a frame to reconstruct first.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="A PNG or JPEG.")],
    view: Annotated[View, typer.Option(case_sensitive=False, help="What to show.")] = "picture",
    stops: Annotated[float, typer.Option(help="Brighten the picture or exposure view.")] = 0.0,
    method: p.Method = "dsshdr-mosaic",
    calib: p.Calib = None,
    white_balance: p.WhiteBalance = None,
    weights: p.Weights = None,
    device: p.Device = "cpu",
    pixel_format: p.Format = None,
    size: p.Size = None,
    offset: p.Offset = None,
    flip: p.Flip = None,
    black: p.Black = None,
    white: p.White = None,
) -> None:
    """Draw a tone-mapped picture, a plain exposure, DoLP, AoLP or the clipping map."""
    polcam.preview(file, output, view, stops, p.options_of(locals()))
    console.result(output)

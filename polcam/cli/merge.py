"""`polcam merge`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import Fusion


def merge(
    brackets: Annotated[
        list[Path], typer.Argument(help="Scenes, sessions, or folders that each hold a bracket.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An EXR; for several brackets, a folder.")
    ],
    calib: p.Calib = None,
    resolution: p.Resolution = "half",
    demosaic: p.Demosaic = None,
    demosaic_weights: p.DemosaicWeights = None,
    preview: p.Preview = False,
    exposures_s: p.Exposures = None,
    trust_exposures: Annotated[
        bool, typer.Option("--trust-exposures", help="Keep labels that the pixels contradict.")
    ] = False,
    partial: p.Partial = False,
    fusion: Annotated[
        Fusion,
        typer.Option(case_sensitive=False, help="mertens is Ting's (2021) recipe: not radiance."),
    ] = "radiance",
    exposure_s: p.Exposure = None,
    white_balance: p.WhiteBalance = None,
    extras: p.Extras = None,
    float32: p.Float32 = False,
    pixel_format: p.Format = None,
    size: p.Size = None,
    offset: p.Offset = None,
    flip: p.Flip = None,
    black: p.Black = None,
    white: p.White = None,
    sensor: p.Sensor = None,
) -> None:
    """Merge brackets into measured HDR radiance and polarization."""
    options = p.options_of(locals())
    with console.progress_bar("Merging") as progress:
        outcomes = polcam.merge_many(brackets, output, options, progress)
    console.outcomes(outcomes)

"""`polcam reconstruct`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p


def reconstruct(
    inputs: Annotated[
        list[Path], typer.Argument(help="Frames, folders of frames, scenes or sessions.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An EXR; for several frames, a folder.")
    ],
    method: p.Method = "dsshdr-mosaic",
    calib: p.Calib = None,
    resolution: p.Resolution = "half",
    demosaic: p.Demosaic = None,
    demosaic_weights: p.DemosaicWeights = None,
    preview: p.Preview = False,
    weights: p.Weights = None,
    save_bracket: Annotated[
        Path | None, typer.Option(help="A folder for the 17 pictures that dsmhdr predicts.")
    ] = None,
    device: p.Device = "cpu",
    frame: p.Frame = None,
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
    """Recover HDR radiance and polarization from single overexposed frames."""
    options = p.options_of(locals())
    with console.progress_bar("Reconstructing") as progress:
        outcomes = polcam.reconstruct_many(inputs, output, options, progress)
    console.outcomes(outcomes)

"""`polcam reconstruct`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p


@p.sharing(p.writing, p.reading)
def reconstruct(
    inputs: Annotated[list[Path], typer.Argument(help="Frames, scenes, sessions or folder trees.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An EXR; for several frames, a folder.")
    ],
    method: p.Method = "dsshdr-mosaic",
    calib: p.Calib = None,
    weights: p.Weights = None,
    save_bracket: Annotated[
        Path | None, typer.Option(help="A folder for the 17 pictures that dsmhdr predicts.")
    ] = None,
    device: p.Device = "cpu",
    frame: p.Frame = None,
    redo: p.Redo = False,
    cluster: p.Cluster = None,
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Recover HDR radiance and polarization from single overexposed frames.

    Example: polcam reconstruct scene.raw -o out.exr
    """
    options = p.options_of(locals())
    run = partial(polcam.reconstruct_many, inputs, output, options, redo=redo, cluster=cluster)
    console.batch("Reconstructing", run, as_json)

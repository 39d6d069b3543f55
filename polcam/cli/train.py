"""`polcam train`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p


@p.sharing(p.reading)
def train(
    recipe: Annotated[
        Path, typer.Argument(help="A YAML recipe, such as models/dsshdr-mosaic.yaml.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .safetensors file to write.")],
    images: Annotated[
        Path | None,
        typer.Option(help="A folder of .exr or .hdr images. Without it, all scenes are self-made."),
    ] = None,
    captures: Annotated[
        list[Path] | None,
        typer.Option(help="A session, or a folder of brackets or frames. Can be repeated."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="WEIGHTS", help="Fine-tune this file, or the word shipped."),
    ] = None,
    calib: p.Calib = None,
    device: p.Device = "auto",
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Train a network from a recipe. The same command resumes an interrupted run.

    Example: polcam train models/dsshdr-mosaic.yaml --images panoramas -o mine.safetensors
    """
    options = p.options_of(locals())
    with console.progress_bar("Training") as progress:
        scores = polcam.train(
            recipe, output, images, device, progress, captures or (), start_from, options
        )
    if scores:
        console.report({"weights": str(output), "validation": scores}, as_json)

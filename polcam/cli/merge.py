"""`polcam merge`."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import Fusion


@p.sharing(p.writing, p.reading)
def merge(
    brackets: Annotated[
        list[Path], typer.Argument(help="Scenes, brackets' folders, sessions or folder trees.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An EXR; for several brackets, a folder.")
    ],
    calib: p.Calib = None,
    exposures_s: p.Exposures = None,
    trust_exposures: Annotated[
        bool, typer.Option("--trust-exposures", help="Keep labels that the pixels contradict.")
    ] = False,
    partial: p.Partial = False,
    fusion: Annotated[
        Fusion,
        typer.Option(case_sensitive=False, help="mertens is Ting's (2021) recipe: not radiance."),
    ] = "radiance",
    redo: p.Redo = False,
    cluster: p.Cluster = None,
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Merge brackets into measured HDR radiance and polarization.

    Example: polcam merge harbour/scene_0001 -o truth.exr
    """
    options = p.options_of(locals())
    run = functools.partial(
        polcam.merge_many, brackets, output, options, redo=redo, cluster=cluster
    )
    console.batch("Merging", run, as_json)

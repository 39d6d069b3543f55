"""`polcam merge`."""

from __future__ import annotations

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
        list[Path], typer.Argument(help="Scenes, sessions, or folders that each hold a bracket.")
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
    **shared: Any,
) -> None:
    """Merge brackets into measured HDR radiance and polarization."""
    options = p.options_of(locals())
    with console.progress_bar("Merging") as progress:
        outcomes = polcam.merge_many(brackets, output, options, progress)
    console.outcomes(outcomes)

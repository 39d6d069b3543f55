"""`polcam export`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import ExportOptions


def export(
    sessions: Annotated[list[Path], typer.Argument(help="Folders that `polcam capture` wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The data set's folder.")],
    calib: p.Calib = None,
    clipped_percent: Annotated[
        float, typer.Option("--clipped", help="The percentage of a snapshot to have clipped.")
    ] = 15.0,
    angles: Annotated[bool, typer.Option("--angles", help="Add the four angle images.")] = False,
    crops: Annotated[bool, typer.Option("--crops", help="Add the thesis's 512x512 crops.")] = False,
    test_percent: Annotated[float, typer.Option("--test", help="Percent of the scenes.")] = 15.0,
    validation_percent: Annotated[
        float, typer.Option("--validation", help="Percent of the scenes.")
    ] = 10.0,
    seed: Annotated[int, typer.Option(help="Of the split.")] = 0,
) -> None:
    """Turn sessions into a data set. The same command resumes or updates it.

    Example: polcam export monday tuesday -o dataset
    """
    options = ExportOptions(**p.given_for(ExportOptions, locals()))
    with console.progress_bar("Exporting") as progress:
        done = polcam.export(sessions, output, options, progress)
    for name, why in done.left_out.items():
        console.warn(f"Left out {name}: {why}.")
    for error in done.errors:
        console.complain(error)
    counts = Counter(done.splits.values())
    if test_percent and not counts["test"]:
        console.warn("All scenes share a place, so there is no test split. Capture with --place.")
    console.result(f"{output}: " + ", ".join(f"{count} {split}" for split, count in counts.items()))
    if done.errors:
        raise typer.Exit(1)

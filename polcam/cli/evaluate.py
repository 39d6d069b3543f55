"""`polcam evaluate` and `polcam analyze`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p

# Each is a table of its own, so that it fits a terminal.
_GROUPS = (
    ("pu21_psnr", "gain_db", "pu21_ssim"),
    ("stops", "dolp", "aolp_deg"),
    ("mse", "psnr", "ssim"),
    ("fsim", "jod"),
)


@p.sharing(p.reading)
def evaluate(
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Brackets, sessions, HDR images, EdPolCommunity, or folders of them."),
    ],
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="An .html, .csv or .json report. Can be repeated."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", metavar="LIST", help="Beside none; all by default."),
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--weights", help="Also score these. Can be repeated.")
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(help="An HDR image or a folder. The inputs are then any tools' results."),
    ] = None,
    clipped: Annotated[
        float, typer.Option(help="The percentage of a frame to have clipped.")
    ] = 15.0,
    frame: p.Frame = None,
    calib: p.Calib = None,
    device: p.Device = "cpu",
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Compare the methods, your own weights or other tools against a truth.

    Example: polcam evaluate harbour -o report.html
    """
    options = p.options_of(locals())
    from polcam.evaluation.metrics import METRICS
    from polcam.evaluation.report import as_values

    chosen: Any = methods and p.words(methods)
    with console.progress_bar("Evaluating") as progress:
        found = polcam.evaluate(
            inputs, outputs or (), chosen, files or (), truth, clipped, options, progress
        )
    if as_json:
        console.report(as_values(found), as_json)
    for group in () if as_json else _GROUPS:
        if keys := [key for key in group if key in found.metrics()]:
            rows = [
                [s.method + " *" * (s.trained_on > 0), *map(s.cell, keys)] for s in found.summary()
            ]
            console.table(["Method", *(METRICS[key].title for key in keys)], rows)
    console.note(f"Means over {found.summary()[0].scenes} scene(s), with 95% intervals.")
    if seen := list(dict.fromkeys(row.scene for row in found.rows if row.trained_on)):
        console.warn(
            f"* was trained on {', '.join(seen[:5])}"
            + f" and {len(seen) - 5} more" * (len(seen) > 5)
        )
    for note in found.notes:
        console.warn(note)
    for error in found.errors:
        console.complain(error)
    if found.errors:
        raise typer.Exit(1)


@p.sharing(p.reading)
def analyze(
    inputs: Annotated[
        list[Path], typer.Argument(help="Frames, brackets, sessions or Stokes EXRs.")
    ],
    plot: Annotated[Path | None, typer.Option(help="Draw the distributions to this PNG.")] = None,
    frame: p.Frame = None,
    calib: p.Calib = None,
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Give the distribution of DoLP, the range that the polarizers add, and how units clip.

    Example: polcam analyze harbour --plot harbour.png
    """
    options = p.options_of(locals())
    with console.progress_bar("Analyzing") as progress:
        figures = polcam.analyze(inputs, plot, options, progress)
    console.report(figures, as_json)

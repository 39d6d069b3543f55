"""`polcam info`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p


@p.sharing(p.reading)
def info(
    path: Annotated[
        Path, typer.Argument(help="A frame, bracket, session, profile, EXR or weights file.")
    ],
    as_json: p.Json = False,
    **shared: Any,
) -> None:
    """Say what a file or a capture holds, and check that it is intact.

    Example: polcam info harbour
    """
    report = polcam.info(path, p.options_of(locals()))
    if report["kind"] == "session" and not as_json:
        for scene in report["scenes"]:
            console.result(f"{scene['name']}: {scene['summary']}")
    else:
        console.report(report, as_json)
    for problem in report.get("problems", ()):
        console.warn(problem)
    if report.get("problems"):
        raise typer.Exit(1)

"""`polcam demo`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to put the files.")] = Path("polcam-demo"),
) -> None:
    """Capture, calibrate, merge, reconstruct and evaluate on the mock camera. Needs no input.

    Example: polcam demo
    """
    done = polcam.demo(folder, console.result)
    console.note(
        f"Where the frame clipped, it is {done.stops_clipped:.2f} stops from the merge, and "
        f"{done.stops_reconstructed:.2f} once reconstructed."
    )
    console.note(f"Look at {done.picture}, and open {done.report} in a browser.")

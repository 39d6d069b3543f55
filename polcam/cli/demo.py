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
    """Reconstruct a simulated overexposed frame. Needs no input and no camera."""
    done = polcam.demo(folder)
    console.result(f"Simulated an overexposed frame: {done.frame}")
    console.result(f"Ran: polcam reconstruct {done.frame} -o {done.exr}")
    console.result(
        f"Error where the frame clipped: {done.stops_clipped:.2f} stops before, "
        f"{done.stops_reconstructed:.2f} after"
    )
    console.result(f"Look at {done.picture}")

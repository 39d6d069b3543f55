"""`polcam info`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p


def info(
    path: Annotated[Path, typer.Argument(help="A frame, an EXR or a weights file.")],
    as_json: p.Json = False,
    pixel_format: p.Format = None,
    size: p.Size = None,
    offset: p.Offset = None,
    flip: p.Flip = None,
    black: p.Black = None,
    white: p.White = None,
) -> None:
    """Say what a file holds, and check that it is intact."""
    console.report(polcam.info(path, p.options_of(locals())), as_json)

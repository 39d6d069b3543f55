"""The `polcam` command. Its modules only parse, call and print, and import nothing heavy."""

from __future__ import annotations

import gc
import sys
from typing import Annotated

import typer

from polcam.cli import (
    calibrate,
    capture,
    demo,
    evaluate,
    export,
    info,
    merge,
    preview,
    reconstruct,
    train,
    video,
)
from polcam.cli.console import complain, result
from polcam.cli.process import tune
from polcam.errors import PolcamError
from polcam.version import VERSION

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    capture.capture,
    capture.cameras,
    capture.reject,
    calibrate.calibrate,
    reconstruct.reconstruct,
    merge.merge,
    preview.preview,
    video.video,
    info.info,
    evaluate.analyze,
    evaluate.evaluate,
    train.train,
    export.export,
    demo.demo,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        result(f"polcam {VERSION}")
        raise typer.Exit


@app.callback()
def _polcam(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """HDR radiance and polarization from the Sony IMX250MYR colour polarization camera.

    Example: polcam demo
    """


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="polcam")
    except PolcamError as error:
        complain(error)
        sys.exit(1)


def run() -> None:
    """The program's entry."""
    tune()
    try:
        main()
    finally:
        gc.freeze()  # which spares the exit a last collection

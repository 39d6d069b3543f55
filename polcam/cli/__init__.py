"""The `polcam` command. Its modules only parse, call and print, and import nothing heavy."""

from __future__ import annotations

import gc
import os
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
from polcam.errors import PolcamError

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
        from importlib.metadata import version

        result(f"polcam {version('polcam')}")
        raise typer.Exit


@app.callback()
def _polcam(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """HDR radiance and polarization from the Sony IMX250MYR colour polarization camera."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="polcam")
    except PolcamError as error:
        complain(error)
        sys.exit(1)


def run() -> None:
    """The program's entry, which may tune the process as a library call may not."""
    # BLAS has only small matrices here, and its idle threads spin on cores that have work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and arrays are freed without the collector.
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()

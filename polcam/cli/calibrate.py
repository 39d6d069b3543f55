"""`polcam calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

import polcam
from polcam.cli import console
from polcam.cli import parameters as p
from polcam.options import CalibrationOptions

_MORE, _FIT = "Darks, flats and colour", "The response"


@p.sharing(p.reading)
def calibrate(
    output: Annotated[Path, typer.Option("--output", "-o", help="The profile, a YAML file.")],
    brackets: Annotated[
        list[Path] | None, typer.Argument(help="Scenes, sessions, or folders that hold a bracket.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the curve, residuals and noise to this PNG.")
    ] = None,
    as_json: p.Json = False,
    exposures_s: p.Exposures = None,
    partial: p.Partial = False,
    order: Annotated[
        int | None, p.option(_FIT, "Of the polynomial; by default the least that fits.")
    ] = None,
    refine_ratios: Annotated[
        bool, p.option(_FIT, "Re-estimate the exposure ratios as well.", "--refine-ratios")
    ] = False,
    darks: Annotated[
        list[Path] | None, p.option(_MORE, "A frame, folder or scene taken with the lens capped.")
    ] = None,
    flat: Annotated[
        Path | None, p.option(_MORE, "A frame or scene of even, unpolarized light.")
    ] = None,
    polarized: Annotated[
        list[Path] | None,
        p.option(_MORE, "Flats through a polarizer: frames, folders, scenes or a session."),
    ] = None,
    angles_deg: Annotated[
        Any,
        p.option(
            _MORE,
            "Of those flats, in degrees, unless named like flat_30deg.",
            "--angles",
            parser=p.degrees,
            metavar="LIST",
        ),
    ] = None,
    grey: Annotated[
        Any,
        p.option(
            _MORE,
            "A grey region of the first bracket, for white balance.",
            "--grey",
            "--gray",
            parser=p.numbers(int, "800,600,200,200"),
            metavar="X,Y,W,H",
        ),
    ] = None,
    chart: Annotated[Path | None, p.option(_MORE, "A frame or bracket of a ColorChecker.")] = None,
    corners: Annotated[
        Any,
        p.option(
            _MORE,
            "Of its patches: dark skin, bluish green, black, white.",
            parser=p.numbers(float, "100,80 700,80 700,480 100,480"),
            metavar="'X,Y X,Y X,Y X,Y'",
        ),
    ] = None,
    **shared: Any,
) -> None:
    """Measure the camera's response, levels, noise, defects and polarizers.

    Example: polcam calibrate harbour -o camera.yaml
    """
    options = CalibrationOptions(**p.given_for(CalibrationOptions, locals()))
    polcam.calibrate(brackets or (), output, options, plot)
    console.report(polcam.info(output), as_json)

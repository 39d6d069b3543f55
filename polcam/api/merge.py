"""A bracket to measured HDR radiance and polarization."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from polcam.api.results import check_results, write_result, write_results
from polcam.batch import jobs
from polcam.bracket import merge_bracket
from polcam.options import DEFAULTS, Options
from polcam.pipeline import profiles
from polcam.progress import Progress, silent
from polcam.sensor.images import StokesImage


def merge(
    bracket: str | Path, output: str | Path | None = None, options: Options = DEFAULTS
) -> StokesImage:
    """Merge a captured scene, or a folder of frames, and write an EXR if `output` is given.

    What it found wrong with the bracket, and did about it, is in `provenance.warnings`.
    """
    folder = Path(bracket)
    if output is not None:
        check_results([Path(output)], [], options)
    image = merge_bracket(folder, profiles(options)(folder), options)
    if output is not None:
        write_result(Path(output), image, options)
    return image


def merge_many(
    inputs: Iterable[str | Path],
    output: str | Path,
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> list[jobs.Outcome]:
    """Merge brackets, and the brackets of sessions, to `<name>.exr` in the folder `output`.

    A bad bracket does not stop the rest: look at each outcome's `error`.
    """
    planned = jobs.plan([Path(path) for path in inputs], Path(output), ".exr", None)
    profile_for = profiles(options)
    return write_results(
        planned,
        lambda folder: merge_bracket(folder, profile_for(folder), options),
        options,
        progress,
    )

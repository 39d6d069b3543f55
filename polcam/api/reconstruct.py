"""One frame to HDR radiance and polarization."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from polcam.api.results import check_results, write_result, write_results
from polcam.batch import jobs
from polcam.files.frames import FRAME_SUFFIXES, frame_of
from polcam.files.rasters import PICTURE_SUFFIXES
from polcam.options import DEFAULTS, Options
from polcam.pipeline import Pipeline
from polcam.progress import Progress, silent
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array


def reconstruct(
    source: str | Path | Array, output: str | Path | None = None, options: Options = DEFAULTS
) -> StokesImage:
    """Recover the clipped light of a frame, given as a file or as (rows, columns) codes.

    Writes an EXR if `output` is given. Raises `PolcamError` for anything the user can fix.
    """
    path = Path(source) if isinstance(source, str | Path) else None
    if output is not None:
        check_results([Path(output)], [path] if path else [], options)
    pipeline = Pipeline(options)
    image = pipeline.of_file(path) if path else pipeline(frame_of(np.asarray(source), options))
    if output is not None:
        write_result(Path(output), image, options)
    return image


def reconstruct_many(
    inputs: Iterable[str | Path],
    output: str | Path,
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> list[jobs.Outcome]:
    """Reconstruct frames, and folders of frames, to `<stem>.exr` in the folder `output`.

    A bad frame does not stop the rest: look at each outcome's `error`.
    """
    suffixes = (
        (*FRAME_SUFFIXES, *PICTURE_SUFFIXES) if options.method == "hdrcnn" else FRAME_SUFFIXES
    )
    planned = jobs.plan([Path(path) for path in inputs], Path(output), ".exr", suffixes)
    return write_results(planned, Pipeline(options).of_file, options, progress)

"""One frame to HDR radiance and polarization."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from polcam.api.results import ImageWork, check_results, write_result, write_results
from polcam.batch.fingerprints import files_of_frame
from polcam.batch.jobs import Outcome
from polcam.batch.plan import Wanted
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


class Reconstruction(ImageWork):
    def __init__(self, options: Options) -> None:
        self.pipeline = Pipeline(options)
        super().__init__(options, self.pipeline.profile_for)

    def files(self, source: Path) -> list[Path]:
        return files_of_frame(source, self.options)

    def image(self, source: Path) -> StokesImage:
        return self.pipeline.of_file(source)


def reconstruct_many(
    inputs: Iterable[str | Path],
    output: str | Path,
    options: Options = DEFAULTS,
    progress: Progress = silent,
    *,
    redo: bool = False,
    cluster: str | None = None,
) -> list[Outcome]:
    """Reconstruct frames, sessions and folder trees to `<stem>.exr`, mirrored in `output`.

    A bad frame does not stop the rest: look at each outcome's `error`. Results that are up to date
    are kept, unless `redo`. `cluster` is the address of a Dask scheduler.
    """
    wanted = Wanted((*FRAME_SUFFIXES, *PICTURE_SUFFIXES[1:] * (options.method == "hdrcnn")))
    return write_results(inputs, output, wanted, Reconstruction, options, progress, redo, cluster)

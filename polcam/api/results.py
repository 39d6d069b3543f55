"""Writing what `reconstruct` and `merge` give."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from polcam.batch import jobs
from polcam.display.views import render
from polcam.files.atomic import check_outputs
from polcam.files.exr import write_exr
from polcam.files.rasters import write_picture
from polcam.options import Options
from polcam.progress import Progress
from polcam.sensor.images import StokesImage
from polcam.threads import THREADS


def _picture_for(exr: Path) -> Path:
    # A JPEG is never taken for a frame, so it can lie in a bracket's own folder.
    return exr.with_suffix(".preview.jpg")


def check_results(outputs: Sequence[Path], inputs: Iterable[Path], options: Options) -> None:
    sources = list(inputs)
    check_outputs(outputs, sources, ".exr")
    if options.preview:
        check_outputs(map(_picture_for, outputs), sources, ".jpg")


def write_result(output: Path, image: StokesImage, options: Options) -> None:
    write_exr(output, image, options.extras, options.float32)
    if options.preview:
        write_picture(_picture_for(output), render(image, "picture"))


def write_results(
    planned: Sequence[jobs.Job],
    make: Callable[[Path], StokesImage],
    options: Options,
    progress: Progress,
) -> list[jobs.Outcome]:
    """Write what `make` gives for each job's source, going on past bad ones."""
    check_results([job.output for job in planned], (job.source for job in planned), options)

    def work(job: jobs.Job) -> tuple[str, ...]:
        image = make(job.source)
        write_result(job.output, image, options)
        return image.provenance.warnings

    # At full resolution, two inputs side by side would pass 1 GB.
    return jobs.run(planned, work, progress, 1 if options.resolution == "full" else THREADS)

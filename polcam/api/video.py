"""A sequence of frames to EXRs and a video."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from natsort import natsorted, ns

from polcam.api.results import check_results, write_result
from polcam.batch.jobs import Outcome
from polcam.batch.plan import Job, Wanted, plan
from polcam.batch.sequence import Stages
from polcam.display.tone_maps import Grade
from polcam.display.video import SteadyGrade, hdr10
from polcam.display.views import grade_of, render
from polcam.errors import PolcamError
from polcam.files.atomic import check_outputs, sweep
from polcam.files.exr import HDR_SUFFIXES, is_hdr, read_any_exr
from polcam.files.frames import FRAME_SUFFIXES, read_frame
from polcam.files.videos import CONTAINERS, PEAK_NITS, write_video
from polcam.options import DEFAULTS, LEARNED, Options, VideoOptions
from polcam.pipeline import Pipeline, finish
from polcam.progress import Progress, silent
from polcam.radiometry.colour_matrix import for_display
from polcam.sensor.images import Mosaic, StokesImage
from polcam.sensor.layout import Array
from polcam.snapshot.steadying import Steadier
from polcam.threads import THREADS


def video(
    inputs: Iterable[str | Path],
    output: str | Path,
    settings: VideoOptions | None = None,
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> list[Outcome]:
    """Reconstruct frames in the order of their names, into EXRs and the video `output`.

    The inputs may be HDR images instead. A bad frame is left out: look at each outcome's `error`.
    An outcome's `output` is its EXR, or the video if it has none.
    """
    output, settings = Path(output), settings or VideoOptions()
    check_outputs([output], [], *CONTAINERS)
    folder = Path(settings.exr_folder or output.with_name(f"{output.stem}-exr"))
    jobs = _in_order([*map(Path, inputs)], folder)
    jobs = [j if settings.exr and not is_hdr(j.source) else replace(j, output=output) for j in jobs]
    exrs = [job.output for job in jobs if job.output != output]
    check_results(exrs, (job.source for job in jobs), options)
    film = _Film(output, settings, options)
    pool = ThreadPoolExecutor(THREADS)
    try:
        stages = Stages(pool, 1 if options.resolution == "full" else THREADS)
        write_video(output, film.pictures(jobs, stages, progress), settings.fps, settings.hdr10)
    finally:
        pool.shutdown(cancel_futures=True)
    sweep([output, *exrs])
    return [
        stages.failures.get(job)
        or Outcome(job.source, job.output, film.warnings.get(job, ()), job.error, job.skipped)
        for job in jobs
    ]


def _in_order(inputs: Sequence[Path], folder: Path) -> list[Job]:
    """Folders as given, and within each by name: a shell puts frame 10 before frame 2."""
    try:
        jobs = plan(inputs, folder, [".exr"], Wanted(FRAME_SUFFIXES))
    except PolcamError:  # only a folder with no frames stands for its HDR images
        jobs = plan(inputs, folder, [".exr"], Wanted((*FRAME_SUFFIXES, *HDR_SUFFIXES)))
    if len(jobs) < 2:
        subject = inputs[0] if inputs else "video"
        cause = "is not a sequence" if os.path.exists(subject) else "does not exist"
        raise PolcamError(subject, cause, "Give a folder of frames, or a session")
    groups = dict.fromkeys(path if os.path.isdir(path) else path.parent for path in inputs)
    rank = {group: number for number, group in enumerate(groups)}

    def place(job: Job) -> tuple[int, Path]:
        return next(rank[p] for p in (job.source, *job.source.parents) if p in rank), job.source

    return natsorted(jobs, place, alg=ns.PATH | ns.IGNORECASE)


class _Film:
    def __init__(self, output: Path, settings: VideoOptions, options: Options) -> None:
        self.output, self.settings, self.options = output, settings, options
        self.pipeline = Pipeline(options)
        self.warnings: dict[Job, tuple[str, ...]] = {}
        self._steadier = Steadier() if settings.steady and options.method in LEARNED else None
        self._steady_grade = SteadyGrade(settings.adapt_s * settings.fps)
        self._shape: tuple[int, ...] | None = None

    def pictures(self, jobs: Sequence[Job], stages: Stages, progress: Progress) -> Iterator[Array]:
        usable = [(job, job.source) for job in jobs if not (job.skipped or job.error)]
        progress(0, len(usable), "")
        lit = stages.in_turn(self._steady, stages.side_by_side(self._read, usable))
        graded = stages.in_turn(self._expose, stages.side_by_side(self._finish, lit))
        for done, (_, picture) in enumerate(stages.side_by_side(self._draw, graded), 1):
            yield picture
            progress(done + len(stages.failures), len(usable), "")

    def _read(self, job: Job, source: Path) -> Mosaic | StokesImage:
        if is_hdr(source):
            return read_any_exr(source)[0]
        frame = read_frame(source, self.options)
        return self.pipeline.recovered(frame, self.pipeline.profile_for(source))

    def _steady(self, job: Job, light: Mosaic | StokesImage) -> Mosaic | StokesImage:
        shape = light.clipped.shape
        if isinstance(light, Mosaic):
            pixels = 2 if self.options.resolution == "full" else 1
            shape = tuple(pixels * (span.stop - span.start) for span in light.window)
        self._shape = self._shape or shape
        if shape != self._shape:
            cause = "gives {1}x{0} pixels, where the video has {3}x{2}".format(*shape, *self._shape)
            raise PolcamError(job.source, cause, "Give frames of one size")
        return self._steadier(light) if self._steadier and isinstance(light, Mosaic) else light

    def _finish(self, job: Job, light: Mosaic | StokesImage) -> tuple[StokesImage, Grade]:
        if isinstance(light, Mosaic):
            profile = self.pipeline.profile_for(job.source)
            light = finish(light, profile, self.options, self.pipeline.demosaic)
            self.warnings[job] = light.provenance.warnings
        if job.output != self.output:
            write_result(job.output, light, self.options)
        shown = for_display(light)
        return shown, grade_of(shown)

    def _expose(self, job: Job, graded: tuple[StokesImage, Grade]) -> tuple[StokesImage, Grade]:
        image, grade = graded
        return image, self._steady_grade(grade, image.exposure_s)

    def _draw(self, job: Job, graded: tuple[StokesImage, Grade]) -> Array:
        (image, grade), stops = graded, self.settings.stops
        if self.settings.hdr10:
            return hdr10(image.stokes[0], grade, stops, PEAK_NITS)
        return render(image, "picture", stops, grade=grade)

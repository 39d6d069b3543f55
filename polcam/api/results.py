"""Writing what `reconstruct` and `merge` give, one at a time or as a batch's work."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from polcam.batch import fingerprints, jobs
from polcam.batch.plan import Job, Wanted, plan
from polcam.display.views import render
from polcam.files.atomic import check_outputs
from polcam.files.exr import packed_exr, read_fingerprinted
from polcam.files.previews import preview_fingerprint, write_preview
from polcam.inference.devices import CPU_HALVES
from polcam.options import Options
from polcam.pipeline import anchored
from polcam.progress import Progress
from polcam.sensor.images import StokesImage
from polcam.sensor.profile import Profile

Writer = Callable[[], None]


def _picture_for(exr: Path) -> Path:
    # A JPEG is never taken for a frame, so it can lie in a bracket's own folder.
    return exr.with_suffix(".preview.jpg")


def check_results(outputs: Sequence[Path], inputs: Iterable[Path], options: Options) -> None:
    sources = list(inputs)
    check_outputs(outputs, sources, ".exr")
    if options.preview:
        check_outputs(map(_picture_for, outputs), sources, ".jpg")


def write_result(output: Path, image: StokesImage, options: Options) -> None:
    for write in _writers(output, image, options):
        write()


def _writers(
    output: Path, image: StokesImage, options: Options, fingerprint: str = ""
) -> list[Writer]:
    writers = [packed_exr(output, image, options.extras, options.float32, fingerprint)]
    if options.preview:
        picture = render(image, "picture")
        writers.append(partial(write_preview, _picture_for(output), picture, fingerprint))
    return writers


class ImageWork:
    """A batch's work that turns each source into a Stokes image, and that into an EXR."""

    def __init__(self, options: Options, profile_for: Callable[[Path], Profile]) -> None:
        self.options, self.profile_for = options, profile_for
        # At full resolution one is computed while another is written: more would pass 1 GB.
        full = options.resolution == "full"
        self._in_hand: AbstractContextManager[object] = (
            threading.Semaphore(2) if full else nullcontext()
        )
        self._computing: AbstractContextManager[object] = (
            threading.Lock() if full else nullcontext()
        )

    @cached_property
    def _settings(self) -> tuple[str, str]:
        """Only when a fingerprint is wanted: it reads the weights again."""
        return type(self).__name__, fingerprints.of_settings(self.options)

    def files(self, source: Path) -> list[Path]:
        """Those that `image` reads, but for the profile and the weights."""
        raise NotImplementedError

    def image(self, source: Path) -> StokesImage:
        raise NotImplementedError

    def writers(self, job: Job, image: StokesImage, fingerprint: str) -> list[Writer]:
        """What is left to do once the image itself, which is large, can be let go."""
        return _writers(job.output, image, self.options, fingerprint)

    def fingerprint(self, source: Path) -> str:
        profile = self.profile_for(source).name  # which holds its digest
        return fingerprints.digest(self.files(source), self._settings, profile)

    def earlier(self, output: Path, fingerprint: str) -> tuple[str, ...] | None:
        if self.options.save_bracket:
            return None  # its pictures carry no fingerprint
        if self.options.preview and preview_fingerprint(_picture_for(output)) != fingerprint:
            return None
        with self._in_hand:
            provenance = read_fingerprinted(output, fingerprint)
        return provenance.warnings if provenance else None

    def make(self, job: Job, fingerprint: str) -> tuple[str, ...]:
        with self._in_hand:
            with self._computing:
                image = self.image(job.source)
                writers, warnings = self.writers(job, image, fingerprint), image.provenance.warnings
                del image
            for write in writers:
                write()
        return warnings


def for_batch(options: Options, planned: Sequence[Job], cluster: str | None) -> Options:
    if cluster:
        return anchored(options)
    # Two passes of the other networks would take too much memory.
    usual = options.method, options.resolution, options.device
    side_by_side = len(planned) > 1 and usual == ("dsshdr-mosaic", "half", "cpu")
    return replace(options, device=CPU_HALVES) if side_by_side else options


def write_results(
    inputs: Iterable[str | Path],
    output: str | Path,
    wanted: Wanted,
    work: Callable[[Options], ImageWork],
    options: Options,
    progress: Progress,
    redo: bool,
    cluster: str | None,
) -> list[jobs.Outcome]:
    planned = plan([*map(Path, inputs)], Path(output), [".exr"], wanted)
    check_results([job.output for job in planned], (job.source for job in planned), options)
    prepare = partial(work, for_batch(options, planned, cluster))
    return jobs.run(planned, prepare, progress, redo, cluster)

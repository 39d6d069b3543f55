"""Pairing inputs with outputs, and working through them side by side."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from polcam.errors import PolcamError
from polcam.files.frames import FRAME_SUFFIXES, files_in
from polcam.files.scenes import is_scene, is_session, scenes_in, unwanted
from polcam.progress import Progress


@dataclass(frozen=True)
class Job:
    source: Path  # a frame, a captured scene or a bracket's folder
    output: Path
    skipped: str = ""  # why a batch leaves this scene out


@dataclass(frozen=True)
class Outcome:
    """What became of one input: `output` was written unless it was `skipped` or has an `error`."""

    source: Path
    output: Path
    warnings: tuple[str, ...] = ()
    error: PolcamError | None = None
    skipped: str = ""


def plan(
    inputs: Sequence[Path], output: Path, suffix: str, kinds: tuple[str, ...] | None
) -> list[Job]:
    """A job for each file that ends in one of `kinds`, or with None for each bracket.

    `output` is a file only for one input, and only if it has an ending.
    """
    sources = [source for path in inputs for source in _sources(path, kinds)]
    one_file = list(inputs) == sources and len(sources) == 1
    if one_file and output.suffix and not os.path.isdir(output):
        jobs = [Job(sources[0], output)]
    elif os.path.isfile(output) or (output.suffix.lower() == suffix and not os.path.isdir(output)):
        raise PolcamError(output, "names a file where a folder is needed", "Give -o a folder")
    else:
        jobs = [
            Job(
                source,
                output / (_stem(source) + suffix),
                "" if one_file else _unwanted(source, not kinds, source in inputs),
            )
            for source in sources
        ]
    taken: dict[str, Job] = {}
    for job in jobs:
        # Windows and macOS take these spellings for one name.
        first = taken.setdefault(unicodedata.normalize("NFC", job.output.name).casefold(), job)
        if first is not job:
            cause = (
                f"has the same stem as {first.source}, so both would be written to {first.output}"
            )
            raise PolcamError(job.source, cause, "Rename one, or give each its own call")
    return jobs


def _stem(source: Path) -> str:
    return Path(os.path.abspath(source)).name if os.path.isdir(source) else source.stem


def _unwanted(source: Path, brackets: bool, named: bool) -> str:
    if not os.path.isdir(source) or (named and not is_scene(source)):
        return ""
    try:
        return unwanted(source, brackets)
    except PolcamError:
        return ""  # its job will report that


def _sources(path: Path, kinds: tuple[str, ...] | None) -> list[Path]:
    if is_scene(path) or not os.path.isdir(path) or (not kinds and not is_session(path)):
        return [path]
    frames = scenes_in(path) if is_session(path) else files_in(path, kinds or ())
    if not frames:
        raise PolcamError(
            path, "holds no frames", f"Give a folder with {', '.join(FRAME_SUFFIXES)} files"
        )
    return frames


def run(
    jobs: Sequence[Job], work: Callable[[Job], tuple[str, ...]], progress: Progress, threads: int
) -> list[Outcome]:
    """Do each job, going on past bad files. `work` returns its warnings."""

    def attempt(job: Job) -> Outcome:
        if job.skipped:
            return Outcome(job.source, job.output, skipped=job.skipped)
        try:
            return Outcome(job.source, job.output, work(job))
        except PolcamError as error:
            # A fresh one: the original's traceback would keep the frame's arrays alive.
            return Outcome(job.source, job.output, error=PolcamError(*error.args))

    outcomes = []
    progress(0, len(jobs), "")
    pool = ThreadPoolExecutor(threads)
    try:
        for outcome in pool.map(attempt, jobs):
            outcomes.append(outcome)
            progress(len(outcomes), len(jobs), "")
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes

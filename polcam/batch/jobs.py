"""Working through jobs side by side, past bad inputs and past results that are up to date."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from polcam.batch.plan import Job
from polcam.errors import PolcamError
from polcam.files.atomic import sweep
from polcam.progress import Progress
from polcam.threads import THREADS


@dataclass(frozen=True)
class Outcome:
    """What became of one input: `output` is there unless it was `skipped` or has an `error`."""

    source: Path
    output: Path
    warnings: tuple[str, ...] = ()
    error: PolcamError | None = None
    skipped: str = ""
    reused: bool = False  # an earlier run had made it from the same things


class Work(Protocol):
    """One kind of job, with its settings. It is shared between threads."""

    def fingerprint(self, source: Path) -> str:
        """A digest of all that the result depends on."""

    def earlier(self, output: Path, fingerprint: str) -> tuple[str, ...] | None:
        """The warnings of a whole result with this fingerprint; None if there is none."""

    def make(self, job: Job, fingerprint: str) -> tuple[str, ...]:
        """Write the result with its fingerprint, and return its warnings."""


def attempt(work: Work, job: Job, redo: bool) -> Outcome:
    outcome = partial(Outcome, job.source, job.output)
    if job.skipped or job.error:
        return outcome(skipped=job.skipped, error=job.error)
    try:
        fingerprint = "" if job.alone else work.fingerprint(job.source)
        if fingerprint and not redo:
            warnings = work.earlier(job.output, fingerprint)
            if warnings is not None:
                return outcome(warnings, reused=True)
        return outcome(work.make(job, fingerprint))
    except Exception as error:
        if job.alone and not isinstance(error, PolcamError):
            raise
        return failed(job, error)


def failed(job: Job, error: BaseException) -> Outcome:
    """Whatever one file does to a library, it must not end a night's run."""
    cause = f"could not be processed ({type(error).__name__}: {error})"
    unforeseen = job.source, cause, "Run it alone to see where it fails"
    # A fresh one: the original's traceback would keep the frame's arrays alive.
    fresh = PolcamError(*(error.args if isinstance(error, PolcamError) else unforeseen))
    return Outcome(job.source, job.output, error=fresh)


def run(
    jobs: Sequence[Job],
    prepare: Callable[[], Work],
    progress: Progress,
    redo: bool = False,
    cluster: str | None = None,
) -> list[Outcome]:
    """Do the jobs here, or on the Dask `cluster`, whose workers each call `prepare`."""
    work = prepare()  # bad weights or a bad profile show here, and once
    if cluster is None:
        finished = _here(jobs, work, redo)
    else:
        from polcam.batch.cluster import on_cluster

        finished = on_cluster(jobs, prepare, redo, cluster, progress)
    outcomes: dict[Path, Outcome] = {}
    progress(0, len(jobs), "")
    with closing(finished):
        for outcome in finished:
            outcomes[outcome.output] = outcome
            progress(len(outcomes), len(jobs), "")
    sweep(outcome.output for outcome in outcomes.values() if not outcome.skipped)
    return [outcomes[job.output] for job in jobs]


def _here(jobs: Sequence[Job], work: Work, redo: bool) -> Generator[Outcome, None, None]:
    """With several in hand, one is read while another is computed and a third is written."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(lambda job: attempt(work, job, redo), jobs)
    finally:
        pool.shutdown(cancel_futures=True)

"""The same jobs on Dask workers that share a file system with this machine."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from cachetools import LRUCache

from polcam.batch.jobs import Outcome, Work, attempt
from polcam.batch.plan import Job
from polcam.errors import PolcamError
from polcam.progress import Progress
from polcam.version import VERSION

_CONNECT_S = 10
_RESUME = "The same command does what is left"

# On a worker: the weights and profile of the latest runs, loaded once for all their jobs.
_works: LRUCache[str, Work] = LRUCache(2)
_preparing = threading.Lock()


def on_cluster(
    jobs: Sequence[Job], prepare: Callable[[], Work], redo: bool, address: str, progress: Progress
) -> Generator[Outcome, None, None]:
    """Outcomes as they finish. Dask gives a lost worker's jobs to the others."""
    if not find_spec("distributed"):
        remedy = 'Install the extra: pip install ".[cluster]"'
        raise PolcamError("--cluster", "it needs Dask", remedy)
    import distributed

    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Start `dask scheduler`, and give the address that it prints"
        raise PolcamError(address, f"is no Dask scheduler ({error})", remedy) from error
    with client:
        if not client.nthreads():
            progress(0, len(jobs), f"Waiting for a worker: start `dask worker {address}`.")
        # A worker has a working folder of its own.
        sent = [replace(j, source=j.source.absolute(), output=j.output.absolute()) for j in jobs]
        run = uuid.uuid4().hex, VERSION
        futures = client.map(_on_worker, sent, prepare=prepare, redo=redo, run=run, pure=False)
        job_of = dict(zip(futures, jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            job = job_of[future]
            try:
                yield replace(future.result(), source=job.source, output=job.output)
            except distributed.KilledWorker:
                cause = "each worker that took it died"
                failure = PolcamError(job.source, cause, "Give the workers more memory")
                yield Outcome(job.source, job.output, error=failure)
            except PolcamError:
                raise
            except Exception as error:
                cause = f"the cluster failed ({type(error).__name__}: {error})"
                raise PolcamError(address, cause, _RESUME) from error


def _on_worker(job: Job, prepare: Callable[[], Work], redo: bool, run: tuple[str, str]) -> Outcome:
    token, wanted = run
    if wanted != VERSION:
        cause = f"a worker has polcam {VERSION}, not {wanted}"
        raise PolcamError("--cluster", cause, "Install one version everywhere")
    with _preparing:
        if token not in _works:
            _works[token] = prepare()
        work = _works[token]
    return attempt(work, job, redo)

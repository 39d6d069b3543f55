"""Jobs that go through several stages in order, each stage working while the others do."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from polcam.batch.jobs import Outcome, failed
from polcam.batch.plan import Job

Before = TypeVar("Before")
After = TypeVar("After")


class Stages:
    """A job that fails in a stage goes no further, and is kept in `failures`."""

    def __init__(self, pool: ThreadPoolExecutor, ahead: int) -> None:
        """Each stage has at most `ahead` jobs in hand, which bounds the memory."""
        self._pool, self._ahead = pool, ahead
        self.failures: dict[Job, Outcome] = {}

    def in_turn(
        self, stage: Callable[[Job, Before], After], items: Iterable[tuple[Job, Before]]
    ) -> Iterator[tuple[Job, After]]:
        """For a stage that depends on the job before."""
        for job, value in items:
            try:
                yield job, stage(job, value)
            except Exception as error:
                self.failures[job] = failed(job, error)

    def side_by_side(
        self, stage: Callable[[Job, Before], After], items: Iterable[tuple[Job, Before]]
    ) -> Iterator[tuple[Job, After]]:
        started = ((job, self._pool.submit(stage, job, value)) for job, value in items)

        def ahead() -> Iterator[tuple[Job, Future[After]]]:
            waiting = deque(islice(started, self._ahead - 1))
            for item in started:
                waiting.append(item)
                yield waiting.popleft()
            yield from waiting

        return self.in_turn(lambda job, future: future.result(), ahead())

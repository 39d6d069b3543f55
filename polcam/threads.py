"""Sharing a job among threads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

# NumPy, OpenCV, the networks and OpenEXR all release the interpreter's lock while they work.
# Past four, memory is the limit: its speed for one frame, and its size for several.
THREADS = min(os.cpu_count() or 1, 4)


Item = TypeVar("Item")
Result = TypeVar("Result")


def threaded(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, items))

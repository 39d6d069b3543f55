"""How long jobs tell their caller where they are."""

from __future__ import annotations

from collections.abc import Callable

# Called with the work done, the work in all, and a line of news that is usually empty.
Progress = Callable[[int, int, str], None]


def silent(done: int, total: int, news: str) -> None:
    """The default: report nothing."""

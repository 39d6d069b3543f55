"""The one exception that stands for a user's mistake."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class PolcamError(Exception):
    """A problem that the user can fix: what it concerns, its cause and the remedy."""

    def __init__(self, subject: str | PathLike[str], cause: str, remedy: str) -> None:
        super().__init__(subject, cause, remedy)
        self.subject, self.cause, self.remedy = subject, cause, remedy

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}. {self.remedy}."


@contextmanager
def reading(path: PathLike[str]) -> Iterator[None]:
    """Report what the operating system holds against reading `path`."""
    try:
        yield
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
        raise PolcamError(path, cause, "Check the path and its permissions") from error


@contextmanager
def writing(path: PathLike[str]) -> Iterator[None]:
    """Report what the operating system holds against writing `path`."""
    try:
        yield
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise PolcamError(path, cause, "Choose a writable place with free space") from error

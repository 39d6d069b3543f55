"""Outputs are written aside and renamed, so that a failure never leaves half a file."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from polcam.errors import PolcamError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a temporary name that replaces `path` if the block succeeds. Makes missing folders."""
    aside = path.parent / f".polcam-{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield aside
        os.replace(aside, path)
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise PolcamError(path, cause, "Choose a writable place with free space") from error
    finally:
        with suppress(OSError):
            aside.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with writing(path) as aside, aside.open("xb") as file:
        file.write(data)
        # Without this a power cut can keep the rename and lose the contents.
        file.flush()
        os.fsync(file.fileno())


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path], *suffixes: str) -> None:
    """Refuse, before any work is done, outputs that would replace an input or are misnamed."""
    sources = {_identity(path) for path in inputs} - {None}
    for path in outputs:
        if _identity(path) in sources:
            raise PolcamError(
                path, "is both an input and an output", "Give the output another name"
            )
        if os.path.isdir(path):
            raise PolcamError(path, "is a folder", f"Name a {suffixes[0]} file")
        if path.suffix.lower() not in suffixes:
            raise PolcamError(path, "has the wrong ending", f"End it in {' or '.join(suffixes)}")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all names of one file, through links and in any letter case."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino

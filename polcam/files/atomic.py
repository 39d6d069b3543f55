"""Outputs are written aside and renamed, so that a failure never leaves half a file."""

from __future__ import annotations

import errno
import os
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from polcam.errors import PolcamError, writing


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` whole if the block ends well. Makes missing folders."""
    aside = path.parent / f"{_aside_prefix(path)}{uuid.uuid4().hex}.part"
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with aside.open("xb") as file:
                yield file
                # Without this a power cut can keep the rename and lose the contents.
                file.flush()
                os.fsync(file.fileno())
            os.replace(aside, path)
    finally:
        with suppress(OSError):
            aside.unlink()


class Watched:
    """A file to write to that remembers its last failure, for libraries that swallow one."""

    def __init__(self, file: BinaryIO) -> None:
        self.error: OSError | None = None
        self.write, self.seek = self._watching(file.write), self._watching(file.seek)
        self.tell = self._watching(file.tell)

    def _watching(self, method: Callable[..., int]) -> Callable[..., int]:
        def call(*arguments: object) -> int:
            try:
                return method(*arguments)
            except OSError as error:
                self.error = error
                raise

        return call


def write_bytes(path: Path, data: bytes) -> None:
    # No view of a BytesIO: held by a failure's traceback, it crashes Python 3.12.1's collector.
    with replacing(path) as file:
        file.write(data)


def _aside_prefix(path: Path) -> str:
    return f".polcam-{zlib.crc32(os.fsencode(path.name)):08x}-"


def sweep(outputs: Iterable[Path]) -> None:
    """Delete what killed runs left half written of these outputs, and of no others."""
    prefixes = defaultdict(set)
    for path in outputs:
        prefixes[path.parent].add(_aside_prefix(path))
    for folder, ours in prefixes.items():
        with suppress(OSError):
            for aside in folder.glob(".polcam-*-*.part"):
                if aside.name[: aside.name.rindex("-") + 1] in ours:
                    aside.unlink()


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


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder outlast a power cut. Windows cannot open a folder to do so."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as some network drives answer
                raise
        finally:
            os.close(descriptor)

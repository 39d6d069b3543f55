"""Sorting out what some paths hold: brackets, single frames and HDR images."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from polcam.errors import PolcamError, reading
from polcam.files import pairs, scenes
from polcam.files.durations import duration_in
from polcam.files.exr import HDR_SUFFIXES, is_hdr
from polcam.files.frames import files_in, folders_in, read_metadata

EDPOL_NAME = re.compile(r"color_raw-(\d+(?:\.\d+)?)-(0|45|90|135)-0\.png", re.IGNORECASE)
_DEEPEST = 4  # folders within folders


@dataclass(frozen=True)
class Item:
    path: Path
    kind: Literal["bracket", "frame", "hdr", "edpol", "pair"]

    @property
    def name(self) -> str:
        parts = Path(os.path.abspath(self.path)).parts
        if self.kind == "edpol" and parts[-1] == "0":
            return "/".join(parts[-3:-1])
        return "/".join(parts[-2:]) if scenes.is_scene(self.path) else parts[-1]

    def identity(self) -> str:
        """Its name, and after a # a digest that outlasts renaming: that of its middle frame."""
        path = self.path
        if self.kind == "pair":
            return pairs.read_pair(path).identity
        if os.path.isdir(path):
            frames = sorted(files_in(path), key=lambda frame: read_metadata(frame).exposure_us or 0)
            path = frames[len(frames) // 2] if frames else path
        with reading(path):
            return f"{self.name}#{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"


def collect(sources: Sequence[Path], split: pairs.Split | None = None) -> list[Item]:
    """All that they hold, less a session's unwanted scenes and a data set's other splits."""
    items: dict[str, Item] = {}
    for source in sources:
        with reading(source):
            source.stat()
        folders = pairs.pairs_in(source, split) if pairs.is_data_set(source) else [source]
        found = [item for folder in folders for item in _within(folder, 0)]
        if not found:
            raise PolcamError(source, "holds no frames, brackets or HDR images", "Check the path")
        items |= {os.path.realpath(item.path): item for item in found}
    return list(items.values())


def _within(path: Path, depth: int) -> Iterator[Item]:
    if not os.path.isdir(path):
        yield Item(path, "hdr" if is_hdr(path) else "frame")
    elif pairs.is_pair(path):
        yield Item(path, "pair")
    elif scenes.is_scene(path):
        scene = scenes.read_scene(path)
        if not depth or not scenes.unwanted(path):
            yield Item(path, "frame" if len(scene.frames) == 1 else "bracket")
    else:
        frames = [] if scenes.is_session(path) else files_in(path)
        if any(EDPOL_NAME.fullmatch(frame.name) for frame in frames):
            yield Item(path, "edpol")
        elif _is_bracket(frames):
            yield Item(path, "bracket")
        else:
            yield from (Item(frame, "frame") for frame in frames)
            if not scenes.is_session(path):
                yield from (Item(image, "hdr") for image in files_in(path, HDR_SUFFIXES))
            for folder in folders_in(path) if depth < _DEEPEST else ():
                yield from _within(folder, depth + 1)


def stated_exposures(frames: Sequence[Path]) -> set[float | None]:
    """Those in their metadata or names, or None. Raises ValueError for an ambiguous name."""
    return {read_metadata(frame).exposure_us or duration_in(frame.stem) for frame in frames}


def _is_bracket(frames: Sequence[Path]) -> bool:
    """Frames whose names differ only in their numbers, and which state different exposures."""
    try:
        times = stated_exposures(frames)
    except ValueError:
        return False
    words = {re.sub(r"[\d.,]+[ _]?([uμm]?s(ec)?)?", "", frame.stem.casefold()) for frame in frames}
    return len(times) == len(frames) > 1 and None not in times and len(words) == 1

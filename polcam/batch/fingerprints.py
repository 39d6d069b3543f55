"""Digests of all that a result depends on, so that a batch can tell which are up to date."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import xxhash

from polcam.errors import reading
from polcam.files import scenes
from polcam.files.frames import files_in, frame_in, metadata_path
from polcam.files.weights import shipped_weights
from polcam.inference.devices import CPUS
from polcam.options import LEARNED, Options
from polcam.version import VERSION

_BLOCK = 1 << 20


def digest(paths: Iterable[Path], *values: object) -> str:
    """Of the values, and the names and contents of those files that exist.

    Contents, because a copy changes a file's time and an edit need not.
    """
    whole = xxhash.xxh3_128(ascii(values).encode())
    for path in filter(os.path.isfile, paths):
        with reading(path), path.open("rb") as file:
            whole.update(ascii((path.name, os.fstat(file.fileno()).st_size)).encode())
            while block := file.read(_BLOCK):
                whole.update(block)
    return whole.hexdigest()


def of_settings(options: Options) -> str:
    """Of polcam's version, the options and the weights. The profile goes with each input."""
    weights = [Path(options.demosaic_weights or shipped_weights("demosaic"))]
    if options.method in LEARNED:
        weights.append(Path(options.weights or shipped_weights(options.method)))
    device = "cpu" if options.device in CPUS else options.device
    plain = replace(options, calib=None, weights=None, demosaic_weights=None, device=device)
    return digest(weights, VERSION, plain)


def files_of_frame(source: Path, options: Options) -> list[Path]:
    """What is read for a frame, or for the frame of a scene that the options pick."""
    frame = frame_in(source, options.frame) if scenes.is_scene(source) else source
    return [frame, metadata_path(frame), frame.parent / scenes.SCENE_FILE]


def files_of_bracket(folder: Path) -> list[Path]:
    frames = files_in(folder) if os.path.isdir(folder) else []
    return [*frames, *map(metadata_path, frames), folder / scenes.SCENE_FILE]

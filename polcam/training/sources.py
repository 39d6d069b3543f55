"""The HDR images that scenes are cut from, and which of them are set aside."""

from __future__ import annotations

import hashlib
from pathlib import Path

import cv2
import numpy as np

from polcam.errors import PolcamError
from polcam.files.exr import HDR_SUFFIXES, read_any_exr
from polcam.files.frames import files_in
from polcam.simulation.landscape import landscape
from polcam.training.split import Split, set_aside
from polcam.training.views import Source

_MOST_PIXELS = 2048 * 1024  # larger images are shrunk: views magnify them in any case
_LEAST_SIDE = 64
_SELF_MADE = 12  # images that stand in when there is no folder


def load_sources(folder: Path | None, held_out: float) -> Split[Source]:
    """Read a folder of HDR images, setting a share of them aside, and at least one."""
    if folder is None:
        made = [
            Source.of(landscape(np.random.default_rng(k), (512, 768))[0]) for k in range(_SELF_MADE)
        ]
        return Split(made[2:], made[:2])
    # In the order of their names' hashes, the choice is arbitrary but the same on every machine.
    paths = sorted(
        files_in(folder, HDR_SUFFIXES), key=lambda p: hashlib.sha256(p.stem.encode()).digest()
    )
    if len(paths) < 2:
        cause = f"holds {len(paths)} HDR images, and training and validation each need one"
        raise PolcamError(folder, cause, f"Give a folder of {' or '.join(HDR_SUFFIXES)} files")
    return set_aside({path.name: _load(path) for path in paths}, held_out)


def _load(path: Path) -> Source:
    image = read_any_exr(path)[0].stokes[0]
    rows, columns = image.shape[:2]
    if min(rows, columns) < _LEAST_SIDE or not image.any():
        raise PolcamError(
            path, f"is black or under {_LEAST_SIDE} pixels a side", "Take it out of the folder"
        )
    factor = (_MOST_PIXELS / (rows * columns)) ** 0.5
    if factor < 1:
        image = cv2.resize(image, None, None, factor, factor, cv2.INTER_AREA)
    return Source.of(image)

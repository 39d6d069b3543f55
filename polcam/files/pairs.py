"""An exported data set: its manifest, and each scene's snapshot with its true mosaic."""

from __future__ import annotations

import csv
import io
import os
from pathlib import Path
from typing import Literal

import numpy as np

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes
from polcam.files.documents import read_document
from polcam.files.rasters import read_npy
from polcam.sensor import layout
from polcam.sensor.frame import Record
from polcam.sensor.layout import Array

DATA_SET_FILE, MANIFEST_FILE, PAIR_FILE = "dataset.yaml", "manifest.csv", "pair.yaml"
SNAPSHOT_FILE, MOSAIC_FILE, TRUTH_FILE = "snapshot.png", "truth_mosaic.npy", "truth.exr"
Split = Literal["train", "validation", "test"]


class DataSet(Record, frozen=True, kw_only=True):
    version: Literal[1]


class Pair(Record, frozen=True, kw_only=True):
    """Written last, so that its presence marks a finished scene."""

    version: Literal[1]
    identity: str  # of the bracket that it came from
    fingerprint: str  # of that bracket, the profile, the options and polcam's version
    exposure_us: float  # the snapshot's, which the truth is scaled to
    clipped_percent: float
    sha256: dict[str, str]  # by file
    warnings: tuple[str, ...] = ()


def is_data_set(folder: Path) -> bool:
    return os.path.isfile(folder / DATA_SET_FILE)


def is_pair(folder: Path) -> bool:
    return os.path.isfile(folder / PAIR_FILE)


def read_pair(folder: Path) -> Pair:
    return read_document(folder / PAIR_FILE, Pair, "pair description")


def pairs_in(folder: Path, split: Split | None) -> list[Path]:
    """The scene folders of one split, or of all."""
    read_document(folder / DATA_SET_FILE, DataSet, "data set description")
    path = folder / MANIFEST_FILE
    with reading(path), path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = list(csv.DictReader(file))
    if not all(row.get("split") and row.get("folder") for row in rows):
        raise PolcamError(path, "lacks its `split` or `folder` column", "Export it again")
    found = [
        folder / "scenes" / Path(r["folder"]).name for r in rows if split in (None, r["split"])
    ]
    if not found:
        raise PolcamError(
            folder, f"has no {split} scenes", "Export more places, or give its `scenes` folder"
        )
    return found


def write_true_mosaic(folder: Path, planes: Array) -> None:
    buffer = io.BytesIO()
    np.save(buffer, layout.join(planes))
    write_bytes(folder / MOSAIC_FILE, buffer.getvalue())


def read_true_mosaic(folder: Path, shape: tuple[int, ...]) -> Array:
    """Planes on the snapshot's scale, NaN where unknown. `shape` is the snapshot's."""
    mosaic = read_npy(folder / MOSAIC_FILE)
    if mosaic.shape != shape or mosaic.dtype.kind != "f":
        raise PolcamError(folder / MOSAIC_FILE, "does not match the snapshot", "Export it again")
    return layout.split(np.array(mosaic, np.float32))

"""One bracket as a snapshot with its ground truth."""

from __future__ import annotations

import dataclasses
import hashlib
import shutil
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from polcam.display.sheet import shrunk
from polcam.display.views import render
from polcam.errors import PolcamError, reading, writing
from polcam.files import pairs
from polcam.files.collections import Item
from polcam.files.documents import write_document
from polcam.files.exr import write_exr
from polcam.files.frames import metadata_path, read_metadata
from polcam.files.pairs import Pair
from polcam.files.rasters import write_picture
from polcam.options import ExportOptions, Options
from polcam.pipeline import finish
from polcam.sensor import layout
from polcam.sensor.frame import Metadata
from polcam.sensor.images import Mosaic, StokesImage
from polcam.sensor.layout import ANGLES_DEG
from polcam.sensor.profile import Profile
from polcam.sensor.scene import Scene
from polcam.snapshot.published import angle_images
from polcam.truths import truth_and_frames
from polcam.version import VERSION

BLACK, WHITE = 1024, 65535  # of a snapshot's codes; black leaves room for the noise under it
CROP = 512
_PREVIEW = 400


def export_scene(
    source: Path, scene: Scene, folder: Path, profile: Profile, options: ExportOptions
) -> Pair:
    """Write the pair into `folder`, unless it is there already, whole and made the same way."""
    frames = [read_metadata(source / name) for name in scene.frames]
    made_from = (
        frames,
        scene.labels,
        profile.name,
        options.clipped_percent,
        options.angles,
        options.crops,
    )
    fingerprint = hashlib.sha256(repr((made_from, VERSION)).encode()).hexdigest()
    with suppress(PolcamError):
        pair = pairs.read_pair(folder)
        if pair.fingerprint == fingerprint and pair.sha256 == _checksums(folder):
            return pair
    truth, ((frame, time),) = truth_and_frames(
        source, profile, Options(), [options.clipped_percent / 100]
    )
    if folder.exists():
        with writing(folder):
            shutil.rmtree(folder)
    # Each unit is scaled to clip at 1, so that the pair can be read with no profile.
    levels = frame.levels
    pairs.write_true_mosaic(
        folder, np.where(truth.unknown(), np.nan, truth.values * (time / levels)).astype("f4")
    )
    _write_snapshot(folder, frame, frames[0])
    scaled = dataclasses.replace(truth, scale=time / float(levels.max()), exposure_s=None)
    image = finish(scaled, profile, Options())
    write_exr(folder / pairs.TRUTH_FILE, image)
    write_picture(folder / "preview.jpg", render(shrunk(image, _PREVIEW), "picture"))
    if options.angles or options.crops:
        _write_images(folder, frame, image, options)
    pair = Pair(
        version=1,
        identity=Item(source, "bracket").identity(),
        fingerprint=fingerprint,
        exposure_us=round(1e6 * (frame.exposure_s or 0), 2),
        clipped_percent=round(100 * float(frame.clipped.mean()), 2),
        sha256=_checksums(folder),
        warnings=truth.provenance.warnings,
    )
    write_document(folder / pairs.PAIR_FILE, pair)
    return pair


def _write_snapshot(folder: Path, frame: Mosaic, about: Metadata) -> None:
    codes = np.rint(BLACK + (WHITE - BLACK) * frame.values / frame.levels).clip(0, WHITE)
    path = folder / pairs.SNAPSHOT_FILE
    write_picture(path, layout.join(np.where(frame.clipped, WHITE, codes).astype(np.uint16)))
    metadata = Metadata(
        version=1,
        black=BLACK,
        white=WHITE,
        sensor="mono" if frame.mono else "colour",
        exposure_us=round(1e6 * (frame.exposure_s or 0), 2),
        gain_db=about.gain_db,
        simulated=about.simulated,
    )
    write_document(metadata_path(path), metadata)


def _write_images(folder: Path, frame: Mosaic, truth: StokesImage, options: ExportOptions) -> None:
    images = np.moveaxis(angle_images(frame.values / frame.levels), 1, -1)
    images = np.rint(WHITE * images[:, frame.window[0], frame.window[1]]).astype(np.uint16)
    for angle, image in zip(ANGLES_DEG, images, strict=True) if options.angles else ():
        write_picture(folder / f"angle_{angle}.png", image)
    corners = product(*(range(0, side - CROP + 1, CROP) for side in truth.clipped.shape))
    for number, (top, left) in enumerate(corners if options.crops else ()):
        rows, columns = slice(top, top + CROP), slice(left, left + CROP)
        for angle, image in zip(ANGLES_DEG, images, strict=True):
            write_picture(folder / "crops" / f"{number}_angle_{angle}.png", image[rows, columns])
        parts = (
            truth.stokes[:, rows, columns],
            truth.clipped[rows, columns],
            truth.flags[rows, columns],
        )
        write_exr(
            folder / "crops" / f"{number}_truth.exr",
            StokesImage(*parts, None, truth.noise_floor, truth.provenance),
        )


def _checksums(folder: Path) -> dict[str, str]:
    with reading(folder):
        files = sorted(
            p for p in folder.rglob("*.*") if p.name[0] != "." and p.name != pairs.PAIR_FILE
        )
        return {
            p.relative_to(folder).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest()
            for p in files
        }

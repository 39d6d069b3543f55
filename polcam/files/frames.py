"""Frames in: a file or an array, with its metadata and the user's options, to a `Frame`."""

from __future__ import annotations

import dataclasses
import hashlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from polcam.errors import PolcamError, reading
from polcam.files import rasters
from polcam.files.atomic import write_bytes
from polcam.files.documents import read_document, write_document
from polcam.files.durations import duration_in
from polcam.files.scenes import is_scene, read_scene
from polcam.options import FrameOptions
from polcam.sensor import packing
from polcam.sensor.frame import Frame, Metadata
from polcam.sensor.layout import FULL_SHAPE, Array

FRAME_SUFFIXES = (".raw", *rasters.IMAGE_SUFFIXES, ".npy")
_SAVE_RAW = (
    "Save the camera's raw mosaic (BayerRG8 or BayerRG16) with no colour processing; "
    "for an ordinary photograph, use `polcam reconstruct --method hdrcnn`"
)


def metadata_path(frame: Path) -> Path:
    return frame.with_name(frame.name + ".yaml")


def read_metadata(frame: Path) -> Metadata:
    """The metadata beside a frame; empty if there is none."""
    path = metadata_path(frame)
    return (
        read_document(path, Metadata, "frame description")
        if path.is_file()
        else Metadata(version=1)
    )


def files_in(folder: Path, suffixes: tuple[str, ...] = FRAME_SUFFIXES) -> list[Path]:
    """A folder's files with these endings, less hidden ones such as those that macOS adds."""
    with reading(folder):
        paths = sorted(folder.iterdir())
    return [
        p for p in paths if p.suffix.lower() in suffixes and p.name[0] != "." and not p.is_dir()
    ]


def folders_in(folder: Path) -> list[Path]:
    """A folder's folders, less hidden ones."""
    with reading(folder):
        return sorted(p for p in folder.iterdir() if p.name[0] != "." and p.is_dir())


def frame_in(folder: Path, index: int | None) -> Path:
    """A captured scene's frame, counted from the shortest exposure; the best exposed if None."""
    scene = read_scene(folder)
    if scene.status != "complete" or scene.verdict is None:
        raise PolcamError(folder, "is an unfinished scene", "Give one of its frames by name")
    if index is not None and index >= len(scene.frames):
        raise PolcamError(
            folder, f"has no frame {index}", f"Give --frame 0 to {len(scene.frames) - 1}"
        )
    path = folder / (scene.verdict.best if index is None else scene.frames[index])
    if not metadata_path(path).is_file():
        raise PolcamError(metadata_path(path), "is missing", "Copy the whole scene folder again")
    return path


def write_frame(path: Path, codes: Array, metadata: Metadata) -> None:
    """Write uint8 or uint16 codes as a .raw file with its metadata."""
    data = codes.astype(codes.dtype.newbyteorder("<"), copy=False).tobytes()
    metadata = replace(
        metadata,
        pixel_format="8" if codes.itemsize == 1 else "16",
        size=codes.shape[::-1],
        sha256=hashlib.sha256(data).hexdigest(),
    )
    # Metadata first: a frame must never exist without the exposure that gives it meaning.
    write_document(metadata_path(path), metadata)
    write_bytes(path, data)


def read_frame(path: Path, options: FrameOptions) -> Frame:
    """A frame's file, or the frame of a captured scene that the options pick."""
    if is_scene(path):
        path = frame_in(path, options.frame)
    frame = load_frame(path, describe(path, options))
    # Only a frame that capture wrote can have a scene description beside it.
    if frame.metadata.requested_us is not None and is_scene(path.parent):
        return dataclasses.replace(frame, labels=read_scene(path.parent).labels)
    return frame


def describe(path: Path, options: FrameOptions) -> Metadata:
    """A frame's metadata with the user's options laid over it."""
    return _overridden(read_metadata(path), options)


def load_frame(path: Path, metadata: Metadata) -> Frame:
    """The frame in a file whose metadata has been read."""
    suffix = path.suffix.lower()
    with reading(path):
        if path.stat().st_size == 0:
            raise PolcamError(path, "is empty", "Copy it from the camera or the card again")
    if suffix in (".jpg", ".jpeg"):
        raise PolcamError(path, "is a JPEG, which cannot hold a polarization mosaic", _SAVE_RAW)
    if suffix in (".exr", ".hdr"):
        raise PolcamError(
            path, "is an HDR image, not a frame", "To look at it, use `polcam preview`"
        )
    if suffix not in FRAME_SUFFIXES:
        raise PolcamError(
            path, "is not a kind of frame that polcam reads", f"Give {', '.join(FRAME_SUFFIXES)}"
        )
    assumptions = []
    if suffix == ".raw":
        codes, pixel_format = rasters.read_raw(path, metadata.pixel_format, metadata.size)
        if metadata.pixel_format is None:
            assumptions.append(f"{pixel_format}-bit pixels, going by the file's size")
        metadata = replace(metadata, pixel_format=pixel_format)
    else:
        codes = rasters.read_npy(path) if suffix == ".npy" else rasters.read_image(path)
        metadata = replace(metadata, pixel_format=None)
    if metadata.sha256:
        _check_sum(path, metadata.sha256)
    if metadata.exposure_us is None:
        try:
            if seconds := duration_in(path.stem):
                metadata = replace(metadata, exposure_us=round(seconds * 1e6, 6))
                assumptions.append("exposure taken from the file's name")
        except ValueError as error:
            assumptions.append(f"no exposure taken from the file's name: {error}")
    return _frame(path, codes, metadata, assumptions)


def verify_frame(path: Path) -> None:
    """Refuse a captured frame that is missing, damaged or without its metadata."""
    _check_sum(path, read_document(metadata_path(path), Metadata, "frame description").sha256)


def _check_sum(path: Path, sha256: str | None) -> None:
    with reading(path):
        found = hashlib.sha256(path.read_bytes()).hexdigest()
    if sha256 and sha256.lower() != found:
        cause = f"is damaged: it does not match the checksum in {metadata_path(path).name}"
        raise PolcamError(
            path, cause, "Copy it again, or delete the sha256 line to use it as it is"
        )


def frame_of(codes: Array, options: FrameOptions) -> Frame:
    """A frame that is already in memory, read by the same rules as a file."""
    metadata = replace(_overridden(Metadata(version=1), options), pixel_format=None)
    return _frame(Path("array"), np.asarray(codes), metadata, [])


def _overridden(metadata: Metadata, options: FrameOptions) -> Metadata:
    names = ("pixel_format", "size", "offset", "flip", "black", "white", "sensor")
    given = {name: getattr(options, name) for name in names}
    return replace(metadata, **{name: value for name, value in given.items() if value is not None})


def _frame(path: Path, samples: Array, metadata: Metadata, assumptions: list[str]) -> Frame:
    codes = _single_channel(path, samples)
    black, white = _levels(path, codes, metadata, assumptions)
    codes, phase, origin = _upright(path, codes, metadata, assumptions)
    return Frame(path.name, codes, black, white, phase, origin, metadata, tuple(assumptions))


def _single_channel(path: Path, samples: Array) -> Array:
    channels = samples.shape[2] if samples.ndim == 3 else 1
    if samples.ndim not in (2, 3) or channels not in (1, 3, 4) or samples.dtype.kind not in "uif":
        raise PolcamError(
            path, f"holds {samples.dtype} in the shape {samples.shape}", "Give one 2-D mosaic"
        )
    height, width = samples.shape[:2]
    rasters.check_pixels(path, width, height)
    codes = samples if samples.ndim == 2 else samples[..., 0]
    others = [samples[..., k] for k in range(1, channels)]
    # A fourth channel passes if it is an even alpha; otherwise these may be four angle images.
    if not all(np.array_equal(codes, c) for c in others[:2]) or any(np.ptp(c) for c in others[2:]):
        raise PolcamError(path, "is a colour picture, not a polarization mosaic", _SAVE_RAW)
    if width % 2 or height % 2 or not codes.size:
        cause = f"is {width}x{height}, which is not a whole number of 2x2 polarizer units"
        raise PolcamError(path, cause, "Crop it to an even size, keeping the top left corner")
    if codes.dtype.kind == "f" and not np.isfinite(codes).all():
        raise PolcamError(path, "holds NaN or infinity", "Give the frame as the camera recorded it")
    native = codes.dtype.newbyteorder("=")
    kind = native if native in (np.uint8, np.uint16) else np.float32
    # A mapped file is copied, so that it is not held open.
    return np.array(codes, kind) if isinstance(codes, np.memmap) else np.asarray(codes, kind)


def _levels(
    path: Path, codes: Array, metadata: Metadata, assumptions: list[str]
) -> tuple[float, float]:
    """Black and white, in codes."""
    top, white = float(codes.max()), metadata.white
    if white is not None:
        # Most likely 12-bit units typed for a left-aligned file: nearly all would count as clipped.
        if top > 4 * white:
            cause = f"has codes up to {top:g}, far over the white level of {white:g}"
            raise PolcamError(path, cause, "Give --white and --black in the file's own codes")
    elif codes.dtype == np.uint8:
        white = 255
    elif metadata.pixel_format in ("12p", "12Packed"):
        white = packing.WHITE_12_BIT
    elif codes.dtype == np.uint16:
        left = packing.is_left_aligned(codes)
        white = packing.WHITE_LEFT_ALIGNED if left else packing.WHITE_12_BIT
        assumptions.append(f"{'left' if left else 'right'}-aligned samples, so white is {white}")
    elif top <= 1:
        white = 1
        assumptions.append("white is 1")
    else:
        cause = f"has values up to {top:g} in a type that does not tell its white level"
        raise PolcamError(path, cause, "Give --white, such as 255, 4095 or 65520")
    black = metadata.black or 0.0
    if black >= white:
        cause = f"its black level, {black:g}, is not below its white level, {white:g}"
        raise PolcamError(path, cause, "Give --black and --white in the file's own codes")
    return black, white


def _upright(
    path: Path, codes: Array, metadata: Metadata, assumptions: list[str]
) -> tuple[Array, tuple[int, int], tuple[int, int] | None]:
    """Whole units, upright, and the first one's place in the period and on the sensor."""
    placed = metadata.offset is not None or codes.shape == FULL_SHAPE
    if not placed:
        assumptions.append("the crop starts on a multiple of 4")
    phase, origin = [], []
    for axis, name in enumerate("yx"):
        start = metadata.offset[1 - axis] if metadata.offset else 0
        if name in (metadata.flip or ""):
            codes = np.flip(codes, axis)
            start = FULL_SHAPE[axis] - start - codes.shape[axis]
            assumptions.append(f"the flip in {name} was undone")
        if start % 2:
            codes, start = codes[1:-1] if axis == 0 else codes[:, 1:-1], start + 1
            assumptions.append(f"half a unit was dropped at each end in {name}")
        origin.append(start)
        phase.append((start // 2 + (metadata.colours == "BGGR")) % 2)
    if not codes.size:
        raise PolcamError(path, "holds no whole 2x2 unit at this offset", "Give a larger crop")
    return codes, (phase[0], phase[1]), (origin[0], origin[1]) if placed else None

"""Arrays of codes from .raw, image and NumPy files, and pictures to PNG or JPEG."""

from __future__ import annotations

import base64
from pathlib import Path

import cv2
import numpy as np

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes
from polcam.options import PixelFormat
from polcam.sensor import packing
from polcam.sensor.layout import FULL_SHAPE, Array

MAX_PIXELS = 100_000_000
IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")
_DAMAGED = "is damaged or cut short", "Copy it from the camera or the card again"


def check_pixels(subject: Path | str, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        cause = f"at {width}x{height} it is over the limit of {MAX_PIXELS // 10**6} megapixels"
        raise PolcamError(subject, cause, "Crop it")


def read_raw(
    path: Path, pixel_format: PixelFormat | None, size: tuple[int, int] | None
) -> tuple[Array, PixelFormat]:
    """A headerless buffer and its format. Without a `size` it is a full frame."""
    height, width = shape = size[::-1] if size else FULL_SHAPE
    check_pixels(path, width, height)
    if width % 2 or height % 2:
        raise PolcamError(
            path, f"its size is given as {width}x{height}", "Give an even width and height"
        )
    formats = [pixel_format] if pixel_format else list(packing.BITS)
    expected = {name: packing.byte_count(name, shape) for name in formats}
    with reading(path):
        length = path.stat().st_size
    fitting = [name for name in formats if expected[name] == length]
    if not fitting:
        sizes = ", ".join(f"{count:,} ({name})" for name, count in expected.items())
        cause = f"has {length:,} bytes, but a {width}x{height} frame has {sizes}"
        raise PolcamError(
            path, cause, "If it is a crop, give --size WIDTHxHEIGHT; if not, copy it again"
        )
    if len(fitting) > 1:
        cause = "holds packed 12-bit pixels, and its size cannot tell which packing"
        raise PolcamError(
            path, cause, "Give --format 12p or --format 12Packed, as the camera was set"
        )
    with reading(path):
        return packing.unpack(np.fromfile(path, np.uint8, length).data, fitting[0], shape), fitting[
            0
        ]


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    """An image's samples as stored: (rows, columns), or with channels last in OpenCV's order."""
    import imagesize  # with urllib, which a .raw need not wait for

    with reading(path), path.open("rb") as file:
        width, height = imagesize.get(file, exif_rotation=False)
        if width <= 0:
            raise PolcamError(path, *_DAMAGED)
        check_pixels(path, width, height)
        file.seek(0)
        data = np.frombuffer(file.read(), np.uint8)
    try:
        _, pages = cv2.imdecodemulti(data, flags, None, (0, 2))
    except cv2.error as error:
        raise PolcamError(path, *_DAMAGED) from error
    if not pages:
        raise PolcamError(path, *_DAMAGED)
    # A second page of another size is a thumbnail.
    if len(pages) > 1 and pages[1].shape == pages[0].shape:
        raise PolcamError(path, "holds several frames", "Save each in a file of its own")
    return pages[0]


def read_photograph(path: Path) -> Array | None:
    """A JPEG or other colour picture as upright (rows, columns, RGB) in [0, 1]; else None."""
    jpeg = path.suffix.lower() in PICTURE_SUFFIXES[1:]
    if not jpeg and path.suffix.lower() not in IMAGE_SUFFIXES:
        return None
    picture = read_image(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)[..., ::-1]
    if not jpeg and (picture.dtype.kind != "u" or not np.ptp(picture, axis=2).any()):
        return None
    return picture / np.float32(np.iinfo(picture.dtype).max)


def read_npy(path: Path) -> Array:
    """A NumPy array, mapped so that its shape can be checked before it is read."""
    try:
        with reading(path):
            return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, SyntaxError) as error:
        raise PolcamError(
            path, f"is not a whole array of numbers ({error})", _DAMAGED[1]
        ) from error


def write_picture(path: Path, picture: Array) -> None:
    """Write (rows, columns, RGB) or (rows, columns) codes in the format that the name asks for."""
    write_bytes(path, _encoded(picture, path.suffix))


def data_url(picture: Array, kind: str = "jpeg") -> str:
    """A picture as text for a web page."""
    return f"data:image/{kind};base64,{base64.b64encode(_encoded(picture, f'.{kind}')).decode()}"


def _encoded(picture: Array, suffix: str) -> bytes:
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, ordered)[1].tobytes()

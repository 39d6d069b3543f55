"""The pixel formats of a headerless buffer."""

from __future__ import annotations

import numpy as np

from polcam.options import PixelFormat
from polcam.sensor.layout import Array

BITS: dict[PixelFormat, int] = {"8": 8, "12p": 12, "12Packed": 12, "16": 16}
WHITE_12_BIT = 4095
WHITE_LEFT_ALIGNED = WHITE_12_BIT << 4


def byte_count(pixel_format: PixelFormat, shape: tuple[int, int]) -> int:
    return shape[0] * shape[1] * BITS[pixel_format] // 8


def unpack(data: bytes | memoryview, pixel_format: PixelFormat, shape: tuple[int, int]) -> Array:
    """(rows, columns) codes: uint8 for 8 bits, else uint16."""
    if BITS[pixel_format] != 12:
        return np.frombuffer(data, "u1" if pixel_format == "8" else "<u2").reshape(shape)
    a, b, c = np.frombuffer(data, np.uint8).reshape(-1, 3).T.astype(np.uint16, order="C")
    first = a | (b & 15) << 8 if pixel_format == "12p" else a << 4 | b & 15
    return np.stack([first, b >> 4 | c << 4], 1).reshape(shape)


def is_left_aligned(codes: Array) -> bool:
    """Whether 12-bit samples sit at the top of these 16-bit codes, as this camera puts them."""
    if codes.max() > WHITE_12_BIT:
        return True
    # Photosites that the camera corrected as defects fall between the steps of 16.
    return bool(np.count_nonzero(codes & 15) <= 0.01 * np.count_nonzero(codes))

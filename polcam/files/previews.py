"""Pictures that say in a comment that polcam drew them, so that none is taken for a frame."""

from __future__ import annotations

import io
from pathlib import Path

from polcam.files.atomic import write_bytes
from polcam.files.rasters import PICTURE_SUFFIXES
from polcam.sensor.layout import Array

_MARK = "polcam preview "


def write_preview(path: Path, picture: Array, fingerprint: str = "") -> None:
    """Write (rows, columns, RGB) uint8 as PNG or JPEG. OpenCV 4.11 cannot add the comment."""
    from PIL import Image, PngImagePlugin

    image, buffer = Image.fromarray(picture), io.BytesIO()
    if path.suffix.lower() == ".png":
        texts = PngImagePlugin.PngInfo()
        texts.add_text("comment", _MARK + fingerprint)
        image.save(buffer, "PNG", pnginfo=texts, compress_level=1)
    else:
        image.save(buffer, "JPEG", comment=_MARK + fingerprint, quality=95)
    write_bytes(path, buffer.getvalue())


def is_preview(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and _mark(path, False) is not None


def preview_fingerprint(path: Path) -> str | None:
    """None unless it is a whole preview."""
    return _mark(path, True)


def _mark(path: Path, whole: bool) -> str | None:
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as image:
            comment = image.info.get("comment", "")
            text = comment.decode("latin-1") if isinstance(comment, bytes) else comment
            if not text.startswith(_MARK):
                return None
            if whole:
                image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return text.removeprefix(_MARK)

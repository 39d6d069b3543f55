"""A picture to look at."""

from __future__ import annotations

from pathlib import Path

from polcam.api.reconstruct import reconstruct
from polcam.display.sheet import compose
from polcam.files.atomic import check_outputs
from polcam.files.exr import HDR_SUFFIXES, read_any_exr
from polcam.files.rasters import PICTURE_SUFFIXES, write_picture
from polcam.options import DEFAULTS, Options, View, check_choice, check_range
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array


def preview(
    source: str | Path | StokesImage,
    output: str | Path | None = None,
    view: View = "picture",
    stops: float = 0.0,
    options: Options = DEFAULTS,
    angle_deg: float = 0.0,
) -> Array:
    """A view, (rows, columns, RGB) uint8, of an image, any tool's EXR or a frame.

    A frame is first reconstructed with `options`. `angle_deg` turns the virtual polarizer. Writes a
    PNG or JPEG if `output` is given.
    """
    check_choice("--view", view, View)
    check_range("--stops", stops, -40, 40)
    if output is not None:
        inputs = [] if isinstance(source, StokesImage) else [Path(source)]
        check_outputs([Path(output)], inputs, *PICTURE_SUFFIXES)
    check_range("--angle", angle_deg, -360, 360)
    name = "the image" if isinstance(source, StokesImage) else str(source)
    if not isinstance(source, StokesImage):
        path = Path(source)
        hdr = path.suffix.lower() in HDR_SUFFIXES
        source = read_any_exr(path)[0] if hdr else reconstruct(path, None, options)
    picture = compose(source, view, stops, angle_deg, name)
    if output is not None:
        write_picture(Path(output), picture)
    return picture

"""A picture to look at."""

from __future__ import annotations

from pathlib import Path

from polcam.api.reconstruct import reconstruct
from polcam.display.views import render
from polcam.files.atomic import check_outputs
from polcam.files.exr import read_exr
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
) -> Array:
    """A view, (rows, columns, RGB) uint8, of an image, an EXR or a frame.

    A frame is first reconstructed with `options`. Writes a PNG or JPEG if `output` is given.
    """
    check_choice("--view", view, View)
    check_range("--stops", stops, -40, 40)
    if output is not None:
        inputs = [] if isinstance(source, StokesImage) else [Path(source)]
        check_outputs([Path(output)], inputs, *PICTURE_SUFFIXES)
    if not isinstance(source, StokesImage):
        is_exr = Path(source).suffix.lower() == ".exr"
        source = read_exr(source) if is_exr else reconstruct(source, None, options)
    picture = render(source, view, stops)
    if output is not None:
        write_picture(Path(output), picture)
    return picture

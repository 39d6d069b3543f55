"""Video files: H.264 for ordinary screens, and HDR10 in H.265."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import av.filter

from polcam.errors import PolcamError
from polcam.files.atomic import replacing
from polcam.sensor.layout import Array

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
PEAK_NITS = 1000
_LEAST_SIDE = 16
_SRGB = {"color_primaries": "bt709", "color_trc": "iec61966-2-1", "colorspace": "bt709"}
_HDR10 = {
    "color_primaries": "bt2020",
    "color_trc": "smpte2084",
    "colorspace": "bt2020nc",
    # The usual mastering display: P3 and D65, in steps of 0.00002 and of 0.0001 nits.
    "x265-params": "log-level=none:hdr10=1:master-display=G(13250,34500)B(7500,3000)"
    f"R(34000,16000)WP(15635,16450)L({PEAK_NITS * 10_000},1)",
}


def write_video(path: Path, pictures: Iterable[Array], fps: float, hdr10: bool) -> None:
    """Pictures, (rows, columns, RGB), are uint8 sRGB, or for HDR10 uint16 PQ in BT.2020.

    With no pictures it writes nothing.
    """
    pictures = iter(pictures)
    first = next(pictures, None)
    if first is None:
        return
    rows, columns = (side // 2 * 2 for side in first.shape[:2])  # as halved colour needs
    if min(rows, columns) < _LEAST_SIDE:
        raise PolcamError(path, f"would be under {_LEAST_SIDE} pixels a side", "Give larger frames")
    rate = Fraction(fps).limit_denominator(1001)
    codec, given, stored, matrix = (
        ("libx265", "rgb48le", "yuv420p10le", "bt2020")
        if hdr10
        else ("libx264", "rgb24", "yuv420p", "bt709")
    )
    settings = (_HDR10 if hdr10 else _SRGB) | {
        "crf": "18",
        "preset": "veryfast",
        "color_range": "tv",
    }
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(None, columns, rows, av.VideoFormat(given), time_base=1 / rate),
        graph.add("scale", f"out_color_matrix={matrix}:out_range=tv:flags=accurate_rnd+bicubic"),
        graph.add("format", stored),
        graph.add("buffersink"),
    ).configure()
    kind = CONTAINERS[path.suffix.lower()]
    with replacing(path) as file, _as_os_error(), av.open(file, "w", kind) as container:
        stream: Any = container.add_stream(codec, rate, settings)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = columns, rows, stored
        if hdr10 and kind != "matroska":
            context.codec_tag = "hvc1"  # the only tag that Apple's players take
        for number, picture in enumerate(chain([first], pictures)):
            frame = av.VideoFrame.from_ndarray(picture[:rows, :columns].copy(), given)
            frame.pts, frame.time_base = number, 1 / rate
            graph.vpush(frame)
            container.mux(stream.encode(graph.vpull()))
        container.mux(stream.encode(None))


@contextmanager
def _as_os_error() -> Iterator[None]:
    """After a failed write, closing fails too, and would hide the cause."""
    try:
        yield
    except av.FFmpegError as error:
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise OSError(cause.errno, cause.strerror) from error

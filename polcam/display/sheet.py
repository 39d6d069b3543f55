"""Pictures with legends and captions, and several on one sheet."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from polcam.display.views import NEEDS_POLARIZATION, Legend, legend, render
from polcam.errors import PolcamError
from polcam.options import View
from polcam.sensor.images import Flag, StokesImage
from polcam.sensor.layout import Array

_CAPTION, _BAR = 30, 12  # pixels high
_GAP = 3
_PAPER, _INK = 24, (235, 235, 235)
_CELL = 408  # pixels wide
_STRIP_STOPS = (-6, -3, 0, 3)
_TITLES: dict[View, str] = {
    "picture": "Picture",
    "durand": "Durand and Dorsey",
    "reinhard": "Reinhard",
    "stops": "Stops from white",
    "dolp": "DoLP",
    "aolp": "AoLP",
    "polarizer": "Polarizer at {angle:g} deg",
    "glare-free": "Glare-free",
    "clipping": "Photosites clipped",
}


def compose(image: StokesImage, view: View, stops: float, angle_deg: float, name: str) -> Array:
    """Any view, with its legend. One that the image cannot give is refused under `name`."""
    if lack := _lack(image, view):
        raise PolcamError(name, f"{lack}, so it has no {view} view", "Choose another --view")
    if view not in ("strip", "sheet"):
        return with_legend(render(image, view, stops, angle_deg), legend(view, stops))
    small = shrunk(image, _CELL)
    cells = {f"{stops + n:+g} stops": render(small, "exposure", stops + n) for n in _STRIP_STOPS}
    if view == "strip":
        return sheet(cells, len(cells))
    views = {
        title.format(angle=angle_deg): with_legend(
            render(small, each, stops, angle_deg), legend(each, stops)
        )
        for each, title in _TITLES.items()
        if not _lack(image, each)
    }
    return sheet(dict(list(cells.items())[:3]) | views, 3 if len(views) < 8 else 4)


def _lack(image: StokesImage, view: View) -> str:
    unknown = (image.flags & Flag.POLARIZATION_UNKNOWN).all
    if view in NEEDS_POLARIZATION and unknown() and not image.stokes[1:].any():
        return "holds no polarization"
    return (
        "does not record what clipped" if view == "clipping" and not image.provenance.facts else ""
    )


def shrunk(image: StokesImage, width: int) -> StokesImage:
    """At this width, or less if it is tall. Light is averaged; clipping and flags are sampled."""
    rows, columns = image.clipped.shape
    scale = min(width / columns, 2 * width / rows)
    size = max(round(columns * scale), 1), max(round(rows * scale), 1)
    stokes = np.array(
        [cv2.resize(part, size, interpolation=cv2.INTER_AREA) for part in image.stokes]
    )
    clipped, flags = (
        cv2.resize(x, size, interpolation=cv2.INTER_NEAREST) for x in (image.clipped, image.flags)
    )
    return StokesImage(stokes, clipped, flags, provenance=image.provenance)


def with_legend(picture: Array, key: Legend | None) -> Array:
    if key is None:
        return picture
    width, count = picture.shape[1], len(key.labels)
    zoom = max(width // 800 + 1, 1) if width > 800 else 1
    strip = np.full((zoom * (_BAR + _CAPTION - 6), width, 3), _PAPER, np.uint8)
    strip[zoom * 2 : zoom * _BAR] = key.colours[np.arange(width) * len(key.colours) // width]
    places = (
        (np.arange(count) + 0.5) / count if len(key.colours) == count else np.linspace(0, 1, count)
    )
    for label, place in zip(key.labels, places, strict=True):
        (length, _), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * zoom, 1)
        left = min(max(round(place * width - length / 2), 2), width - length - 2)
        _write(strip, label, (left, zoom * (_BAR + 16)), 0.45 * zoom)
    return np.vstack([picture, strip])


def sheet(pictures: Mapping[str, Array], columns: int) -> Array:
    """Pictures of one width, each under its caption."""
    named, rows = list(pictures.items()), []
    for first in range(0, len(named), columns):
        height, cells = max(len(picture) for _, picture in named[first : first + columns]), []
        for caption, picture in named[first : first + columns]:
            margins = [(_CAPTION, _GAP + height - len(picture)), (_GAP, _GAP), (0, 0)]
            cells.append(np.pad(picture, margins, constant_values=_PAPER))
            _write(cells[-1], caption, (8, 21), 0.55)
        rows.append(np.hstack(cells + [np.full_like(cells[0], _PAPER)] * (columns - len(cells))))
    return np.vstack(rows)


def _write(picture: Array, text: str, at: tuple[int, int], size: float) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, _INK, 1, cv2.LINE_AA)

"""An evaluation as CSV, JSON or one HTML page that needs nothing else."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from polcam.display.views import render
from polcam.evaluation.metrics import METRICS, NITS, stops
from polcam.evaluation.results import Evaluation
from polcam.files.atomic import write_bytes
from polcam.files.rasters import data_url
from polcam.files.tables import as_csv
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array

REPORT_SUFFIXES = (".html", ".csv", ".json")
_CROP = 256
_STOPS = (-10, 8)  # about white: what a picture's codes span, so that the page can expose it
_ERROR_STOPS = 2


@dataclass(frozen=True)
class Tile:
    """One method's crop of one scene. The views are data URLs."""

    method: str
    views: dict[str, str]
    scores: dict[str, float]
    trained_on: bool = False


def crop_of(lost: Array) -> tuple[slice, slice]:
    """The window that is nearest to half clipped, which shows both a highlight and its surround."""
    height, width = (min(side, _CROP) for side in lost.shape[:2])
    shares = cv2.blur(np.asarray(lost.any(-1), np.float32), (width, height), anchor=(0, 0))
    shares = shares[: len(lost) - height + 1, : lost.shape[1] - width + 1]
    top, left = np.unravel_index(np.abs(shares - 0.45).argmin(), shares.shape)
    return slice(top, top + height), slice(left, left + width)


def views_of(
    image: StokesImage, truth: StokesImage, crop: tuple[slice, slice], visible: Array | None
) -> dict[str, str]:
    rows, columns = crop
    part = StokesImage(image.stokes[:, rows, columns], image.clipped[crop], image.flags[crop])
    level = np.log2(np.maximum(part.stokes[0] / 2, 1e-9))
    error = stops(part.stokes[0].mean(-1), truth.stokes[0][crop].mean(-1)) / _ERROR_STOPS
    # White where it is right, through red for too bright and blue for too dark.
    over, under = error.clip(0, 1), (-error).clip(0, 1)
    pictures = {
        "light": np.interp(level, _STOPS, (0, 255)),
        "dolp": render(part, "dolp"),
        "aolp": render(part, "aolp"),
        "error": 255 * np.dstack([1 - under, 1 - 0.85 * (over + under), 1 - over]),
    }
    if visible is not None:
        heat = np.rint(255 * visible[crop]).astype(np.uint8)
        pictures["visible"] = cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO)[..., ::-1]
    return {
        name: data_url(np.rint(picture).astype(np.uint8), "png" if name == "light" else "jpeg")
        for name, picture in pictures.items()
    }


def as_values(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "version": 1,
        "nits_at_white": 2 * NITS,
        "summary": [dataclasses.asdict(summary) for summary in evaluation.summary()],
        "rows": [dataclasses.asdict(row) for row in evaluation.rows],
        "notes": evaluation.notes,
        "errors": [str(error) for error in evaluation.errors],
    }


def write_report(path: Path, evaluation: Evaluation, tiles: dict[str, list[Tile]]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".json":
        text = json.dumps(as_values(evaluation), indent=2)
    else:
        text = _csv(evaluation) if suffix == ".csv" else _html(evaluation, tiles)
    write_bytes(path, text.encode(errors="replace"))  # file names can hold bytes that are not text


def _csv(evaluation: Evaluation) -> str:
    keys = evaluation.metrics()
    rows = ([r.scene, r.method, r.trained_on, *map(r.scores.get, keys)] for r in evaluation.rows)
    return as_csv(["scene", "method", "trained_on", *keys], rows)


def _html(evaluation: Evaluation, tiles: dict[str, list[Tile]]) -> str:
    source = (resources.files("polcam.evaluation") / "report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        evaluation=evaluation,
        metrics={key: METRICS[key] for key in evaluation.metrics()},
        tiles=tiles,
        visible="jod" in evaluation.metrics(),
        span=_STOPS,
        error_stops=_ERROR_STOPS,
        nits=2 * NITS,
    )

"""A data set's manifest, card and index page."""

from __future__ import annotations

from collections import Counter
from importlib import resources
from pathlib import Path
from typing import Any, get_args

import jinja2

from polcam.files import pairs
from polcam.files.atomic import write_bytes
from polcam.files.frames import read_metadata
from polcam.files.tables import as_csv
from polcam.options import ExportOptions
from polcam.publishing.scene import BLACK, WHITE
from polcam.sensor.scene import Scene
from polcam.version import VERSION


def manifest_row(source: Path, scene: Scene, pair: pairs.Pair) -> dict[str, Any]:
    frames, labels = [read_metadata(source / name) for name in scene.frames], scene.labels
    about = frames[0]
    return {
        "time": scene.time,
        "snapshot_exposure_us": pair.exposure_us,
        "clipped_percent": pair.clipped_percent,
        "bracket_exposures_us": " ".join(f"{frame.exposure_us:.10g}" for frame in frames),
        "gain_db": about.gain_db,
        "bits": 8 if about.pixel_format == "8" else 12,
        "camera": about.camera,
        "simulated": about.simulated,
        "lens": labels.lens,
        "f_number": labels.f_number,
        "filter": labels.filter,
        "place": labels.place or "",
        "notes": labels.notes or "",
        "tags": ", ".join(labels.tags),
        "snapshot_sha256": pair.sha256[pairs.SNAPSHOT_FILE],
        "truth_sha256": pair.sha256[pairs.TRUTH_FILE],
        "truth_mosaic_sha256": pair.sha256[pairs.MOSAIC_FILE],
    }


def write_papers(
    folder: Path,
    rows: list[dict[str, Any]],
    places: int,
    left_out: dict[str, str],
    options: ExportOptions,
) -> None:
    counts = Counter(row["split"] for row in rows)
    values = {
        "rows": rows,
        "places": places,
        "counts": {split: counts[split] for split in get_args(pairs.Split) if counts[split]},
        "simulated": sum(row["simulated"] for row in rows),
        "left_out": left_out,
        "options": options,
        "seed": options.seed,
        "version": VERSION,
        "black": BLACK,
        "white": WHITE,
    }
    texts = {"left_out.csv": as_csv(["scene", "reason"], left_out.items())}
    for name, template in (("README.md", "card.md"), ("index.html", "index.html")):
        source = (resources.files("polcam.publishing") / template).read_text(encoding="utf-8")
        texts[name] = jinja2.Template(source, autoescape=True).render(values) + "\n"
    texts[pairs.MANIFEST_FILE] = as_csv(list(rows[0]), (list(row.values()) for row in rows))
    for name, text in texts.items():
        write_bytes(folder / name, text.encode(errors="replace"))

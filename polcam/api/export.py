"""Sessions to a data set that is ready to publish."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from polcam.errors import PolcamError, reading, writing
from polcam.files import pairs, scenes
from polcam.files.documents import write_document
from polcam.options import ExportOptions, Options
from polcam.pipeline import profiles
from polcam.progress import Progress, silent
from polcam.publishing.papers import manifest_row, write_papers
from polcam.publishing.scene import export_scene
from polcam.publishing.splits import split_places


@dataclass(frozen=True)
class Exported:
    splits: dict[str, str]  # by scene
    left_out: dict[str, str]  # why, by scene
    errors: list[PolcamError]  # of those that are damaged


def export(
    sessions: Iterable[str | Path],
    output: str | Path,
    options: ExportOptions | None = None,
    progress: Progress = silent,
) -> Exported:
    """Write, resume or bring up to date the data set in `output`. The sessions are only read."""
    folder, options = Path(output), options or ExportOptions()
    sources = _scenes([Path(os.path.abspath(session)) for session in sessions], folder)
    profile_for = profiles(Options(calib=options.calib))
    _claim(folder)
    rows, places, done = [], [], Exported({}, {}, [])
    for number, (name, source) in enumerate(sources.items()):
        progress(number, len(sources), "")
        try:
            if why := scenes.unwanted(source, brackets=True):
                done.left_out[name] = why
                continue
            scene = scenes.read_scene(source)
            pair = export_scene(
                source, scene, folder / "scenes" / name, profile_for(source), options
            )
        except PolcamError as error:
            if Path(os.path.abspath(error.subject)).is_relative_to(os.path.abspath(folder)):
                raise  # the output cannot be written, which no other scene will mend
            done.errors.append(PolcamError(*error.args))
            # Without the path, which is not for publishing.
            done.left_out[name] = f"{Path(error.subject).name}: {error.cause}"
            continue
        rows.append({"scene": name, "folder": f"scenes/{name}"} | manifest_row(source, scene, pair))
        places.append(" ".join((scene.labels.place or source.parent.name).casefold().split()))
    if not rows:
        raise (
            done.errors[0]
            if done.errors
            else PolcamError("export", "there is no finished bracket", "Give other sessions")
        )
    splits = split_places(
        places, options.test_percent / 100, options.validation_percent / 100, options.seed
    )
    rows = [{"split": splits[place]} | row for place, row in zip(places, rows, strict=True)]
    done.splits.update((row["scene"], row["split"]) for row in rows)
    write_papers(folder, rows, len(splits), done.left_out, options)
    with writing(folder):
        # A scene that was rejected since the last export must not be published by accident.
        for name, why in done.left_out.items():
            if why == "rejected" and pairs.is_pair(folder / "scenes" / name):
                shutil.rmtree(folder / "scenes" / name)
    return done


def _scenes(sessions: list[Path], output: Path) -> dict[str, Path]:
    """Every scene, by the name of its folder in the data set."""
    found: dict[str, Path] = {}
    for session in dict.fromkeys(sessions):
        if not scenes.is_session(session):
            raise PolcamError(
                session, "is not a session", "Give a folder that `polcam capture` wrote"
            )
        if output.resolve().is_relative_to(session.resolve()):
            raise PolcamError(output, "lies in a session", "Give a folder outside it")
        for source in scenes.scenes_in(session):
            name = re.sub(r"[^\w]+", "_", f"{session.name}_{source.name}".lower())
            if found.setdefault(name, source) != source:
                raise PolcamError(
                    source, f"would have the same name as {found[name]}", "Rename one"
                )
    return found


def _claim(folder: Path) -> None:
    with reading(folder):
        taken = os.path.isdir(folder) and any(path.name[0] != "." for path in folder.iterdir())
    if taken and not pairs.is_data_set(folder):
        raise PolcamError(folder, "holds other files", "Give a new or empty folder")
    write_document(folder / pairs.DATA_SET_FILE, pairs.DataSet(version=1))

"""Finding the inputs in files, sessions and folder trees, and naming an output for each."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.collections import stated_exposures
from polcam.files.exr import is_hdr
from polcam.files.frames import files_in, folders_in
from polcam.files.previews import is_preview


@dataclass(frozen=True)
class Job:
    source: Path  # a frame, an HDR image, a captured scene or a bracket's folder
    output: Path
    skipped: str = ""  # why a batch leaves it out
    error: PolcamError | None = None  # why it could not even be looked into
    alone: bool = False  # the user named this one output, so it is made afresh


@dataclass(frozen=True)
class Wanted:
    """What counts as an input: files with these endings, or with none, brackets."""

    endings: tuple[str, ...] = ()
    exposures_given: bool = False  # then any folder of frames is a bracket


def plan(inputs: Sequence[Path], output: Path, endings: Sequence[str], wanted: Wanted) -> list[Job]:
    """A job for each input found, with outputs that mirror the folders and end in `endings[0]`.

    `output` is a file only for one input, and only if it has an ending.
    """
    is_folder = os.path.isdir(output)
    if len(inputs) == 1 and output.suffix and not is_folder and _is_one(inputs[0], wanted):
        return [Job(inputs[0], output, alone=True)]
    if os.path.isfile(output) or (output.suffix.lower() in endings and not is_folder):
        raise PolcamError(output, "names a file where a folder is needed", "Give -o a folder")
    found = {path: _find(path, wanted, output) for path in inputs}
    if len(inputs) == 1 and (first := found[inputs[0]][0]).source == inputs[0]:
        found = {first.source: [replace(first, skipped="")]}  # a scene asked for alone is wanted
    # Two sessions both have a scene_0001, so then each folder is mirrored under its own name.
    nested = _clash([job for jobs in found.values() for job in jobs]) is not None
    planned = [
        replace(job, output=_ended(output, path, job, nested, endings[0]))
        for path, jobs in found.items()
        for job in jobs
    ]
    if clash := _clash(planned):
        one, second = clash
        cause = f"has the same stem as {one.source}, so both would be written to {one.output}"
        raise PolcamError(second.source, cause, "Rename one, or give each its own call")
    return planned


def _find(path: Path, wanted: Wanted, output: Path) -> list[Job]:
    """The inputs in `path`, less any in `output`. A job's output is its place, with no ending."""
    if _is_one(path, wanted, strictly=True):
        skipped = _unwanted(path, wanted) if scenes.is_scene(path) else ""
        return [Job(path, Path(_stem(path)), skipped)]
    jobs = list(_Walk(wanted, {os.path.realpath(output)}).within(path, Path()))
    if not wanted.endings and not jobs and not scenes.is_session(path):
        return [Job(path, Path(_stem(path)))]  # the merge will say what it lacks
    if not jobs:
        kinds = f"{', '.join(wanted.endings)} files" if wanted.endings else "scenes"
        raise PolcamError(path, "holds no frames", f"Give a folder with {kinds}")
    return jobs


@dataclass
class _Walk:
    wanted: Wanted
    seen: set[str] = field(default_factory=set)  # so that a link cannot lead in a circle

    def within(self, folder: Path, place: Path) -> Iterator[Job]:
        self.seen.add(os.path.realpath(folder))
        if scenes.is_session(folder):
            for scene in scenes.scenes_in(folder):
                yield Job(scene, place / scene.name, _unwanted(scene, self.wanted))
            return
        if self.wanted.endings:
            files = [p for p in files_in(folder, self.wanted.endings) if not is_preview(p)]
            # An EXR beside its frame stands for it.
            done = {path.stem for path in files if is_hdr(path)}
            for path in files:
                if path.stem not in done or is_hdr(path):
                    yield Job(path, place / path.stem)
        # Links come last, so that a folder with two names is mirrored under its real one.
        for inner in sorted(folders_in(folder), key=os.path.islink):
            if os.path.realpath(inner) not in self.seen:
                try:
                    yield from self._inner(inner, place / inner.name)
                except PolcamError as error:
                    yield Job(inner, place / inner.name, error=error)

    def _inner(self, folder: Path, place: Path) -> Iterator[Job]:
        if scenes.is_scene(folder):
            yield Job(folder, place, _unwanted(folder, self.wanted))
        elif _is_one(folder, self.wanted, strictly=True):
            yield Job(folder, place)
        else:
            if not (self.wanted.endings or scenes.is_session(folder)) and files_in(folder):
                yield Job(folder, place, "no bracket, as its frames state no exposures that differ")
            yield from self.within(folder, place)


def _is_one(path: Path, wanted: Wanted, strictly: bool = False) -> bool:
    """Whether it is one input. `strictly`, a folder's frames must look like a bracket's."""
    if scenes.is_scene(path) or not os.path.isdir(path):
        return True
    if wanted.endings or scenes.is_session(path):
        return False
    frames = files_in(path)
    if not strictly:
        return bool(frames) or not folders_in(path)
    try:
        return len(frames if wanted.exposures_given else stated_exposures(frames) - {None}) > 1
    except (ValueError, PolcamError):
        return True  # its job will name the cause


def _unwanted(scene: Path, wanted: Wanted) -> str:
    try:
        return scenes.unwanted(scene, brackets=not wanted.endings)
    except PolcamError:
        return ""  # its job will report that


def _stem(source: Path) -> str:
    return Path(os.path.abspath(source)).name if os.path.isdir(source) else source.stem


def _ended(output: Path, given: Path, job: Job, nested: bool, ending: str) -> Path:
    folder = output / _stem(given) if nested and job.source != given else output
    return folder / f"{job.output}{ending}"


def _clash(jobs: Sequence[Job]) -> tuple[Job, Job] | None:
    taken: dict[str, Job] = {}
    for job in jobs:
        # Windows and macOS take these spellings for one name.
        first = taken.setdefault(unicodedata.normalize("NFC", str(job.output)).casefold(), job)
        if first is not job:
            return first, job
    return None

"""Which files make up a bracket, and the exposure of each."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from polcam.errors import PolcamError
from polcam.files import frames, scenes
from polcam.files.durations import duration_in
from polcam.options import BracketOptions
from polcam.sensor.frame import Labels, Metadata

MOST_FRAMES = 1000


@dataclass(frozen=True)
class Entry:
    path: Path
    metadata: Metadata  # with the user's options laid over it


@dataclass(frozen=True)
class Listing:
    folder: Path
    entries: tuple[Entry, ...]
    labels: Labels
    warnings: tuple[str, ...]


def list_frames(source: Path, options: BracketOptions) -> Listing:
    """The frames of a captured scene, of any other folder, or of a single file."""
    labels, warnings = Labels(), []
    if captured := scenes.is_scene(source):
        scene = scenes.read_scene(source)
        labels, paths = scene.labels, [source / name for name in scene.frames]
        if scene.status != "complete":
            if not options.partial:
                remedy = "Give --partial to use the frames that it has"
                raise PolcamError(source, "is an unfinished scene", remedy)
            paths = frames.files_in(source)
            warnings.append(f"The scene is unfinished, with {len(paths)} frames.")
        if scene.rejected:
            warnings.append("The scene is marked as rejected.")
    elif scenes.is_session(source):
        raise PolcamError(source, "is a session", "Give one of its scenes")
    else:
        paths = frames.files_in(source) if os.path.isdir(source) else [source]
    if not paths:
        remedy = f"Give a folder with {', '.join(frames.FRAME_SUFFIXES)} files"
        raise PolcamError(source, "holds no frames", remedy)
    if len(paths) > MOST_FRAMES:
        cause = f"holds {len(paths):,} frames, over the limit of {MOST_FRAMES:,}"
        raise PolcamError(source, cause, "Give each bracket a folder of its own")
    entries = []
    for path in paths:
        try:
            if captured and not frames.metadata_path(path).is_file():
                remedy = "Copy the whole scene folder again"
                raise PolcamError(frames.metadata_path(path), "is missing", remedy)
            entries.append(Entry(path, frames.describe(path, options)))
        except PolcamError as error:
            warnings.append(salvaged(error, options))
    return Listing(source, tuple(entries), labels, tuple(warnings))


def salvaged(error: PolcamError, options: BracketOptions) -> str:
    """The warning for a bad frame that `--partial` leaves out. Without that, the error stands."""
    if not options.partial:
        remedy = f"{error.remedy}. --partial uses the other frames"
        raise PolcamError(error.subject, error.cause, remedy) from error
    return f"Left out {Path(error.subject).name}: {error.cause}."


def list_bracket(folder: Path, options: BracketOptions) -> Listing:
    """Like `list_frames`, but each has its `exposure_us`, and they go from the shortest."""
    if not os.path.isdir(folder):
        cause = "is not a folder" if os.path.exists(folder) else "does not exist"
        raise PolcamError(folder, cause, "Give the folder that holds the bracket's frames")
    listing = list_frames(folder, options)
    entries = list(listing.entries)
    if options.exposures_s:
        from natsort import natsorted, ns  # only here: it takes a tenth of a merge to import

        if len(options.exposures_s) != len(entries):
            cause = f"holds {len(entries)} frames, but --exposures has {len(options.exposures_s)}"
            raise PolcamError(folder, cause, "Give one for each frame, in the order of their names")
        entries = natsorted(entries, lambda entry: entry.path.stem, alg=ns.IGNORECASE)
        times = [1e6 * seconds for seconds in options.exposures_s]
    else:
        times = [_exposure_us(entry) for entry in entries]
    timed = [
        Entry(entry.path, replace(entry.metadata, exposure_us=round(time, 6)))
        for time, entry in sorted(zip(times, entries, strict=True), key=lambda pair: pair[0])
    ]
    return Listing(folder, tuple(timed), listing.labels, listing.warnings)


def _exposure_us(entry: Entry) -> float:
    if entry.metadata.exposure_us:
        return entry.metadata.exposure_us
    remedy = "Name it like scene_1800us.png, move it out of the folder, or give --exposures"
    try:
        seconds = duration_in(entry.path.stem)
    except ValueError as error:
        raise PolcamError(entry.path, f"its exposure is unclear: {error}", remedy) from error
    if seconds is None:
        raise PolcamError(entry.path, "has no exposure in its name or metadata", remedy)
    return 1e6 * seconds

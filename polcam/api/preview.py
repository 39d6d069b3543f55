"""Pictures to look at."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from polcam.api.reconstruct import Reconstruction, reconstruct
from polcam.api.results import Writer, for_batch
from polcam.batch import fingerprints, jobs
from polcam.batch.plan import Job, Wanted, plan
from polcam.display.sheet import compose
from polcam.errors import PolcamError
from polcam.files.atomic import check_outputs
from polcam.files.exr import HDR_SUFFIXES, is_hdr, read_any_exr
from polcam.files.frames import FRAME_SUFFIXES
from polcam.files.previews import is_preview, preview_fingerprint, write_preview
from polcam.files.rasters import PICTURE_SUFFIXES
from polcam.options import DEFAULTS, Options, View, check_choice, check_range
from polcam.progress import Progress, silent
from polcam.sensor.images import StokesImage
from polcam.sensor.layout import Array


@dataclass(frozen=True)
class _Look:
    view: View
    stops: float
    angle_deg: float

    def __post_init__(self) -> None:
        check_choice("--view", self.view, View)
        check_range("--stops", self.stops, -40, 40)
        check_range("--angle", self.angle_deg, -360, 360)

    def at(self, image: StokesImage, name: str) -> Array:
        return compose(image, self.view, self.stops, self.angle_deg, name)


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
    look = _Look(view, stops, angle_deg)
    if output is not None:
        inputs = [] if isinstance(source, StokesImage) else [Path(source)]
        check_outputs([Path(output)], inputs, *PICTURE_SUFFIXES)
    name = "the image" if isinstance(source, StokesImage) else str(source)
    if not isinstance(source, StokesImage):
        path = Path(source)
        source = read_any_exr(path)[0] if is_hdr(path) else reconstruct(path, None, options)
    picture = look.at(source, name)
    if output is not None:
        write_preview(Path(output), picture)
    return picture


class _Previewing(Reconstruction):
    def __init__(self, options: Options, look: _Look) -> None:
        super().__init__(options)
        self.look = look

    def image(self, source: Path) -> StokesImage:
        return read_any_exr(source)[0] if is_hdr(source) else super().image(source)

    def fingerprint(self, source: Path) -> str:
        return fingerprints.digest([], super().fingerprint(source), self.look)

    def earlier(self, output: Path, fingerprint: str) -> tuple[str, ...] | None:
        return () if preview_fingerprint(output) == fingerprint else None

    def make(self, job: Job, fingerprint: str) -> tuple[str, ...]:
        # A frame is often a PNG of the very name that its picture would have.
        if not job.alone and os.path.lexists(job.output) and not is_preview(job.output):
            raise PolcamError(job.output, "exists and is no preview", "Give -o another folder")
        super().make(job, fingerprint)
        return ()

    def writers(self, job: Job, image: StokesImage, fingerprint: str) -> list[Writer]:
        picture = self.look.at(image, str(job.source))
        return [partial(write_preview, job.output, picture, fingerprint)]


def preview_many(
    inputs: Iterable[str | Path],
    output: str | Path,
    view: View = "picture",
    stops: float = 0.0,
    options: Options = DEFAULTS,
    angle_deg: float = 0.0,
    progress: Progress = silent,
    *,
    redo: bool = False,
    cluster: str | None = None,
) -> list[jobs.Outcome]:
    """Draw EXRs, frames, sessions and trees to `<stem>.png`, as `reconstruct_many` does."""
    look, wanted = _Look(view, stops, angle_deg), Wanted((*HDR_SUFFIXES, *FRAME_SUFFIXES))
    planned = plan([*map(Path, inputs)], Path(output), PICTURE_SUFFIXES, wanted)
    check_outputs((j.output for j in planned), (j.source for j in planned), *PICTURE_SUFFIXES)
    prepare = partial(_Previewing, for_batch(options, planned, cluster), look)
    return jobs.run(planned, prepare, progress, redo, cluster)

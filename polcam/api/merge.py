"""A bracket to measured HDR radiance and polarization."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from polcam.api.results import ImageWork, check_results, write_result, write_results
from polcam.batch.fingerprints import files_of_bracket
from polcam.batch.jobs import Outcome
from polcam.batch.plan import Wanted
from polcam.bracket import merge_bracket
from polcam.options import DEFAULTS, Options
from polcam.pipeline import profiles
from polcam.progress import Progress, silent
from polcam.sensor.images import StokesImage


def merge(
    bracket: str | Path, output: str | Path | None = None, options: Options = DEFAULTS
) -> StokesImage:
    """Merge a captured scene, or a folder of frames, and write an EXR if `output` is given.

    What it found wrong with the bracket, and did about it, is in `provenance.warnings`.
    """
    folder = Path(bracket)
    if output is not None:
        check_results([Path(output)], [], options)
    image = merge_bracket(folder, profiles(options)(folder), options)
    if output is not None:
        write_result(Path(output), image, options)
    return image


class _Merging(ImageWork):
    def __init__(self, options: Options) -> None:
        super().__init__(options, profiles(options))

    def files(self, source: Path) -> list[Path]:
        return files_of_bracket(source)

    def image(self, source: Path) -> StokesImage:
        return merge_bracket(source, self.profile_for(source), self.options)


def merge_many(
    inputs: Iterable[str | Path],
    output: str | Path,
    options: Options = DEFAULTS,
    progress: Progress = silent,
    *,
    redo: bool = False,
    cluster: str | None = None,
) -> list[Outcome]:
    """Merge the brackets in sessions and trees to `<name>.exr`, as `reconstruct_many` does."""
    wanted = Wanted(exposures_given=bool(options.exposures_s))
    return write_results(inputs, output, wanted, _Merging, options, progress, redo, cluster)

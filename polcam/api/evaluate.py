"""Comparing methods on equal terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from polcam.errors import PolcamError
from polcam.evaluation import perceptual, report
from polcam.evaluation.comparison import Contest, method_scenes, paired_scenes
from polcam.evaluation.results import Evaluation, Row
from polcam.files.atomic import check_outputs
from polcam.files.collections import collect
from polcam.options import DEFAULTS, Method, Options, check_choice, check_range
from polcam.progress import Progress, silent

_PICTURED = 12  # scenes; each adds about 2 MB to the page
_PUBLISHED = ("dsshdr", "dsmhdr", "hdrcnn")
_NARROW = (
    "The shipped weights of dsshdr, dsmhdr and hdrcnn are narrow, and each had the same data and "
    "about 8 minutes on one core. They are not the authors'. "
    "The default had about 17 times as long."
)


def evaluate(
    inputs: Iterable[str | Path],
    outputs: Iterable[str | Path] = (),
    methods: Sequence[Method] | None = None,
    weights: Iterable[str | Path] = (),
    truth: str | Path | None = None,
    clipped_percent: float = 15.0,
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> Evaluation:
    """Score `methods`, all by default, and any `weights` on brackets, HDR images or EdPol scenes.

    With `truth`, an HDR image or a folder of them, the inputs are instead other tools' results.
    Each output is an .html, .csv or .json report. A bad scene is left out, and is in `errors`.
    """
    sources, reports, files = ([*map(Path, paths)] for paths in (inputs, outputs, weights))
    check_outputs(reports, sources, *report.REPORT_SUFFIXES)
    check_range("--clipped", clipped_percent, 0.1, 90)
    for method in methods or ():
        check_choice("--method", method, Method)
    evaluation = Evaluation()
    if truth is None:
        methods = get_args(Method)[::-1] if methods is None else methods
        scenes = method_scenes(
            collect(sources, "test"), methods, files, clipped_percent / 100, options
        )
        evaluation.notes.extend([_NARROW] * any(method in _PUBLISHED for method in methods))
    elif methods or files:
        raise PolcamError(
            "--truth", "it scores finished results", "Leave out --method and --weights"
        )
    else:
        scenes = paired_scenes(sources, Path(truth))
    if not perceptual.available():
        evaluation.notes.append('FSIM and JOD need the extra: pip install ".[metrics]".')
    pictured = any(path.suffix.lower() == ".html" for path in reports)
    tiles: dict[str, list[report.Tile]] = {}
    for number, (name, contest) in enumerate(scenes):
        progress(number, len(scenes), "")
        try:
            rows, row_of_tiles = _judged(name, contest(), pictured and len(tiles) < _PICTURED)
        except PolcamError as error:
            evaluation.errors.append(PolcamError(*error.args))
            continue
        evaluation.rows.extend(rows)
        if row_of_tiles:
            tiles[name] = row_of_tiles
    if not evaluation.rows:
        raise (
            evaluation.errors[0]
            if scenes
            else PolcamError("evaluate", "it has no input", "Give one")
        )
    for path in reports:
        report.write_report(path, evaluation, tiles)
    return evaluation


def _judged(name: str, contest: Contest, pictured: bool) -> tuple[list[Row], list[report.Tile]]:
    rows: list[Row] = []
    truth, crop, tiles = contest.truth, report.crop_of(contest.scorer.lost), []
    for attempt in contest.attempts:
        scores, visible = contest.scorer(attempt.image.stokes, attempt.polarized)
        scores["gain_db"] = scores["pu21_psnr"] - (rows[0].scores if rows else scores)["pu21_psnr"]
        rows.append(Row(name, attempt.method, scores, attempt.trained_on, attempt.scale))
        if pictured:
            views = report.views_of(attempt.image, truth, crop, visible)
            tiles.append(report.Tile(attempt.method, views, scores, attempt.trained_on))
    if pictured:
        nothing = None if visible is None else 0 * visible
        tiles.insert(0, report.Tile("truth", report.views_of(truth, truth, crop, nothing), {}))
    return rows, tiles

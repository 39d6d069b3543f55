"""Running every entrant on every scene."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from polcam.errors import PolcamError
from polcam.evaluation.cases import case_of
from polcam.evaluation.metrics import Scorer
from polcam.files.collections import Item
from polcam.files.exr import HDR_SUFFIXES, read_any_exr
from polcam.files.frames import files_in
from polcam.files.weights import read_weights, shipped_weights
from polcam.options import LEARNED, Method, Options
from polcam.pipeline import METHODS, finish, profiles
from polcam.polarimetry.stokes import angles_of, stokes_of
from polcam.sensor.images import Flag, Mosaic, StokesImage
from polcam.sensor.layout import Array
from polcam.snapshot.published import clipped_image

_LEAST_SIDE = 16  # pixels, for SSIM's window


@dataclass(frozen=True)
class Attempt:
    method: str
    image: StokesImage  # on the truth's scale
    polarized: bool = True  # whether it has S1 and S2 at all
    trained_on: bool = False
    scale: float = 1.0


@dataclass(frozen=True)
class Contest:
    """One scene. `none` is the first attempt, and each is made when it is asked for."""

    truth: StokesImage
    scorer: Scorer
    attempts: Iterator[Attempt]


Scene = tuple[str, Callable[[], Contest]]  # a name, and what prepares it


@dataclass(frozen=True)
class _Entrant:
    label: str
    recover: Callable[[Mosaic], Mosaic]
    seen: frozenset[str]


def _mark(name: str) -> str:
    """A capture is known by its digest, and an image by its name."""
    return name.rpartition("#")[2] if "#" in name else Path(name).stem.casefold()


def _entrant(label: str, options: Options) -> _Entrant:
    recover = METHODS[options.method](options)
    seen: tuple[str, ...] = ()
    if options.method in LEARNED:
        seen = read_weights(
            options.weights or shipped_weights(options.method)
        ).description.trained_on
    return _Entrant(label, recover, frozenset(map(_mark, seen)))


def method_scenes(
    items: Sequence[Item],
    methods: Sequence[Method],
    weights: Sequence[Path],
    clipped: float,
    options: Options,
) -> list[Scene]:
    entrants = [_entrant(m, replace(options, method=m)) for m in dict.fromkeys(["none", *methods])]
    for path in dict.fromkeys(weights):
        method = read_weights(path).description.method
        if method == "demosaic":
            raise PolcamError(path, "holds weights for demosaicking", "Give an HDR method's")
        name = path.name if [other.name for other in weights].count(path.name) == 1 else path
        entrants.append(
            _entrant(f"{method} ({name})", replace(options, method=method, weights=path))
        )
    profile_for = profiles(options)

    def contest(item: Item) -> Contest:
        case = case_of(item, clipped, profile_for(item.path), options)
        mark = _mark(item.name if item.kind == "hdr" else item.identity())
        rows, columns = case.frame.window
        lost = clipped_image(case.frame.clipped)[:, rows, columns]
        attempts = (
            Attempt(
                e.label,
                finish(e.recover(case.frame), case.profile, Options()),
                True,
                mark in e.seen,
            )
            for e in entrants
        )
        return Contest(
            case.truth, _scorer(item.path, case.truth, np.moveaxis(lost, 0, -1), True), attempts
        )

    names = [item.name for item in items]
    return [
        (name if names.count(name) == 1 else str(item.path), partial(contest, item))
        for name, item in zip(names, items, strict=True)
    ]


def _scorer(path: Path, truth: StokesImage, lost: Array, polarized: bool) -> Scorer:
    known = (truth.clipped == 0) & (truth.flags & Flag.MOVEMENT == 0)
    if min(known.shape) < _LEAST_SIDE or not truth.stokes[0][known].any():
        cause = f"its truth is under {_LEAST_SIDE} pixels a side, or has no measured light"
        raise PolcamError(path, cause, "Leave it out")
    return Scorer(truth.stokes, known, lost, polarized)


def paired_scenes(results: Sequence[Path], truth: Path) -> list[Scene]:
    """Each result is a tool's file, or its folder of files named as the truths are."""
    truths = files_in(truth, HDR_SUFFIXES) if os.path.isdir(truth) else [truth]
    if not truths:
        raise PolcamError(truth, "holds no HDR images", f"Give {' or '.join(HDR_SUFFIXES)} files")
    if len(truths) > 1 and not all(map(os.path.isdir, results)):
        raise PolcamError(truth, "holds several truths", "Give a folder of results for each tool")

    def contest(path: Path) -> Contest:
        true, polarized = read_any_exr(path)
        attempts = [_foreign(_result_for(path, result), result, true) for result in results]
        # A result that knows its exposure tells where the frame clipped.
        if exposure_s := next(filter(None, (a.image.exposure_s for a in attempts)), None):
            factor = exposure_s / (true.exposure_s or exposure_s)
            true = replace(true, stokes=true.stokes * factor)
            attempts = [
                replace(
                    a,
                    image=replace(a.image, stokes=a.image.stokes * factor),
                    scale=a.scale * factor,
                )
                for a in attempts
            ]
        angles = angles_of(true.stokes)
        none = Attempt("none", replace(true, stokes=stokes_of(np.minimum(angles, 1))), polarized)
        return Contest(
            true, _scorer(path, true, angles.max(0) > 1, polarized), iter([none, *attempts])
        )

    return [(path.name, partial(contest, path)) for path in truths]


def _result_for(truth: Path, result: Path) -> Path:
    if not os.path.isdir(result):
        return result
    for path in files_in(result, HDR_SUFFIXES):
        if path.stem.casefold() == truth.stem.casefold():
            return path
    raise PolcamError(result, f"holds no result for {truth.name}", "Name each result as its truth")


def _foreign(path: Path, tool: Path, truth: StokesImage) -> Attempt:
    image, polarized = read_any_exr(path)
    if image.clipped.shape != truth.clipped.shape:
        sizes = ["{1}x{0}".format(*each.clipped.shape) for each in (image, truth)]
        raise PolcamError(
            path, "is {}, but its truth is {}".format(*sizes), "Give images of one size"
        )
    if image.exposure_s and truth.exposure_s:
        scale = truth.exposure_s / image.exposure_s
    else:
        # Tools differ in their units, so the mid-tones, which any of them measured, set the scale.
        found, true = image.stokes[0], truth.stokes[0]
        sound = (found > 0) & (true > 0) & (true <= max(1.0, np.quantile(true, 0.2)))
        sound &= true >= np.quantile(true[sound], 0.5) if sound.any() else False
        scale = float(np.median(true[sound] / found[sound])) if sound.any() else 1.0
    return Attempt(str(tool), replace(image, stokes=image.stokes * scale), polarized, scale=scale)

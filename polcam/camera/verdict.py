"""Judging a scene while the tripod still stands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from polcam.radiometry.levels import CLIPS_FROM
from polcam.radiometry.patches import Patches
from polcam.sensor.frame import Metadata
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise
from polcam.sensor.scene import Scene, Verdict

DARK = 0.02  # of white: about 200 electrons, or 5 codes of 8 bits
LITTLE_CLIPPED_PERCENT = 1.0
_CLIPPED_PERCENT, _DARK_PERCENT, _MOVED_PERCENT = 0.001, 2.0, 0.5  # more is worth acting on
_TOLERANCE = 0.05  # between the ratio of two frames' pixels and that of their exposures
_OFFSET_US = 20.0  # the most by which a real exposure is thought to outlast the reported one
_LEAST_PATCHES = 32


@dataclass(frozen=True)
class Summary:
    """What is kept in memory of a frame. Arrays are patch planes with black at 0 and white at 1."""

    name: str
    exposure_us: float
    requested_us: float
    clipped_percent: float
    level: Array
    unclipped: Array  # bool
    deviation: Array  # of `level`, from noise

    @classmethod
    def of(cls, name: str, codes: Array, metadata: Metadata) -> Summary:
        assert metadata.white and metadata.exposure_us and metadata.requested_us
        black, limit = metadata.black or 0.0, CLIPS_FROM * metadata.white
        patches = Patches.of(codes)
        level = (patches.mean - black) / (metadata.white - black)
        variance = Noise().at_gain(metadata.gain_db or 0).variance(level.clip(0)) / patches.sites
        deviation = np.sqrt(variance + (0.5 / metadata.white) ** 2)
        clipped = 100 * int(np.count_nonzero(codes >= math.ceil(limit))) / codes.size
        times = metadata.exposure_us, metadata.requested_us
        return cls(name, *times, clipped, level, patches.high < limit, deviation)


def judge(frames: Sequence[Summary]) -> Verdict:
    """The verdict on frames in the order of their exposures."""
    shortest, longest = frames[0], frames[-1]
    compared = [(b.name, *_compare(a, b)) for a, b in pairwise(frames)]
    usable = [frame for frame in frames if frame.clipped_percent <= LITTLE_CLIPPED_PERCENT]
    return Verdict(
        stops=round(math.log2(longest.exposure_us / shortest.exposure_us), 2),
        clipped_percent=round(shortest.clipped_percent, 4),
        dark_percent=round(100 * float((longest.level.max((0, 1)) < DARK).mean()), 2),
        moved_percent=round(max((moved for _, _, moved in compared), default=0.0), 2),
        suspect=tuple(name for name, agree, _ in compared if not agree),
        best=(usable[-1] if usable else shortest).name,
    )


def _compare(short: Summary, long: Summary) -> tuple[bool, float]:
    """Whether two frames' pixels agree with their exposures, and how much of the picture moved."""
    # A long frame that is wrongly dark must count too, so either may be the one with light.
    ratio = long.exposure_us / short.exposure_us
    unclipped = short.unclipped & long.unclipped
    usable = unclipped & (np.maximum(short.level, long.level / ratio) > DARK)
    if (long.unclipped & ~short.unclipped).sum() > max(usable.sum(), _LEAST_PATCHES):
        return False, 0.0
    if usable.sum() < _LEAST_PATCHES:
        return True, 0.0
    # A line through the patches: its slope does not care whether the black level is right.
    x, y = short.level[usable], long.level[usable]
    bright, dim = (
        np.median([x[part], y[part]], axis=1) for part in (x >= np.median(x), x <= np.median(x))
    )
    through_zero = float(np.median(y / x.clip(1e-4)))
    slopes = [through_zero]
    if bright[0] > 1.3 * dim[0]:
        slopes.append(float((bright[1] - dim[1]) / (bright[0] - dim[0])))
    least = (long.exposure_us + _OFFSET_US) / (short.exposure_us + _OFFSET_US)
    agree = any(least * (1 - _TOLERANCE) <= slope <= ratio * (1 + _TOLERANCE) for slope in slopes)
    allowed = (
        0.15 * long.level.clip(0) + DARK / 2 + 4 * np.hypot(long.deviation, ratio * short.deviation)
    )
    changed = unclipped & (np.abs(long.level - through_zero * short.level) > allowed)
    return agree, 100 * float(changed.any((0, 1)).mean())


def lacks_highlights(verdict: Verdict) -> bool:
    return verdict.clipped_percent > _CLIPPED_PERCENT


def lacks_shadows(verdict: Verdict) -> bool:
    return verdict.dark_percent > _DARK_PERCENT


def summary(scene: Scene) -> str:
    """A scene in one line."""
    words = ["REJECTED"] * scene.rejected + ["UNFINISHED"] * (scene.status != "complete")
    if scene.flat:
        angle = scene.flat.polarizer_deg
        return "; ".join([*words, "flat" if angle is None else f"flat at {angle:g} degrees"])
    words.append(f"{scene.kind} of {len(scene.frames)}" if len(scene.frames) > 1 else scene.kind)
    if scene.verdict and scene.kind != "dark":
        words.append(describe(scene.verdict))
    return "; ".join(words)


def describe(verdict: Verdict) -> str:
    """The verdict in one line."""
    findings = [f"{verdict.clipped_percent:.3g}% clipped", f"{verdict.dark_percent:.3g}% dark"]
    if not verdict.stops:
        return ", ".join(findings)
    moved = verdict.moved_percent > _MOVED_PERCENT
    return "; ".join(
        [
            f"{verdict.stops:.1f} stops",
            f"{findings[0]} in the shortest frame"
            if lacks_highlights(verdict)
            else "highlights covered",
            f"{findings[1]} in the longest frame" if lacks_shadows(verdict) else "shadows covered",
            f"{verdict.moved_percent:.2g}% moved" if moved else "still",
            f"LIGHT CHANGED OR EXPOSURE WRONG at {', '.join(verdict.suspect)}"
            if verdict.suspect
            else "steady light",
        ]
    )

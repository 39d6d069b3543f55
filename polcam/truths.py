"""A clipped frame beside its truth, from a bracket in any layout or from an exported pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from polcam.bracket import merged_mosaic, noise_of, reviewed
from polcam.errors import PolcamError
from polcam.files import pairs
from polcam.files.collections import Item
from polcam.files.edpol import as_bracket
from polcam.files.frames import read_frame
from polcam.options import DEFAULTS, Options
from polcam.radiometry.defects import Repair
from polcam.radiometry.linear import linearize
from polcam.sensor import layout
from polcam.sensor.images import Mosaic, Provenance
from polcam.sensor.profile import Profile


def truth_of(
    item: Item, profile: Profile, options: Options, shares: Sequence[float]
) -> tuple[Mosaic, list[tuple[Mosaic, float]]]:
    """As `truth_and_frames`. What a pair's truth does not know counts as clipped in it."""
    if item.kind != "pair":
        with as_bracket(item, profile, options) as bracket:
            return truth_and_frames(*bracket, shares)
    snapshot = read_frame(item.path / pairs.SNAPSHOT_FILE, DEFAULTS)
    frame, truth = linearize(snapshot), pairs.read_true_mosaic(item.path, snapshot.codes.shape)
    unknown = ~np.isfinite(truth)
    return replace(frame, values=np.where(unknown, frame.values, truth), clipped=unknown), [
        (frame, 1.0)
    ]


def truth_and_frames(
    folder: Path, profile: Profile, options: Options, shares: Sequence[float]
) -> tuple[Mosaic, list[tuple[Mosaic, float]]]:
    """A bracket's merge, and the frames nearest to these `shares` of photosites clipped.

    Each frame comes with its exposure over the merge's. `options.frame` picks one instead.
    """
    bracket, provenance = reviewed(folder, profile, options)
    truth, surveyed = merged_mosaic(bracket, profile, provenance, options), bracket.survey
    if options.frame is not None and options.frame >= len(surveyed.entries):
        remedy = f"Give --frame 0 to {len(surveyed.entries) - 1}"
        raise PolcamError(folder, f"has no frame {options.frame}", remedy)
    times = bracket.true_us / bracket.true_us[bracket.reference()]
    sample = truth.values[:, :, ::5, ::5]
    clipped = np.array(
        [(sample * time >= min(bracket.decoder.clip_levels())).mean() for time in times]
    )
    misses = [np.abs(np.log((clipped + 0.002) / share)) - 1e-6 * np.log(times) for share in shares]
    nearest = {int(np.where(bracket.usable, miss, np.inf).argmin()) for miss in misses}
    noise = bracket.decoder.with_rounding(noise_of(bracket, profile), surveyed.step)
    repair, frames = Repair(surveyed.first, profile), []
    for index in sorted(nearest) if options.frame is None else [options.frame]:
        values, lost = bracket.decoder.planes(layout.split(surveyed.mosaic(index, repair)))
        frame = replace(
            truth,
            values=values,
            clipped=lost,
            clip_levels=bracket.decoder.clip_levels(),
            flags=repair.flags(),
            noise=noise,
            exposure_s=float(bracket.true_us[index]) / 1e6,
            provenance=Provenance(provenance.facts | {"source": surveyed.name(index)}),
        )
        frames.append((frame, float(times[index])))
    return truth, frames

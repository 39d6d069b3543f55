"""A clipped frame beside its truth, from a bracket in any layout or from an exported pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from polcam.bracket import truth_and_frames
from polcam.files import pairs
from polcam.files.collections import Item
from polcam.files.edpol import as_bracket
from polcam.files.frames import read_frame
from polcam.options import DEFAULTS, Options
from polcam.radiometry.linear import linearize
from polcam.sensor.images import Mosaic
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

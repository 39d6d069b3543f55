"""Merging a bracket into radiance, a frame at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from polcam.merging import alignment
from polcam.merging.accumulator import Accumulator
from polcam.merging.exposure import Exposure
from polcam.sensor.layout import Array
from polcam.sensor.noise import Noise

_MAYBE_BUMPED = 0.01  # of the picture in disagreement
_TRIES = 3  # to align in vain, before the movement is taken to be the scene's own
Load = Callable[[int, Array | None], Exposure]  # of a frame's index, and planes that it may reuse


@dataclass(frozen=True)
class Merged:
    values: Array  # planes of light at the reference's exposure
    clipped: Array  # bool, likewise: clipped in every frame
    moved: Array  # bool (rows, columns)
    bumps: dict[int, float]  # frames that were aligned, and by how many photosites


def merge_radiance(
    load: Load,
    order: Sequence[int],
    reference: int,
    start: Callable[[Exposure], Accumulator],
) -> Merged:
    """Merge the frames in `order`, which runs from the shortest.

    Work goes outwards from the reference, so that each frame is held against a close exposure.
    """
    place = order.index(reference)
    shorter, longer = order[:place][::-1], order[place + 1 :]
    with ThreadPoolExecutor(1) as pool:
        frames = _ahead(pool, load, [reference, *shorter, *longer])
        merge = start(next(frames))
        bumps = _add_run(merge, shorter, frames) | _add_run(merge, longer, frames)
    return Merged(*merge.result(), merge.moved, bumps)


def _add_run(
    merge: Accumulator, indices: Sequence[int], frames: Iterator[Exposure]
) -> dict[int, float]:
    """Add frames that lead away from the reference. A bump lasts, so its pose is carried on."""
    pose, tries, usual, bumps = alignment.STILL, _TRIES, 0.0, {}
    for index in indices:
        raw = next(frames)
        frame = alignment.aligned(raw, pose)
        moved = merge.disagreement(frame)
        share = float(np.count_nonzero(moved)) / moved.size
        if share > _MAYBE_BUMPED and (tries > 0 or share > 2 * usual):
            found = alignment.find_pose(merge.level, merge.weight > 0, raw, pose)
            if found is pose:
                tries, usual = tries - 1, max(usual, share)
            else:
                pose, frame = found, alignment.aligned(raw, found)
                moved = merge.disagreement(frame)
        if pose is not alignment.STILL:
            bumps[index] = alignment.distance(pose, alignment.STILL, moved.shape)
        merge.add(frame, moved)
    return bumps


def _ahead(pool: Executor, load: Load, indices: Sequence[int]) -> Iterator[Exposure]:
    """Each frame, with the next one being read meanwhile. A frame lasts until the next is taken."""
    coming, spare = pool.submit(load, indices[0], None), None
    for index in indices[1:]:
        frame = coming.result()
        coming, spare = pool.submit(load, index, spare), frame.values
        yield frame
    yield coming.result()


def merged_noise(noise: Noise, times: Array) -> Noise:
    """The noise in the shadows of a merge of frames with these `times` over the reference's."""
    # There the weights go as the square of the time.
    squares = float(np.sum(times**2))
    longer = squares**2 / float(np.sum(times**3))
    return Noise(noise.electrons_at_white * longer, noise.read_electrons * longer / squares**0.5)

"""Merging a bracket into radiance, a frame at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
    load: Load, order: Sequence[int], reference: int, start: Callable[[Exposure], Accumulator]
) -> Merged:
    """Merge the frames in `order`, which runs from the shortest.

    Work goes outwards from the reference, so that each frame is held against a close exposure.
    """
    place = order.index(reference)
    shorter, longer = order[:place][::-1], order[place + 1 :]
    frames = _ahead(load, [reference, *shorter, *longer])
    merge, bumps = start(next(frames)), {}
    for indices in (shorter, longer):
        pose, tries, usual = alignment.STILL, _TRIES, 0.0
        for index in indices:
            raw = next(frames)
            frame = alignment.aligned(raw, pose)
            moved = merge.disagreement(frame)
            share = float(moved.mean())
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
    return Merged(*merge.result(), merge.moved, bumps)


def _ahead(load: Load, indices: Sequence[int]) -> Iterator[Exposure]:
    """Each frame, with the next one being read meanwhile. A frame lasts until the next is taken."""
    with ThreadPoolExecutor(1) as reader:
        coming, spare = reader.submit(load, indices[0], None), None
        for index in indices[1:]:
            frame = coming.result()
            coming, spare = reader.submit(load, index, spare), frame.values
            yield frame
        yield coming.result()


def merged_noise(noise: Noise, times: Array) -> Noise:
    """The noise in the shadows of a merge of frames with these `times` over the reference's."""
    # There the weights go as the square of the time.
    squares = float(np.sum(times**2))
    longer = squares**2 / float(np.sum(times**3))
    return Noise(noise.electrons_at_white * longer, noise.read_electrons * longer / squares**0.5)

"""Sharing places out among training, validation and test."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence

from polcam.files.pairs import Split


def split_places(
    places: Sequence[str], test: float, validation: float, seed: int
) -> dict[str, Split]:
    """`places` has an entry for each scene. Scenes of one place are too alike to be parted."""
    counts = Counter(places)
    waiting = sorted(counts, key=lambda place: hashlib.sha256(f"{seed} {place}".encode()).digest())
    splits: dict[str, Split] = {}
    shares: dict[Split, float] = {"test": test, "validation": validation}
    for split, share in shares.items():
        lacking = share * len(places)
        for place in list(waiting) if share else ():
            # Each side gets a place if there are enough, and more while they bring it nearer.
            smallest = counts[place] == min(counts[other] for other in waiting)
            if len(waiting) > 1 and (
                counts[place] < 2 * lacking or (smallest and split not in splits.values())
            ):
                splits[place], lacking = split, lacking - counts[place]
                waiting.remove(place)
    return splits | dict.fromkeys(waiting, "train")

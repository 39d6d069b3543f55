"""Flats taken through a polarizer, and the angle of each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from natsort import natsorted, ns

from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.frames import files_in

# A hyphen after a letter or a digit only joins words.
_ANGLE = re.compile(r"((?:(?<![^\W_])-)?\d+(?:[.,]\d+)?)[ _]?(?:deg(?:rees?)?(?![a-z])|°)")


def polarized_flats(
    sources: Sequence[Path], angles_deg: Sequence[float]
) -> list[tuple[Path, float]]:
    """Each flat, a frame or a scene, with its angle: from the list, else its name or its tags."""
    flats = [flat for source in sources for flat in _within(source)]
    if not angles_deg:
        return [(flat, _angle(flat)) for flat in flats]
    if len(angles_deg) != len(flats):
        cause = f"there are {len(angles_deg)} of them for {len(flats)} flats"
        raise PolcamError("--angles", cause, "Give one for each, in the order of their names")
    return list(zip(flats, angles_deg, strict=True))


def _within(source: Path) -> list[Path]:
    if scenes.is_session(source):
        return [folder for folder, scene in scenes.sound_scenes(source) if scene.kind != "dark"]
    if os.path.isdir(source) and not scenes.is_scene(source):
        return natsorted(files_in(source), lambda path: path.stem, alg=ns.IGNORECASE)
    return [source]


def _angle(flat: Path) -> float:
    texts = [flat.stem]
    if scenes.is_scene(flat):
        scene = scenes.read_scene(flat)
        if scene.flat and scene.flat.polarizer_deg is not None:
            return scene.flat.polarizer_deg
        texts = [flat.name, *scene.labels.tags]
    found = {float(n.replace(",", ".")) for text in texts for n in _ANGLE.findall(text.casefold())}
    if len(found) != 1:
        cause = f"has {'several angles' if found else 'no angle'} in its name or tags"
        raise PolcamError(
            flat, cause, "Name it like flat_30deg.raw, tag it 30deg, or give --angles"
        )
    return found.pop()

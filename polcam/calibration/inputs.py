"""Telling a calibration's brackets, darks and flats apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from polcam.files import scenes
from polcam.options import CalibrationOptions
from polcam.sensor.scene import Scene


def sorted_out(
    sources: Sequence[Path], options: CalibrationOptions
) -> tuple[list[Path], CalibrationOptions]:
    """The brackets, and the options with the darks and flats that are among the sources.

    A session gives its finished scenes that are not rejected, and of each flat the last take.
    """
    brackets: list[Path] = []
    darks, flats = list(options.darks), {}
    for source in sources:
        found: Sequence[tuple[Path, Scene | None]]
        if whole := scenes.is_session(source):
            found = scenes.sound_scenes(source)
        else:
            found = [(source, scenes.read_scene(source) if scenes.is_scene(source) else None)]
        for folder, scene in found:
            if scene and scene.flat:
                flats[scene.flat.polarizer_deg] = folder
            elif scene and scene.kind == "dark":
                darks.append(folder)
            elif not (whole and scene and len(scene.frames) < 2):
                brackets.append(folder)
    flat = options.flat or flats.get(None)
    polarized = options.polarized or [path for angle, path in flats.items() if angle is not None]
    return brackets, replace(options, darks=darks, flat=flat, polarized=polarized)

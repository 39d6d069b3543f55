"""How much recovered highlights flicker on a simulated pan, with and without steadying.

usage: flicker.py [HDR_IMAGE]...      (with none, scenes that polcam makes)
"""

import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from polcam.files.exr import read_any_exr
from polcam.files.frames import frame_of
from polcam.options import DEFAULTS
from polcam.pipeline import Pipeline, finish
from polcam.sensor.profile import NO_PROFILE
from polcam.simulation.camera import VirtualCamera
from polcam.simulation.landscape import landscape
from polcam.simulation.polarization import polarize
from polcam.snapshot.steadying import Steadier

SIDE, FRAMES = 512, 20
PANS = ((2.6, 0.7), (13.3, -4.4))  # photosites a frame, across and down
CLIPPED_PERCENT = 15
PATCH = (8, 8)  # pixels


def scenes(paths):
    for path in paths:
        image = cv2.resize(read_any_exr(Path(path))[0].stokes[0], None, None, 2, 2) + 1e-6
        yield Path(path).stem, polarize(np.random.default_rng(0), image, 0.1)[:, 100:]
    for seed in () if paths else (101, 102, 103):
        yield f"landscape {seed}", landscape(np.random.default_rng(seed), (700, 900))


def shifted(image, x, y, side):
    matrix, flags = np.float32([[1, 0, x], [0, 1, y]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (side, side), flags=flags, borderValue=[np.nan] * 3)


def pan(scene, step, pipeline):
    """Each frame's recovered mosaic, with the true one."""
    camera, rng = VirtualCamera(), np.random.default_rng(0)
    scene = scene * (
        2 / np.percentile(scene[0, 50 : 50 + SIDE, : SIDE + 100], 100 - CLIPPED_PERCENT)
    )
    for k in range(FRAMES):
        seen = np.array([shifted(part, k * step[0], 90 + k * step[1], SIDE) for part in scene])
        mosaic = pipeline.recovered(frame_of(camera.shoot(seen, rng) << 4, DEFAULTS), NO_PROFILE)
        yield mosaic, replace(mosaic, values=camera.sample(seen))


def errors(pairs, step, treat):
    """In stops where it clipped: the error's change, by pixel and by patch, and the error."""
    maps = []
    for mosaic, truth in pairs:
        found, true = (finish(m, NO_PROFILE, DEFAULTS) for m in (treat(mosaic), truth))
        stops = np.log2((found.stokes[0] + 0.02) / (true.stokes[0] + 0.02))
        maps.append(np.where(found.clipped[..., None] > 0, stops, np.nan))
    # Along the scene's own motion, which is half as many pixels as photosites.
    changes = np.array(
        [now - shifted(then, step[0] / 2, step[1] / 2, SIDE // 2) for then, now in pairwise(maps)]
    )
    # Single pixels also change with the noise and aliasing of what was measured; patches hardly.
    sums = np.array([cv2.blur(np.nan_to_num(change), PATCH) for change in changes])
    counts = np.array([cv2.blur(np.float32(np.isfinite(change)), PATCH) for change in changes])
    patches = (sums / np.maximum(counts, 1e-6))[np.isfinite(changes)]
    return np.nanmean(np.abs(changes)), np.abs(patches).mean(), np.nanmean(np.abs(maps))


def main():
    pipeline, rows = Pipeline(DEFAULTS), []
    print(f"{'stops, alone -> steadied':40}{'flicker of pixels':20}{'of patches':20}error")

    def show(name, row):
        print(f"{name:40}", *(f"{a:.4f} -> {b:.4f}    " for a, b in zip(*row, strict=True)), sep="")

    for name, scene in scenes(sys.argv[1:]):
        for step in PANS:
            pairs = list(pan(scene, step, pipeline))
            rows.append([errors(pairs, step, treat) for treat in (lambda m: m, Steadier())])
            show(f"{name[:24]} {step}", rows[-1])
    show("mean", np.mean(rows, 0))


if __name__ == "__main__":
    main()

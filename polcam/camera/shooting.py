"""Getting every exposure of a list out of a camera that drops, spoils and delays frames."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from polcam.camera.protocol import Camera, Miss, Setup, Shot
from polcam.camera.verdict import LITTLE_CLIPPED_PERCENT
from polcam.errors import PolcamError

_FRUITLESS_ROUNDS = 5
_MOST_REPEATS = 4
_PROBES = 12
_METER_TO = 0.85  # of white, for all but the photosites that may clip
_LOST_FRAMES = (
    "Check the cable. On USB under Linux raise usbfs_memory_mb to 1000; on GigE allow jumbo frames"
)


def shoot_all(
    camera: Camera, exposures_us: Sequence[float], settle: bool = False
) -> Generator[tuple[int, Shot], None, None]:
    """Yield each exposure's position and a frame that really has it, retaking what is lost.

    With `settle`, the first frame after each change of exposure is thrown away whatever it says.
    """
    pending = list(range(len(exposures_us)))
    repeats, fruitless, cause = 1 + settle, 0, "no frame came"
    while pending:
        # Repeating an exposure lets it through a camera that still has older frames queued.
        slots = [slot for slot in pending for _ in range(repeats)]
        before = len(pending)
        with closing(camera.shoot([exposures_us[slot] for slot in slots])) as arrivals:
            for shot in arrivals:
                if isinstance(shot, Miss):
                    cause = shot.cause
                elif _is_stale(shot):
                    cause = f"a frame set to {shot.set_us:g} us reported {shot.reported_us:g} us"
                elif slots[shot.index] in pending and shot.index % repeats >= settle:
                    pending.remove(slots[shot.index])
                    yield slots[shot.index], shot
                    if not pending:
                        return
        repeats = min(repeats + 1, _MOST_REPEATS)
        fruitless = fruitless + 1 if len(pending) == before else 0
        if fruitless == _FRUITLESS_ROUNDS:
            lost = f"{len(pending)} of {len(exposures_us)} frames could not be had ({cause})"
            raise PolcamError("camera", lost, _LOST_FRAMES)


def _is_stale(shot: Shot) -> bool:
    return shot.reported_us is not None and abs(shot.reported_us - shot.set_us) > max(
        2, shot.set_us / 1000
    )


def meter(camera: Camera, setup: Setup, guess_us: float, limit_us: float) -> float:
    """The exposure at which little clips, found with frames that are not kept."""
    for _ in range(_PROBES):
        ((_, shot),) = shoot_all(camera, [guess_us])
        guess_us, sure = towards_metered(shot, setup, limit_us)
        if sure:
            break
    return guess_us


def towards_metered(shot: Shot, setup: Setup, limit_us: float) -> tuple[float, bool]:
    """A better exposure than this frame's, and whether it is the best."""
    black, white = setup.metadata.black or 0.0, setup.metadata.white or 1.0
    # An odd step visits every angle and colour.
    step = min(shot.codes.shape) // 256 | 1
    top = np.percentile(shot.codes[::step, ::step], 100 - LITTLE_CLIPPED_PERCENT)
    level = float(top - black) / (white - black)
    factor = 1 / 8 if level > 0.93 else _METER_TO / max(level, 0.02)
    us = float(
        round(np.clip(shot.set_us * factor, setup.shortest_us, min(limit_us, setup.longest_us)))
    )
    return us, 0.2 < level <= 0.93 or abs(us - shot.set_us) < 0.05 * us

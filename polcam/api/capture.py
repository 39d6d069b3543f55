"""Adding scenes to a session."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from polcam.camera.backends import open_camera
from polcam.camera.mock import Mock, MockCamera
from polcam.camera.plans import Plan
from polcam.camera.recorder import Captured, Recorder
from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.documents import read_document
from polcam.options import Backend, check_choice
from polcam.sensor.frame import Labels

_CARRIED_OVER = ("lens", "f_number", "filter", "place")


def read_plan(path: str | Path) -> Plan:
    return read_document(Path(path), Plan, "capture plan")


def capture(
    session: str | Path,
    plan: Plan | None = None,
    camera: Backend | Mock = "auto",
    labels: Labels | None = None,
    on_scene: Callable[[Captured], bool | None] = lambda captured: False,
    wait_for_key: Callable[[], bool] | None = None,
) -> list[Path]:
    """Capture by `plan`, the 17-exposure bracket by default, and return the new scene folders.

    `on_scene` is called once a scene is safely on disk; if it returns True, the scene's
    `extension_us` are added and it is called again. With `plan.on_key`, `wait_for_key` is called
    before each scene and ends the run by returning False.
    """
    session, plan = Path(session), plan or Plan()
    if not isinstance(camera, Mock):
        check_choice("--camera", camera, Backend)
    if plan.on_key and wait_for_key is None:
        raise PolcamError("plan", "it waits for a key", "Pass wait_for_key")
    if scenes.is_scene(session):
        raise PolcamError(session, "is a scene, not a session", "Give the folder above it")
    labels = _labels(session, labels or Labels())
    scenes.check_space(session, plan.bytes_for(len(plan.requested_us())) * (plan.scenes or 1))
    if camera == "mock":
        camera = Mock()
    opened = MockCamera(camera) if isinstance(camera, Mock) else open_camera(camera, plan.serial)
    folders: list[Path] = []
    with closing(opened), scenes.held_session(session):
        recorder = Recorder(opened, opened.configure(plan), plan, session)
        due = time.monotonic()
        while len(folders) < plan.scene_count():
            if plan.on_key and wait_for_key and not wait_for_key():
                break
            time.sleep(max(due - time.monotonic(), 0))
            # Counted from when it was due, the interval neither drifts nor bursts when late.
            due = max(due + (plan.interval_s or 0), time.monotonic())
            captured = recorder.record(labels)
            while on_scene(captured) and captured.extension_us:
                captured = recorder.extend(captured)
            folders.append(captured.folder)
    return folders


def _labels(session: Path, given: Labels) -> Labels:
    """The given labels, over the last scene's lens, f-number, filter and place."""
    try:
        given = msgspec.json.decode(msgspec.json.encode(given), type=Labels)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise PolcamError("labels", str(error), "Correct the value") from error
    for folder in reversed(scenes.scenes_in(session) if scenes.is_session(session) else []):
        with suppress(PolcamError):  # a damaged scene must not stop the next
            last = scenes.read_scene(folder).labels
            missing = [name for name in _CARRIED_OVER if getattr(given, name) is None]
            return msgspec.structs.replace(given, **{name: getattr(last, name) for name in missing})
    return given


def reject(scene: str | Path, reason: str | None = None, undo: bool = False) -> None:
    """Mark a scene as rejected, so that batches leave it out. Nothing is deleted."""
    folder = Path(scene)
    if not scenes.is_scene(folder):
        raise PolcamError(folder, "is not a scene", "Give a folder that `polcam capture` wrote")
    changes = {"rejected": not undo, "reason": None if undo else reason}
    scenes.write_scene(folder, msgspec.structs.replace(scenes.read_scene(folder), **changes))

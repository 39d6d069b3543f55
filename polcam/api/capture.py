"""Adding scenes to a session."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import msgspec

from polcam.camera.backends import open_camera
from polcam.camera.guided import Step, guide
from polcam.camera.mock import Mock, MockCamera
from polcam.camera.plans import Plan
from polcam.camera.protocol import Camera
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
    if plan.on_key and wait_for_key is None:
        raise PolcamError("plan", "it waits for a key", "Pass wait_for_key")
    labels, opened = _checked(session, plan, labels), _opened(camera, plan)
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


def capture_live(
    session: str | Path,
    plan: Plan | None = None,
    camera: Backend | Mock = "auto",
    labels: Labels | None = None,
    on_scene: Callable[[Captured], object] = lambda captured: None,
    on_address: Callable[[str], object] = print,
    stop: threading.Event | None = None,
) -> None:
    """Serve the viewfinder until `stop` is set. `on_address` gets its address, token and all."""
    if not find_spec("flask"):
        raise PolcamError(
            "--live", "it needs Flask", 'In polcam\'s folder, run pip install ".[live]"'
        )
    from polcam.viewfinder.server import serving
    from polcam.viewfinder.station import Station

    session, plan = Path(session), _single(plan or Plan(), "--live")
    labels, reopen = _checked(session, plan, labels), partial(_opened, camera, plan)
    station = Station(reopen, plan, session, labels, on_scene)
    station.stop = stop or station.stop
    with scenes.held_session(session), serving(station) as address:
        station.run(reopen(), partial(on_address, address))


def capture_guided(
    session: str | Path,
    plan: Plan | None = None,
    camera: Backend | Mock = "auto",
    labels: Labels | None = None,
    on_scene: Callable[[Captured], object] = lambda captured: None,
    ready: Callable[[Step], bool] = lambda step: True,
) -> list[Path]:
    """Take the darks and flats for `calibrate`, with the camera settings of `plan`.

    `ready` is called before each step, and ends the walk by returning False. A step that fails
    its check is kept as a rejected scene and asked for again. The mock sets each step up itself.
    """
    session, plan = Path(session), _single(plan or Plan(), "--guided")
    if plan.requested_us() != Plan().requested_us() or plan.kind != "bracket":
        raise PolcamError("--guided", "it chooses its own exposures", "Leave them out")
    source = Mock() if camera == "mock" else camera

    def set_up(step: Step) -> bool:
        if isinstance(source, Mock):
            source.bench.set_up(step.flat)
        return ready(step)

    labels, opened = _checked(session, plan, labels), _opened(source, plan)
    with closing(opened), scenes.held_session(session):
        plan = msgspec.structs.replace(plan, meter=False)
        return guide(opened, opened.configure(plan), plan, session, labels, set_up, on_scene)


def _single(plan: Plan, mode: str) -> Plan:
    if plan.scene_count() != 1:
        raise PolcamError(
            mode, "it takes scenes when you say", "Leave out --scenes, --interval and --on-key"
        )
    return plan


def _checked(session: Path, plan: Plan, labels: Labels | None) -> Labels:
    """All that can be refused before the camera is touched. Returns the scenes' labels."""
    if scenes.is_scene(session):
        raise PolcamError(session, "is a scene, not a session", "Give the folder above it")
    scenes.check_space(session, plan.bytes_for(len(plan.requested_us())) * (plan.scenes or 1))
    return _labels(session, labels or Labels())


def _opened(camera: Backend | Mock, plan: Plan) -> Camera:
    if isinstance(camera, Mock):
        return MockCamera(camera)
    check_choice("--camera", camera, Backend)
    return MockCamera(Mock()) if camera == "mock" else open_camera(camera, plan.serial)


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

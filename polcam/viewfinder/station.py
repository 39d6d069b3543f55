"""The one thread that owns the camera. Browsers only leave it orders and read what it has left."""

from __future__ import annotations

import dataclasses
import queue
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from polcam.bracket import merge_bracket
from polcam.camera.plans import Plan
from polcam.camera.protocol import Camera, Setup, Shot
from polcam.camera.recorder import Captured, Recorder
from polcam.camera.shooting import towards_metered
from polcam.camera.verdict import summary
from polcam.display.sheet import shrunk
from polcam.display.views import render
from polcam.errors import PolcamError
from polcam.files import scenes
from polcam.files.frames import read_frame
from polcam.files.rasters import data_url
from polcam.options import Options
from polcam.pipeline import Pipeline
from polcam.sensor.frame import Labels, Metadata
from polcam.sensor.layout import Array
from polcam.sensor.profile import NO_PROFILE

Action = Literal["shoot", "extend", "reject", "note"]
_RUN = 32  # frames asked of the camera at a time
_LONGEST_US = 500_000  # for the view; an order waits for the frame in hand
_UNWATCHED_S = 5.0
_RETRY_S = 0.5
_THUMBNAIL = 400


@dataclass(frozen=True)
class Live:
    number: int
    codes: Array
    about: Metadata


class Station:
    def __init__(
        self,
        open_camera: Callable[[], Camera],
        plan: Plan,
        session: Path,
        labels: Labels,
        on_scene: Callable[[Captured], object],
    ) -> None:
        self._open, self.plan, self.session = open_camera, plan, session
        self._labels, self._on_scene = labels, on_scene
        self.stop = threading.Event()
        self.live: Live | None = None
        self.by_hand_us: float | None = None  # the view's exposure; metered if None
        self.take: dict[str, Any] = {}  # the last scene, as the page shows it
        self._exposure_us, self._status, self._problem, self._watched = 1000.0, "starting", "", 0.0
        self._orders: queue.Queue[tuple[Action, str]] = queue.Queue()
        self._news, self._version = threading.Condition(), 0
        self._captured: Captured | None = None
        self._recorder: Recorder | None = None  # the one that took it, while it can extend it
        self._developer = ThreadPoolExecutor(1)

    def order(self, action: Action, text: str = "") -> bool:
        """Whether it was taken. A second press while a scene is being shot is not."""
        with self._news:
            if action in ("shoot", "extend"):
                if self._status != "live":
                    return False
                self._announce("shooting")
            self._orders.put((action, text))
        return True

    def wait(self, after: int, timeout_s: float) -> dict[str, Any]:
        """The state, once it is newer than version `after`."""
        with self._news:
            self._watched = time.monotonic()
            self._news.wait_for(lambda: self._version != after or self.stop.is_set(), timeout_s)
            state = {"version": self._version, "status": self._status, "problem": self._problem}
        free = 0
        with suppress(OSError):  # the disk may have been pulled out
            free = shutil.disk_usage(self.session).free
        return state | {
            "exposure_us": round(self._exposure_us),
            "metered": self.by_hand_us is None,
            "scenes_left": free // self.plan.bytes_for(len(self.plan.requested_us())),
        }

    def run(self, camera: Camera, on_ready: Callable[[], object]) -> None:
        """Until `stop` is set. A first camera that cannot be set up is an error."""
        with self._developer:
            self._use(camera, on_ready)
            while not self.stop.wait(_RETRY_S):
                self._obey(None)
                with suppress(PolcamError):
                    self._use(self._open(), None)

    def _use(self, camera: Camera, on_ready: Callable[[], object] | None) -> None:
        with closing(camera):
            recorder = None
            try:
                setup = camera.configure(self.plan)
                recorder = Recorder(camera, setup, self.plan, self.session)
                if on_ready:
                    on_ready()
                while not self.stop.is_set():
                    self._watch(camera, setup)
                    self._obey(recorder)
            except PolcamError as error:
                if on_ready and recorder is None:
                    raise
                self._recorder = None
                self._announce("disconnected", str(error))

    def _announce(self, status: str | None = None, problem: str | None = None) -> None:
        with self._news:
            self._status = status or self._status
            self._problem = self._problem if problem is None else problem
            self._version += 1
            self._news.notify_all()

    def _watch(self, camera: Camera, setup: Setup) -> None:
        """Show frames until there is an order, or the exposure should change."""
        hand = self.by_hand_us
        self._exposure_us = min(max(hand or self._exposure_us, setup.shortest_us), _LONGEST_US)
        with closing(camera.shoot([self._exposure_us] * _RUN)) as arrivals:
            for shot in arrivals:
                if isinstance(shot, Shot):
                    self.live = Live(
                        self.live.number + 1 if self.live else 0, shot.codes, setup.metadata
                    )
                    with self._news:
                        back = self._status in ("starting", "disconnected")
                        self._announce(*(("live", "") if back else ()))
                    wanted = towards_metered(shot, setup, _LONGEST_US)[0]
                    if hand is None and abs(wanted / shot.set_us - 1) > 0.25:
                        self._exposure_us = wanted
                        return
                if self.stop.is_set() or not self._orders.empty() or hand != self.by_hand_us:
                    return
                if time.monotonic() - self._watched > _UNWATCHED_S:
                    self.stop.wait(_RETRY_S)  # spares the battery

    def _obey(self, recorder: Recorder | None) -> None:
        while not self._orders.empty():
            action, text = self._orders.get()
            problem = ""
            try:
                self._do(action, text, recorder)
            except PolcamError as error:
                if error.subject == "camera":
                    raise
                problem = str(error)
            finished = recorder and action in ("shoot", "extend")
            self._announce("live" if finished else None, problem if recorder else None)

    def _do(self, action: Action, text: str, recorder: Recorder | None) -> None:
        last = self._captured
        if action == "shoot" and recorder:
            if self.plan.kind == "snapshot" and not self.plan.exposures_us and not self.plan.meter:
                recorder.plan = replace(self.plan, exposures_us=(self._exposure_us,))
            self._show(recorder.record(self._labels), recorder)
            recorder.plan = self.plan
        elif action == "extend" and last and last.extension_us and self._recorder:
            self._show(self._recorder.extend(last), recorder)
        elif action in ("note", "reject") and last:
            scene = scenes.read_scene(last.folder)
            if action == "note":
                scene = replace(scene, labels=replace(scene.labels, notes=text or None))
            else:
                scene = replace(scene, rejected=not scene.rejected)
            scenes.write_scene(last.folder, scene)
            self._captured = dataclasses.replace(last, scene=scene)
            self._describe(self._captured)

    def _show(self, captured: Captured, recorder: Recorder | None) -> None:
        self._captured, self._recorder = captured, recorder
        self._describe(captured, thumbnail=None, hdr=None)
        self._on_scene(captured)
        self._developer.submit(self._develop, captured)

    def _describe(self, captured: Captured, **pictures: str | None) -> None:
        scene = captured.scene
        with self._news:
            self.take = (
                self.take
                | pictures
                | {
                    "serial": self.take.get("serial", 0) + 1,
                    "name": captured.folder.name,
                    "verdict": " ".join([summary(scene), *scene.warnings]),
                    "notes": scene.labels.notes or "",
                    "rejected": scene.rejected,
                    "can_extend": bool(captured.extension_us),
                }
            )
            self._announce()

    def _develop(self, captured: Captured) -> None:
        """Make the scene's pictures beside the camera, giving way to a newer scene."""
        plain = Options(method="none", calib="none")
        makers: dict[str, Callable[[], Array]] = {
            "thumbnail": lambda: render(
                shrunk(Pipeline(plain)(read_frame(captured.folder, plain)), _THUMBNAIL), "exposure"
            )
        }
        if captured.scene.kind == "bracket":
            makers["hdr"] = lambda: render(
                shrunk(merge_bracket(captured.folder, NO_PROFILE, plain), _THUMBNAIL), "picture"
            )
        for name, make in makers.items():
            with suppress(PolcamError):
                if self.take["name"] == captured.folder.name and not self.stop.is_set():
                    picture = data_url(make())
                    with self._news:
                        if self._captured and self._captured.folder == captured.folder:
                            self._describe(self._captured, **{name: picture})

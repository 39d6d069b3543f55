"""One scene, from the camera to the disk."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from polcam.camera import verdict as verdicts
from polcam.camera.plans import MOST_FRAMES, Plan
from polcam.camera.protocol import Camera, Setup, Shot, now
from polcam.camera.shooting import meter, shoot_all
from polcam.camera.verdict import Summary, judge
from polcam.errors import PolcamError, writing
from polcam.files import scenes
from polcam.files.frames import metadata_path, write_frame
from polcam.sensor.frame import Labels, Metadata
from polcam.sensor.scene import Flat, Scene

_BACKLOG = 32  # frames that may wait for the disk before the camera has to
_EXTEND_BY = 3  # frames at a time, at each end


@dataclass(frozen=True)
class Captured:
    """A finished scene, on disk."""

    folder: Path
    scene: Scene
    extension_us: tuple[float, ...]  # further exposures that would cover more of it


class Recorder:
    """Takes scenes from a configured camera into a session that the caller holds."""

    def __init__(self, camera: Camera, setup: Setup, plan: Plan, session: Path) -> None:
        self.camera, self.setup, self.plan, self.session = camera, setup, plan, session
        self._frames: list[Summary] = []  # of the last scene
        self._retakes = 0  # likewise
        self._metered_us = plan.requested_us()[0]

    def record(self, labels: Labels, flat: Flat | None = None) -> Captured:
        plan, exposures = self.plan, self.plan.requested_us()
        scenes.check_space(self.session, plan.bytes_for(len(exposures)))
        if plan.kind == "snapshot" and plan.meter:
            self._metered_us = meter(self.camera, self.setup, self._metered_us, plan.meter_limit_us)
            exposures = (self._metered_us,)
        scene = Scene(
            version=1,
            status="unfinished",
            kind=plan.kind,
            time=now(),
            flat=flat,
            labels=labels,
            settings=self.setup.settings,
        )
        folder = scenes.new_scene(self.session, scene)
        try:
            self._frames = self._take(folder, exposures, 0)
        except PolcamError as error:
            remedy = f"{error.remedy}. {folder} is marked unfinished and keeps the frames that came"
            raise PolcamError(error.subject, error.cause, remedy) from error
        # From here on the scene is whole, whatever befalls a retake or an extension.
        captured, self._retakes = self._finish(folder, scene), 0
        while plan.meter and captured.extension_us:
            captured = self._extended(captured)
        return self._checked(captured)

    def extend(self, captured: Captured) -> Captured:
        """Add its `extension_us` to the scene that was recorded last."""
        return self._checked(self._extended(captured))

    def _extended(self, captured: Captured) -> Captured:
        scenes.check_space(self.session, self.plan.bytes_for(len(captured.extension_us)))
        self._frames += self._take(captured.folder, captured.extension_us, len(self._frames))
        return self._finish(captured.folder, captured.scene)

    def _checked(self, captured: Captured) -> Captured:
        # Clouds and flickering lamps look like wrong exposures, so retaking has to end.
        while (
            self.plan.kind == "bracket"
            and self._retakes < self.plan.retakes
            and judge(self._frames).suspect
        ):
            self._retakes += 1
            captured = self._retake(captured, self._retakes)
        return captured

    def _retake(self, captured: Captured, attempt: int) -> Captured:
        """Shoot it again. The better take is the scene's; the other moves to a subfolder."""
        folder, first = captured.folder, self._frames
        scenes.check_space(self.session, self.plan.bytes_for(len(first)))
        second = self._take(folder, [frame.requested_us for frame in first], 0, f"_retake{attempt}")
        better = len(judge(second).suspect) < len(judge(first).suspect)
        self._frames, spare = (second, first) if better else (first, second)
        captured = self._finish(folder, captured.scene)
        with writing(folder):
            aside = folder / f"spare_{attempt}"
            aside.mkdir()
            for frame in spare:
                for path in (folder / frame.name, metadata_path(folder / frame.name)):
                    path.rename(aside / path.name)
        return captured

    def _take(
        self, folder: Path, exposures: Sequence[float], first: int, retake: str = ""
    ) -> list[Summary]:
        """Shoot and write. Writing goes on beside the camera, and is finished even on an error."""
        shared = replace(self.setup.metadata, temperature_c=self.camera.temperature_c())

        def store(slot: int, shot: Shot) -> Summary:
            metadata = _described(shared, shot, exposures[slot])
            name = f"frame_{first + slot:02d}{retake}_{metadata.exposure_us:.0f}us.raw"
            write_frame(folder / name, shot.codes, metadata)
            return Summary.of(name, shot.codes, metadata)

        done: list[Summary] = []
        waiting: deque[Future[Summary]] = deque()
        arrivals = shoot_all(self.camera, exposures, settle=bool(retake))
        with ThreadPoolExecutor(2) as disk, closing(arrivals):
            for slot, shot in arrivals:
                waiting.append(disk.submit(store, slot, shot))
                while waiting and (waiting[0].done() or len(waiting) > _BACKLOG):
                    done.append(waiting.popleft().result())
        return sorted(done + [future.result() for future in waiting], key=_order)

    def _finish(self, folder: Path, scene: Scene) -> Captured:
        self._frames.sort(key=_order)
        names = tuple(frame.name for frame in self._frames)
        verdict = judge(self._frames)
        scene = replace(
            scene, status="complete", frames=names, verdict=verdict, warnings=self._warnings()
        )
        scenes.write_scene(folder, scene)
        if self.plan.kind != "bracket":
            return Captured(folder, scene, ())
        shorter = (
            self._onwards(self._frames[0], 1 / self.plan.ratio)
            if verdicts.lacks_highlights(verdict)
            else []
        )
        longer = (
            self._onwards(self._frames[-1], self.plan.ratio)
            if verdicts.lacks_shadows(verdict)
            else []
        )
        return Captured(folder, scene, tuple(sorted(shorter + longer)[: MOST_FRAMES - len(names)]))

    def _onwards(self, end: Summary, ratio: float) -> list[float]:
        """The next few exposures past one end of a bracket, as far as camera and plan allow."""
        low, high = self.setup.shortest_us, min(self.setup.longest_us, self.plan.meter_limit_us)
        steps = {
            round(min(max(end.requested_us * ratio**k, low), high))
            for k in range(1, _EXTEND_BY + 1)
        }
        return [float(us) for us in steps if (us - round(end.requested_us)) * (ratio - 1) > 0]

    def _warnings(self) -> tuple[str, ...]:
        warnings, frames = list(self.setup.warnings), self._frames
        low, high = self.setup.shortest_us, self.setup.longest_us
        if any(not low <= frame.requested_us <= high for frame in frames):
            warnings.append(
                f"Some exposures were held to the camera's range, {low:g} to {high:g} us."
            )
        twins = {
            a.exposure_us
            for a, b in pairwise(frames)
            if a.exposure_us == b.exposure_us and a.requested_us != b.requested_us
        }
        warnings += [f"Several requests gave the same exposure, {us:g} us." for us in sorted(twins)]
        if self.plan.kind == "dark" and frames[-1].level.mean((0, 1)).max() > 2.5 * verdicts.DARK:
            warnings.append("These dark frames show light. Cap the lens and take them again.")
        return tuple(warnings)


def _order(frame: Summary) -> tuple[float, float, str]:
    return frame.exposure_us, frame.requested_us, frame.name


def _described(shared: Metadata, shot: Shot, requested_us: float) -> Metadata:
    return replace(
        shared,
        exposure_us=shot.reported_us or shot.set_us,
        requested_us=requested_us,
        exposure_from="frame" if shot.reported_us else "setting",
        frame_id=shot.frame_id,
        time=shot.time,
        camera_time_ns=shot.camera_time_ns,
    )

"""A real camera through any driver: exposures by its sequencer, or by software triggers."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from polcam.camera.clean import clean
from polcam.camera.nodes import Buffer, Link, Settings
from polcam.camera.plans import Plan
from polcam.camera.protocol import Miss, Setup, Shot
from polcam.errors import PolcamError
from polcam.sensor import packing

PATIENCE_S = 3.0  # for a frame, on top of its exposure
_TIMEOUT = Miss("no frame came in time")


class GenicamCamera:
    """The `Camera` protocol over a `Link`."""

    def __init__(self, link: Link) -> None:
        self.link, self.settings = link, Settings(link)

    def configure(self, plan: Plan) -> Setup:
        link, settings = self.link, self.settings
        self._metadata, warnings = clean(settings, plan)
        self._exposure = "ExposureTime" if link.readable("ExposureTime") else "ExposureTimeAbs"
        self._limits = link.limits(self._exposure)
        settings.remember(self._exposure, "AcquisitionMode", "AcquisitionFrameCount")
        self._chunks = self._enable_chunk("ExposureTime")
        wanted = plan.sequencer and link.sequencer_known and link.readable("SequencerMode")
        self._sequenced = wanted and self._chunks and self._enable_chunk("SequencerSetActive")
        if not self._sequenced:
            if not settings.choose("TriggerSource", "Software"):
                raise PolcamError(
                    "camera", "it has no software trigger", "Use a camera that has one"
                )
            settings.put("AcquisitionMode", "Continuous")
            # Else a trigger that comes while the last frame is still being read out is ignored.
            settings.choose("TriggerOverlap", "ReadOut")
            settings.put("TriggerMode", "On")
        if not self._chunks:
            warnings.append(
                "This camera does not report each frame's exposure, so the setting is recorded."
            )
        timing = {"timing": "sequencer" if self._sequenced else "software trigger"}
        return Setup(self._metadata, *self._limits, settings.read_back | timing, tuple(warnings))

    def _enable_chunk(self, name: str) -> bool:
        self.settings.put("ChunkModeActive", True)
        offered = self.settings.choose("ChunkSelector", name)
        if offered:
            self.settings.put("ChunkEnable", True, label=f"Chunk{name}")
        return offered

    def shoot(self, exposures_us: Sequence[float]) -> Generator[Shot | Miss, None, None]:
        return self._sequence(exposures_us) if self._sequenced else self._trigger(exposures_us)

    def _trigger(self, exposures_us: Sequence[float]) -> Generator[Shot | Miss, None, None]:
        with self._streaming(4):
            for index, requested in enumerate(exposures_us):
                set_us = self._set_exposure(requested)
                # A camera may apply an exposure one frame late; without chunks that would not show.
                for _ in range(1 if self._chunks else 2):
                    self.link.execute("TriggerSoftware")
                    buffer = self.link.fetch(set_us / 1e6 + PATIENCE_S, self._chunks, False)
                    if buffer is None:
                        # Stopping flushes the frame, which could yet be taken for the next.
                        yield _TIMEOUT
                        return
                assert buffer is not None
                yield self._shot(buffer, index, set_us)

    def _sequence(self, exposures_us: Sequence[float]) -> Generator[Shot | Miss, None, None]:
        link, first = self.link, 0
        try:
            while first < len(exposures_us):
                set_us = self._program(exposures_us[first:])
                with self._streaming(len(set_us) + 1):
                    for _ in set_us:
                        buffer = link.fetch(max(set_us) / 1e6 + PATIENCE_S, True, True)
                        if not isinstance(buffer, Buffer):
                            yield buffer or _TIMEOUT
                            if buffer is None:
                                return
                        elif buffer.sequencer_set is not None and buffer.sequencer_set < len(
                            set_us
                        ):
                            # A frame names its own set, so one that was dropped shifts no other.
                            place = buffer.sequencer_set
                            yield self._shot(buffer, first + place, set_us[place])
                            if place == len(set_us) - 1:
                                break
                link.set("SequencerMode", "Off")
                first += len(set_us)
        finally:
            for name in ("SequencerMode", "SequencerConfigurationMode"):
                with suppress(PolcamError):
                    if link.get(name) != "Off":
                        link.set(name, "Off")

    def _program(self, exposures_us: Sequence[float]) -> list[float]:
        """Load the sequencer with the first of these exposures; returns them as they read back."""
        link = self.link
        link.set("SequencerConfigurationMode", "On")
        if link.writable("SequencerFeatureSelector"):
            link.set("SequencerFeatureSelector", "ExposureTime")
            if not link.get("SequencerFeatureEnable"):
                link.set("SequencerFeatureEnable", True)
        set_us = []
        count = min(len(exposures_us), int(link.limits("SequencerSetSelector")[1]) + 1)
        for place in range(count):
            link.set("SequencerSetSelector", place)
            link.set("SequencerTriggerSource", "FrameStart")
            link.set("SequencerSetNext", (place + 1) % count)
            set_us.append(self._set_exposure(exposures_us[place]))
            link.execute("SequencerSetSave")
        link.set("SequencerSetStart", 0)
        link.set("SequencerConfigurationMode", "Off")
        link.set("SequencerMode", "On")
        if link.get("SequencerConfigurationValid") != "Yes":
            raise PolcamError("camera", "it rejects the exposure sequence", "Give --no-sequencer")
        link.set("AcquisitionMode", "MultiFrame" if count > 1 else "SingleFrame")
        if count > 1:
            link.set("AcquisitionFrameCount", count)
        return set_us

    def _set_exposure(self, requested_us: float) -> float:
        # A value out of range is an error to GenICam, never clamped.
        low, high = math.ceil(self._limits[0]), math.floor(self._limits[1])
        self.link.set(self._exposure, float(min(max(requested_us, low), high)))
        return float(self.link.get(self._exposure))

    @contextmanager
    def _streaming(self, buffers: int) -> Iterator[None]:
        self.link.start(buffers)
        try:
            yield
        finally:
            with suppress(PolcamError):  # if the camera is gone, that has been or will be said
                self.link.stop()

    def _shot(self, buffer: Buffer | Miss, index: int, set_us: float) -> Shot | Miss:
        if isinstance(buffer, Miss):
            return buffer
        pixel_format, size = self._metadata.pixel_format, self._metadata.size
        assert pixel_format and size
        expected = packing.byte_count(pixel_format, size)
        if len(buffer.data) != expected:
            return Miss(f"a frame had {len(buffer.data):,} bytes in place of {expected:,}")
        codes = packing.unpack(buffer.data, pixel_format, size[::-1])
        return Shot(index, codes, set_us, buffer.exposure_us, buffer.frame_id, buffer.time_ns)

    def temperature_c(self) -> float | None:
        readable = self.link.readable("DeviceTemperature")
        return round(float(self.link.get("DeviceTemperature")), 2) if readable else None

    def close(self) -> None:
        try:
            self.settings.restore()
        finally:
            self.link.close()

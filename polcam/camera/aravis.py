"""Any maker's GigE Vision or USB3 Vision camera through Aravis 0.8, with no vendor SDK."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from polcam.camera.nodes import Buffer, Value
from polcam.camera.protocol import Found, Miss
from polcam.errors import PolcamError


class AravisLink:
    """The `Link` protocol, and the list of cameras. `open` one before touching its nodes."""

    sequencer_known = False  # each maker programs its own differently
    serial = ""

    def __init__(self) -> None:
        try:
            importlib.import_module("gi").require_version("Aravis", "0.8")
            self.aravis = importlib.import_module("gi.repository.Aravis")
            self._error = importlib.import_module("gi.repository.GLib").Error
        except (ImportError, ValueError) as error:
            remedy = "Install Aravis 0.8 and PyGObject, as docs/camera-setup.md shows"
            raise PolcamError("Aravis", f"it is not installed ({error})", remedy) from error
        self._ids: dict[str, str] = {}
        self._camera: Any = None
        self._device: Any = None
        self._stream: Any = None

    @contextmanager
    def _calling(self, about: str = "") -> Iterator[None]:
        try:
            yield
        except self._error as error:
            cause = f"Aravis reports '{error.message}'" + (f" on {about}" if about else "")
            raise PolcamError(
                "camera", cause, "Check the cable, and close other programs that use it"
            ) from error

    def cameras(self) -> list[Found]:
        aravis = self.aravis
        aravis.update_device_list()
        indices = range(aravis.get_n_devices())
        self._ids = {aravis.get_device_serial_nbr(k): aravis.get_device_id(k) for k in indices}
        # A camera shows once for each network interface that reaches it.
        return list(
            dict.fromkeys(
                Found("aravis", aravis.get_device_model(k), aravis.get_device_serial_nbr(k))
                for k in indices
            )
        )

    def open(self, serial: str) -> None:
        with self._calling():
            self.serial, self._camera = serial, self.aravis.Camera.new(self._ids[serial])
            self._device = self._camera.get_device()

    def _kind(self, name: str) -> str:
        """The word in the names of Aravis's methods for this node's type."""
        node, aravis = self._device.get_feature(name), self.aravis
        # An enumeration also passes for an integer, so it comes first.
        kinds = {
            aravis.GcEnumeration: "string",
            aravis.GcBoolean: "boolean",
            aravis.GcFloat: "float",
            aravis.GcInteger: "integer",
        }
        return next((word for kind, word in kinds.items() if isinstance(node, kind)), "string")

    def _allows(self, name: str, barred: Any) -> bool:
        with self._calling(name):
            present = self._device.is_feature_implemented(
                name
            ) and self._device.is_feature_available(name)
            # The device's own get_feature_access_mode says write-only of every writable node.
            return present and self._device.get_feature(name).get_actual_access_mode() != barred

    def readable(self, name: str) -> bool:
        return self._allows(name, self.aravis.GcAccessMode.WO)

    def writable(self, name: str) -> bool:
        with self._calling(name):
            return (
                self._allows(name, self.aravis.GcAccessMode.RO)
                and not self._device.get_feature(name).is_locked()
            )

    def get(self, name: str) -> Value:
        with self._calling(name):
            return getattr(self._device, f"get_{self._kind(name)}_feature_value")(name)

    def set(self, name: str, value: Value) -> None:
        with self._calling(f"{name} = {value}"):
            getattr(self._device, f"set_{self._kind(name)}_feature_value")(name, value)

    def execute(self, name: str) -> None:
        with self._calling(name):
            self._device.execute_command(name)

    def limits(self, name: str) -> tuple[float, float]:
        with self._calling(name):
            low, high = getattr(self._device, f"get_{self._kind(name)}_feature_bounds")(name)
        return low, high

    def entries(self, name: str) -> list[str]:
        with self._calling(name):
            return list(self._device.dup_available_enumeration_feature_values_as_strings(name))

    def start(self, buffers: int) -> None:
        with self._calling():
            self._stream = self._camera.create_stream(None, None)
            for _ in range(buffers):
                self._stream.push_buffer(
                    self.aravis.Buffer.new_allocate(self._camera.get_payload())
                )
            self._parser = self._camera.create_chunk_parser()
            self._camera.start_acquisition()

    def fetch(self, timeout_s: float, chunks: bool, sequenced: bool) -> Buffer | Miss | None:
        buffer = self._stream.timeout_pop_buffer(round(timeout_s * 1e6))
        if buffer is None:
            return None
        try:
            if buffer.get_status() != self.aravis.BufferStatus.SUCCESS:
                return Miss(f"a frame was incomplete, with status {buffer.get_status().value_nick}")
            with self._calling("ChunkExposureTime"):
                exposure_us = (
                    self._parser.get_float_value(buffer, "ChunkExposureTime") if chunks else None
                )
            return Buffer(
                bytes(buffer.get_image_data()),
                buffer.get_frame_id(),
                buffer.get_timestamp(),
                exposure_us,
            )
        finally:
            self._stream.push_buffer(buffer)

    def stop(self) -> None:
        try:
            with self._calling():
                self._camera.stop_acquisition()
        finally:
            self._stream = None  # and with it any frame still queued

    def close(self) -> None:
        # Aravis gives the camera up with the last reference to it.
        self._stream = self._device = self._camera = None

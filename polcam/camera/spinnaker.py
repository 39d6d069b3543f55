"""FLIR and Teledyne cameras through PySpin 3 or 4."""

from __future__ import annotations

import functools
import importlib
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from polcam.camera.nodes import Buffer, Value
from polcam.camera.protocol import Found, Miss
from polcam.errors import PolcamError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

USBFS_LIMIT = Path("/sys/module/usbcore/parameters/usbfs_memory_mb")
_LEAST_USBFS_MB = 256
_INSTALL = "Install the Spinnaker SDK and its spinnaker_python wheel, as docs/camera-setup.md shows"
_HELD = "Close SpinView and any other program that has the camera open"


def load() -> Any:
    """The PySpin module, or an error that says why it cannot be had."""
    unrelated = "the installed `pyspin` is an unrelated package of terminal spinners"
    try:
        module = importlib.import_module("PySpin")
    except (ImportError, OSError) as error:
        if "numpy" in str(error).lower():
            remedy = "Install numpy<2 for a Python 3.10 wheel, or numpy>=2 for a Python 3.12 wheel"
            raise PolcamError(
                "PySpin", "it was built for another version of NumPy", remedy
            ) from error
        if not isinstance(error, ModuleNotFoundError) or error.name != "PySpin":
            cause = f"it cannot load the SDK's libraries ({error})"
            raise PolcamError(
                "PySpin", cause, "Install the SDK of exactly the wheel's version"
            ) from error
        cause = unrelated if find_spec("pyspin") else "it is not installed"
        raise PolcamError("PySpin", cause, _INSTALL) from error
    if not hasattr(module, "System"):  # where file names ignore case, the other one imports
        raise PolcamError("PySpin", unrelated, f"Uninstall it. {_INSTALL}")
    return module


def _driver_call(
    method: Callable[Concatenate[SpinnakerLink, Arguments], Result],
) -> Callable[Concatenate[SpinnakerLink, Arguments], Result]:
    """Turn Spinnaker's errors into ours, and keep any traceback from holding on to the camera.

    Releasing the system while a reference to a camera lives can abort the process.
    """

    @functools.wraps(method)
    def call(link: SpinnakerLink, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(link, *args, **kwargs)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            if not isinstance(error, link.spin.SpinnakerException):
                raise
            held = error.errorcode == link.spin.SPINNAKER_ERR_ACCESS_DENIED
            doing = " ".join([method.__name__, *map(str, args)]) if method.__name__ == "set" else ""
            cause = f"Spinnaker reports '{error.message}'" + (f" on {doing}" if doing else "")
            raise PolcamError(
                "camera", cause, _HELD if held else "Check the cable, then run `polcam cameras`"
            ) from None

    return call


class SpinnakerLink:
    """The `Link` protocol, and the list of cameras. `open` one before touching its nodes."""

    sequencer_known = True
    serial = ""

    def __init__(self) -> None:
        self.spin = load()
        self._system: Any = None
        self._list: Any = None
        self._camera: Any = None

    @_driver_call
    def cameras(self) -> list[Found]:
        if self._system is None:
            self._system = self.spin.System.GetInstance()
            self._list = self._system.GetCameras()
        return [self._found(index) for index in range(self._list.GetSize())]

    def _found(self, index: int) -> Found:
        camera = self._list.GetByIndex(index)
        nodes = camera.GetTLDeviceNodeMap()
        model, serial, access, kind = (
            str(self._value(node)) if self.spin.IsReadable(node) else ""
            for node in map(
                nodes.GetNode,
                ("DeviceModelName", "DeviceSerialNumber", "DeviceAccessStatus", "DeviceType"),
            )
        )
        problem = ""
        if access not in ("", "Unknown", "ReadWrite"):
            problem = f"It is in use or out of reach ({access}). {_HELD}"
        elif (
            kind in ("USB3Vision", "U3V")
            and USBFS_LIMIT.is_file()
            and 0 < int(USBFS_LIMIT.read_text()) < _LEAST_USBFS_MB
        ):
            problem = f"Linux's USB buffers are too small. As root: echo 1000 > {USBFS_LIMIT}"
        return Found("spinnaker", model, serial, problem)

    @_driver_call
    def open(self, serial: str) -> None:
        self.serial, self._camera = serial, self._list.GetBySerial(serial)
        self._camera.Init()
        if self.writable("GevSCPSPacketSize"):
            largest = min(
                self._camera.DiscoverMaxPacketSize(), int(self.limits("GevSCPSPacketSize")[1])
            )
            self.set("GevSCPSPacketSize", largest)

    def _node(self, name: str) -> Any:
        streaming = name.startswith("Stream")
        return (
            self._camera.GetTLStreamNodeMap() if streaming else self._camera.GetNodeMap()
        ).GetNode(name)

    def _typed(self, node: Any) -> Any:
        spin = self.spin
        casts = {
            spin.intfIBoolean: spin.CBooleanPtr,
            spin.intfIInteger: spin.CIntegerPtr,
            spin.intfIFloat: spin.CFloatPtr,
            spin.intfIString: spin.CStringPtr,
            spin.intfICommand: spin.CCommandPtr,
            spin.intfIEnumeration: spin.CEnumerationPtr,
        }
        return casts[node.GetPrincipalInterfaceType()](node)

    def _value(self, node: Any) -> Value:
        if node.GetPrincipalInterfaceType() == self.spin.intfIEnumeration:
            return self._typed(node).GetCurrentEntry().GetSymbolic()
        return self._typed(node).GetValue()

    def _existing(self, name: str) -> Any:
        node = self._node(name)
        if node is None:
            raise PolcamError(
                "camera", f"it has no {name}", "Try --no-sequencer, or --camera aravis"
            )
        return node

    @_driver_call
    def readable(self, name: str) -> bool:
        node = self._node(name)
        return node is not None and self.spin.IsReadable(node)

    @_driver_call
    def writable(self, name: str) -> bool:
        node = self._node(name)
        return node is not None and self.spin.IsWritable(node)

    @_driver_call
    def get(self, name: str) -> Value:
        return self._value(self._existing(name))

    @_driver_call
    def set(self, name: str, value: Value) -> None:
        node = self._typed(self._existing(name))
        if isinstance(value, str):
            node.FromString(value)  # by name: the numbers of entries differ between releases
        else:
            node.SetValue(value)

    @_driver_call
    def execute(self, name: str) -> None:
        self._typed(self._existing(name)).Execute()

    @_driver_call
    def limits(self, name: str) -> tuple[float, float]:
        node = self._typed(self._existing(name))
        return node.GetMin(), node.GetMax()

    @_driver_call
    def entries(self, name: str) -> list[str]:
        entries = map(self.spin.CEnumEntryPtr, self._typed(self._existing(name)).GetEntries())
        return [entry.GetSymbolic() for entry in entries if self.spin.IsAvailable(entry)]

    @_driver_call
    def start(self, buffers: int) -> None:
        self.set("StreamBufferHandlingMode", "OldestFirst")
        if self.writable("StreamBufferCountMode"):
            self.set("StreamBufferCountMode", "Manual")
        self.set("StreamBufferCountManual", max(buffers, 3))
        # GetNDArray knows only some formats.
        self._plain = self.get("PixelFormat") in ("BayerRG8", "BayerRG16")
        self._camera.BeginAcquisition()

    @_driver_call
    def fetch(self, timeout_s: float, chunks: bool, sequenced: bool) -> Buffer | Miss | None:
        try:
            image = self._camera.GetNextImage(round(timeout_s * 1000))
        except self.spin.SpinnakerException as error:
            if error.errorcode == self.spin.SPINNAKER_ERR_TIMEOUT:
                return None
            raise
        try:
            if image.IsIncomplete():
                return Miss(f"a frame was incomplete, with status {image.GetImageStatus()}")
            # The pixels and the chunks both die when the image is released.
            return Buffer(
                (image.GetNDArray() if self._plain else image.GetData()).tobytes(),
                image.GetFrameID(),
                image.GetTimeStamp(),
                image.GetChunkData().GetExposureTime() if chunks else None,
                image.GetChunkData().GetSequencerSetActive() if sequenced else None,
            )
        finally:
            image.Release()

    @_driver_call
    def stop(self) -> None:
        self._camera.EndAcquisition()

    def close(self) -> None:
        # Spinnaker demands this order.
        with suppress(PolcamError):
            self._deinitialize()
        self._camera = None
        if self._list is not None:
            self._list.Clear()
        if self._system is not None:
            with suppress(self.spin.SpinnakerException):
                self._system.ReleaseInstance()
        self._system = self._list = None

    @_driver_call
    def _deinitialize(self) -> None:
        if self._camera is not None and self._camera.IsInitialized():
            if self._camera.IsStreaming():
                self._camera.EndAcquisition()
            self._camera.DeInit()

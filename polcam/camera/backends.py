"""Finding and opening cameras, and saying why there are none."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from polcam.camera.aravis import AravisLink
from polcam.camera.genicam import GenicamCamera
from polcam.camera.protocol import Camera, Found
from polcam.camera.spinnaker import SpinnakerLink
from polcam.errors import PolcamError
from polcam.options import Backend

DRIVERS: dict[str, type[SpinnakerLink | AravisLink]] = {
    "spinnaker": SpinnakerLink,
    "aravis": AravisLink,
}
USB_DEVICES, USB_NODES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")
_USB3_VISION = ("ef", "05")  # interface class and subclass


@dataclass(frozen=True)
class Survey:
    cameras: tuple[Found, ...]
    problems: tuple[str, ...]  # with the set-up, each with its remedy


def survey(backend: Backend) -> Survey:
    cameras: list[Found] = []
    problems = []
    for name in DRIVERS if backend == "auto" else [backend]:
        try:
            with closing(DRIVERS[name]()) as link:
                found = link.cameras()
        except PolcamError as error:
            problems.append(str(error))
            continue
        cameras += found
        if not found:
            problems.append(f"{name} sees no camera. Check the cable, and for GigE the subnet.")
    return Survey(tuple(cameras), (*_usb_permissions(), *problems))


def _usb_permissions() -> list[str]:
    """On Linux, USB3 Vision cameras that are plugged in but closed to this user."""
    closed = set()
    for interface in USB_DEVICES.glob("*:*"):
        with suppress(OSError, ValueError):  # devices come and go while they are listed
            kind = tuple(
                (interface / f"bInterface{part}").read_text().strip()
                for part in ("Class", "SubClass")
            )
            device = USB_DEVICES / interface.name.partition(":")[0]
            node = USB_NODES.joinpath(
                *(f"{int((device / n).read_text()):03d}" for n in ("busnum", "devnum"))
            )
            if kind == _USB3_VISION and not os.access(node, os.R_OK | os.W_OK):
                closed.add(node)
    remedy = "Join the flirimaging group, or install Aravis's udev rule, then log in again"
    return [
        f"A camera is plugged in at {node}, but you may not open it. {remedy}."
        for node in sorted(closed)
    ]


def open_camera(backend: Backend, serial: str) -> Camera:
    """The one real camera, or the one with this serial; by Spinnaker if both drivers see it."""
    reasons = []
    for name in DRIVERS if backend == "auto" else [backend]:
        try:
            link = DRIVERS[name]()
        except PolcamError as error:
            if backend != "auto":
                raise
            reasons.append(f"{error.subject}: {error.cause}")
            continue
        try:
            seen = link.cameras()
            if fitting := [found for found in seen if serial in ("", found.serial)]:
                link.open(_only(fitting).serial)
                return GenicamCamera(link)
            reasons.append(f"{name} sees {', '.join(found.serial for found in seen) or 'none'}")
        except BaseException:
            link.close()
            raise
        link.close()
    cause = f"none was found{f' with serial {serial}' if serial else ''} ({'; '.join(reasons)})"
    raise PolcamError(
        "camera", cause, "Run `polcam cameras` for what to do, or practise with --camera mock"
    )


def _only(fitting: list[Found]) -> Found:
    if len(fitting) > 1:
        listed = ", ".join(f"{found.model} {found.serial}" for found in fitting)
        raise PolcamError("camera", f"there are several ({listed})", "Choose one with --serial")
    (found,) = fitting
    if found.problem:
        raise PolcamError(f"{found.model} {found.serial}", "it cannot be used", found.problem)
    return found

"""Serves Aravis's own fake GigE camera on loopback, with planted pixels, until its input closes."""

import ctypes
import sys
import tempfile
from pathlib import Path

import numpy as np
from helpers import planted_light

SERIAL, SIDE = "FAKE01", 128
WIDTH_REGISTER = 0x11C
RG16 = '<EnumEntry Name="BayerRG16" NameSpace="Standard"><Value>17825839</Value></EnumEntry>'


def codes(exposure_us):
    return np.rint((planted_light((SIDE, SIDE)) * exposure_us).clip(0, 1) * 4095).astype("<u2") << 4


def serve():
    import gi

    gi.require_version("Aravis", "0.8")
    from gi.repository import Aravis

    stock = Aravis.FakeCamera.new(SERIAL).get_genicam_xml()[0]
    marker = '<EnumEntry Name="BayerBG8"'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "camera.xml").write_text(stock.replace(marker, RG16 + marker))
        fake = Aravis.GvFakeCamera.new_full("127.0.0.1", SERIAL, f"{folder}/camera.xml")
    camera = fake.get_fake_camera()
    camera.write_register(WIDTH_REGISTER, 2448)

    # The fill callback is not offered through GObject introspection.
    library, pointer, word = ctypes.CDLL("libaravis-0.8.so.0"), ctypes.c_void_p, ctypes.c_uint32
    library.arv_buffer_get_data.restype = pointer
    ctypes.pythonapi.PyCapsule_GetPointer.restype = pointer

    @ctypes.CFUNCTYPE(None, pointer, pointer, word, word, word)
    def fill(buffer, _, exposure_us, gain, pixel_format):
        target = library.arv_buffer_get_data(pointer(buffer), None)
        data = codes(exposure_us).tobytes()
        ctypes.memmove(
            target, data, min(len(data), library.arv_fake_camera_get_payload(pointer(address)))
        )

    address = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(camera.__gpointer__), None)
    library.arv_fake_camera_set_fill_pattern(pointer(address), fill, None)
    print("ready", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve()

"""A strict stand-in for PySpin with one Blackfly S behind it.

It keeps the locks, ranges and habits that the camera and the SDK are reported to have, starts with
settings that would spoil a frame, and bends its pixels by every one that is left wrong.
"""

import time
import types
import weakref
from collections import deque

import numpy as np

ERRORS = {"NOT_INITIALIZED": -1002, "RESOURCE_IN_USE": -1004, "ACCESS_DENIED": -1005, "IO": -1010}
ERRORS |= {"TIMEOUT": -1011, "GENICAM_OUT_OF_RANGE": -2002, "GENICAM_ACCESS": -2006}
CHUNKS = ("ExposureTime", "FrameID", "Timestamp", "Gain", "BlackLevel", "SequencerSetActive")
ON_OFF, AUTO = ("Off", "On"), ("Off", "Once", "Continuous")
COMMAND = object()

# Name: the value it is found with, then its entries or its range.
NODES = {
    "DeviceVendorName": ("FLIR",),
    "DeviceModelName": ("Blackfly S BFS-U3-51S5PC",),
    "DeviceFirmwareVersion": ("1808.0.120.0",),
    "DeviceTemperature": (41.5, -50, 150),
    "SensorWidth": (2448, 0, 2448),
    "SensorHeight": (2048, 0, 2048),
    "TLParamsLocked": (0, 0, 1),
    "AcquisitionStop": (COMMAND,),
    "AcquisitionMode": ("Continuous", ("Continuous", "SingleFrame", "MultiFrame")),
    "AcquisitionFrameCount": (2, 2, 65535),
    "AcquisitionFrameRateEnable": (True,),
    "TriggerSelector": ("AcquisitionStart", ("AcquisitionStart", "FrameStart")),
    "TriggerMode": ("Off", ON_OFF),
    "TriggerSource": ("Line0", ("Line0", "Software")),
    "TriggerOverlap": ("Off", ("Off", "ReadOut", "PreviousFrame")),
    "TriggerSoftware": (COMMAND,),
    "BinningHorizontal": (2, 1, 4),
    "BinningVertical": (1, 1, 4),
    "DecimationHorizontal": (1, 1, 2),
    "DecimationVertical": (1, 1, 2),
    "ReverseX": (True,),
    "ReverseY": (False,),
    "AdcBitDepth": ("Bit10", ("Bit8", "Bit10", "Bit12")),
    "PixelFormat": (
        "Mono8",
        ("Mono8", "BayerRGPolarized8", "BayerRG8", "BayerRGPolarized16", "BayerRG16"),
    ),
    "IspEnable": (False,),
    "Width": (640, 8, 2448),
    "Height": (480, 6, 2048),
    "OffsetX": (1002, 0, 2448),
    "OffsetY": (500, 0, 2048),
    "ExposureAuto": ("Continuous", AUTO),
    "ExposureMode": ("Timed", ("Timed", "TriggerWidth")),
    "ExposureTime": (5005.0, 21, 30e6),
    "GainAuto": ("Continuous", AUTO),
    "Gain": (9.0, 0, 47.99),
    "BalanceWhiteAuto": ("Continuous", AUTO),
    "BalanceRatioSelector": ("Blue", ("Red", "Blue")),
    "BalanceRatio": (None, 0.25, 4),
    "GammaEnable": (True,),
    "LUTEnable": (False,),
    "BlackLevelSelector": ("All", ("All", "Analog", "Digital")),
    "BlackLevel": (0.0, -5, 10),
    "BlackLevelClampingEnable": (True,),
    "DefectCorrectStaticEnable": (True,),
    "ChunkModeActive": (False,),
    "ChunkSelector": ("FrameID", CHUNKS),
    "ChunkEnable": (None,),
    "SequencerMode": ("Off", ON_OFF),
    "SequencerConfigurationMode": ("Off", ON_OFF),
    "SequencerConfigurationValid": ("No", ("No", "Yes")),
    "SequencerFeatureSelector": ("Gain", ("Gain", "ExposureTime")),
    "SequencerFeatureEnable": (None,),
    "SequencerSetSelector": (0, 0, 7),
    "SequencerSetNext": (0, 0, 7),
    "SequencerSetStart": (0, 0, 7),
    "SequencerTriggerSource": ("Off", ("Off", "FrameStart")),
    "SequencerSetSave": (COMMAND,),
    "StreamBufferHandlingMode": ("NewestOnly", ("OldestFirst", "NewestFirst", "NewestOnly")),
    "StreamBufferCountMode": ("Manual", ("Manual",)),
    "StreamBufferCountManual": (3, 3, 1000),
    "DeviceSerialNumber": ("01234567",),
    "DeviceAccessStatus": ("ReadWrite", ("ReadWrite", "NoAccess", "Busy")),
    "DeviceType": ("USB3Vision", ("USB3Vision",)),
}
SELECTED_BY = {"BalanceRatio": "BalanceRatioSelector", "ChunkEnable": "ChunkSelector"}
SELECTED_BY |= {"SequencerFeatureEnable": "SequencerFeatureSelector"}
LOCKED_WHILE_STREAMING = (
    "SequencerMode Binning Decimation Reverse AdcBitDepth PixelFormat IspEnable Width Height "
    "BlackLevelClampingEnable Chunk AcquisitionMode AcquisitionFrameCount StreamBuffer"
)
LOCKS = {  # a node is locked unless each of these others has this value
    "PixelFormat": {"AcquisitionFrameRateEnable": False, "SequencerMode": "Off"},
    "TriggerMode": {"SequencerMode": "Off"},
    "TriggerSource": {"TriggerMode": "Off"},
    "TriggerOverlap": {"TriggerMode": "Off"},
    "ExposureTime": {"ExposureAuto": "Off", "SequencerMode": "Off"},
    "Gain": {"GainAuto": "Off"},
    "BalanceRatio": {"BalanceWhiteAuto": "Off"},
    "IspEnable": {"IspEnable": True},
    "ChunkEnable": {"ChunkModeActive": True},
    "SequencerMode": {"SequencerConfigurationMode": "Off"},
    "SequencerConfigurationMode": {"SequencerMode": "Off", "TriggerMode": "Off"},
}
LOCKS |= {
    name: {"SequencerConfigurationMode": "On"}
    for name in NODES
    if name.startswith(("SequencerSet", "SequencerFeature", "SequencerTrigger"))
}


class SpinnakerException(Exception):
    def __init__(self, name, message):
        super().__init__(message)
        self.errorcode, self.message, self.fullmessage = ERRORS[name], message, message


class Hardware:
    """The camera itself, whose state outlives any program. Tests set `light` and `faults`."""

    def __init__(self, light, sequencer=True, fps=None, write_s=0.0):
        self.light, self.fps, self.write_s = light, fps, write_s  # light: a microsecond's mosaic
        self.nodes = {k: v for k, v in NODES.items() if sequencer or not k.startswith("Sequencer")}
        self.values = {
            name: node[0] for name, node in self.nodes.items() if name not in SELECTED_BY
        }
        self.values |= {("BalanceRatio", "Red"): 1.1, ("BalanceRatio", "Blue"): 1.83}
        self.faults = {}  # by the number of the frame, counted from 1
        self.lag = 0  # triggered frames that keep an old exposure
        self.frames, self.plugged, self.streaming, self.initialized = 0, True, False, False
        self.sets, self.held, self.pointers, self.systems = {}, 0, weakref.WeakSet(), 0
        self.violations, self.fetched_at = [], []

    def refuse(self, name, message):
        raise SpinnakerException(name, message)

    def violate(self, name, message):
        self.violations.append(message)
        self.refuse(name, message)

    def key(self, name):
        return (name, self.values[SELECTED_BY[name]]) if name in SELECTED_BY else name

    def read(self, name):
        if not self.plugged:
            self.refuse("IO", "Failed to read from the port")
        return self.values.get(self.key(name), False)

    def writable(self, name):
        frozen = self.values["TLParamsLocked"] and name.startswith(
            tuple(LOCKED_WHILE_STREAMING.split())
        )
        locked = any(
            self.values.get(other, value) != value for other, value in LOCKS.get(name, {}).items()
        )
        return not (
            frozen or locked or name.startswith(("Device", "Sensor", "SequencerConfigurationV"))
        )

    def limits(self, name):
        partner = {"Width": "OffsetX", "OffsetX": "Width", "Height": "OffsetY", "OffsetY": "Height"}
        low, high = self.nodes[name][1:]
        return low, high - self.values.get(partner.get(name), 0)

    def write(self, name, value):
        self.read(name)
        time.sleep(self.write_s)
        if not self.writable(name):
            self.violate("GENICAM_ACCESS", f"{name} is not writable")
        if len(self.nodes[name]) == 3 and not self.limits(name)[0] <= value <= self.limits(name)[1]:
            self.violate("GENICAM_OUT_OF_RANGE", f"{name} cannot be {value}")
        if isinstance(value, str) and value not in self.nodes[name][1]:
            self.violate("GENICAM_OUT_OF_RANGE", f"{name} has no {value}")
        if name == "ExposureTime":
            value = float(round(value / 7) * 7)
        if name == "SequencerMode" and value == "On":
            valid = self.sets and all(
                s["next"] in self.sets and s["started"] for s in self.sets.values()
            )
            self.values["SequencerConfigurationValid"] = "Yes" if valid else "No"
        self.values[self.key(name)] = value

    def command(self, name):
        self.write(name, COMMAND)
        values = self.values
        if name == "SequencerSetSave":
            self.sets[values["SequencerSetSelector"]] = {
                "exposure": values["ExposureTime"],
                "next": values["SequencerSetNext"],
                "started": values["SequencerTriggerSource"] == "FrameStart",
            }
        armed = values["TriggerSelector"], values["TriggerMode"], values["TriggerSource"]
        if (
            name == "TriggerSoftware"
            and self.streaming
            and armed == ("FrameStart", "On", "Software")
        ):
            self.pipeline.append(values["ExposureTime"])
            self.expose(self.pipeline.popleft(), 0)

    def begin(self):
        values = self.values
        if self.streaming:
            self.violate("RESOURCE_IN_USE", "The camera is already streaming")
        self.streaming, values["TLParamsLocked"], self.clock = True, 1, time.perf_counter()
        self.queue, self.pipeline = deque(), deque([values["ExposureTime"]] * self.lag)
        if values["TriggerMode"] == "Off":
            counts = {
                "SingleFrame": 1,
                "MultiFrame": values["AcquisitionFrameCount"],
                "Continuous": 30,
            }
            sequenced = values.get("SequencerMode") == "On"
            varied = sequenced and values.get(("SequencerFeatureEnable", "ExposureTime"))
            place = values.get("SequencerSetStart", 0)
            for _ in range(counts[values["AcquisitionMode"]]):
                self.expose(
                    self.sets[place]["exposure"] if varied else values["ExposureTime"], place
                )
                place = self.sets[place]["next"] if sequenced else 0

    def expose(self, exposure_us, place):
        self.frames += 1
        if self.fps:
            self.clock = max(self.clock, time.perf_counter()) + max(1 / self.fps, exposure_us / 1e6)
        fault = self.faults.get(self.frames)
        if self.values["StreamBufferHandlingMode"] == "NewestOnly":
            self.queue.clear()
        if (
            fault != "dropped"
            and len(self.queue) + self.held < self.values["StreamBufferCountManual"]
        ):
            self.queue.append((self.frames, exposure_us, place, fault, self.clock))

    def pixels(self, exposure_us):
        v = self.values
        light = self.light[:: -1 if v["ReverseY"] else 1, :: -1 if v["ReverseX"] else 1]
        light = light[v["OffsetY"] :, v["OffsetX"] :: v["BinningHorizontal"]][
            : v["Height"], : v["Width"]
        ]
        signal = light * exposure_us * 10 ** (v["Gain"] / 20)
        signal[::4, ::4] *= v["BalanceRatio", "Red"]
        signal[2::4, 2::4] *= v["BalanceRatio", "Blue"]
        black = v["BlackLevel"] / 100
        signal = (black + (1 - black) * signal).clip(0, 1) ** (0.8 if v["GammaEnable"] else 1)
        if v["PixelFormat"].endswith("8"):
            return np.rint(signal * 255).astype(np.uint8)
        bits = int(v["AdcBitDepth"][3:])
        return np.rint(signal * (2**bits - 1)).astype(np.uint16) << (16 - bits)


class Node:
    """What `GetNode` gives: it must be cast before its value can be touched."""

    def __init__(self, hardware, name):
        self._hardware, self._name = hardware, name

    def GetPrincipalInterfaceType(self):
        first, *rest = self._hardware.nodes[self._name]
        if first is COMMAND:
            return "ICommand"
        if isinstance(first, str):
            return "IEnumeration" if rest else "IString"
        return "IBoolean" if not rest else "IInteger" if isinstance(first, int) else "IFloat"


class Cast(Node):
    def __init__(self, node):
        super().__init__(node._hardware, node._name)
        assert f"C{node.GetPrincipalInterfaceType()[1:]}Ptr" == type(self).__name__


class CStringPtr(Cast):
    def GetValue(self):
        return self._hardware.read(self._name)


class CBooleanPtr(CStringPtr):
    _type = bool

    def SetValue(self, value):
        # SWIG refuses a float for an integer and anything but a bool for a Boolean.
        assert isinstance(value, self._type), (self._name, value)
        self._hardware.write(self._name, float(value) if isinstance(self, CFloatPtr) else value)


class CIntegerPtr(CBooleanPtr):
    _type = int

    def GetMin(self):
        return self._hardware.limits(self._name)[0]

    def GetMax(self):
        return self._hardware.limits(self._name)[1]


class CFloatPtr(CIntegerPtr):
    _type = (int, float)


class CCommandPtr(Cast):
    def Execute(self):
        self._hardware.command(self._name)


class CEnumEntryPtr:
    def __init__(self, entry):
        self._entry = entry

    def GetSymbolic(self):
        return self._entry[0]


class CEnumerationPtr(Cast):
    def GetCurrentEntry(self):
        return CEnumEntryPtr([self._hardware.read(self._name)])

    def GetEntries(self):
        return [[entry] for entry in self._hardware.nodes[self._name][1]]

    def FromString(self, entry):
        self._hardware.write(self._name, entry)


class INodeMap:
    def __init__(self, hardware, belongs):
        self._hardware, self._belongs = hardware, belongs

    def GetNode(self, name):
        return (
            Node(self._hardware, name)
            if name in self._hardware.nodes and self._belongs(name)
            else None
        )


class ChunkData:
    def __init__(self, image):
        self._image = image

    def _chunk(self, name, value):
        hardware = self._image._alive()
        if not (hardware.values["ChunkModeActive"] and hardware.values.get(("ChunkEnable", name))):
            hardware.violate("GENICAM_ACCESS", f"The {name} chunk is not enabled")
        return value

    def GetExposureTime(self):
        return self._chunk("ExposureTime", self._image._exposure_us)

    def GetSequencerSetActive(self):
        return self._chunk("SequencerSetActive", self._image._place)


class ImagePtr:
    def __init__(self, hardware, number, exposure_us, place, fault):
        self._hardware, self._number, self._exposure_us = hardware, number, exposure_us
        self._place, self._fault, self._buffer = place, fault, hardware.pixels(exposure_us)
        hardware.held += 1

    def _alive(self):
        if self._buffer is None:
            self._hardware.violate("GENICAM_ACCESS", "The image was released")
        return self._hardware

    def IsIncomplete(self):
        return self._fault == "incomplete"

    def GetImageStatus(self):
        return 3 if self.IsIncomplete() else 0

    def GetNDArray(self):
        if "Polarized" in self._alive().values["PixelFormat"]:
            self._hardware.violate("GENICAM_ACCESS", "GetNDArray does not know this format")
        return self._buffer // 2 if self.IsIncomplete() else self._buffer

    def GetData(self):
        self._alive()
        return self._buffer.reshape(-1).view(np.uint8)

    def GetChunkData(self):
        return ChunkData(self)

    def GetFrameID(self):
        return self._number

    def GetTimeStamp(self):
        return self._number * 13_333_333

    def Release(self):
        self._alive().held -= 1
        self._buffer[:] = 77  # the driver fills it again
        self._buffer = None


class CameraPtr:
    def __init__(self, hardware):
        self._hardware = hardware
        hardware.pointers.add(self)

    def _ready(self):
        if not self._hardware.initialized:
            self._hardware.violate("NOT_INITIALIZED", "The camera is not initialized")
        return self._hardware

    def Init(self):
        if self._hardware.values["DeviceAccessStatus"] != "ReadWrite":
            self._hardware.refuse("ACCESS_DENIED", "The camera is in use")
        self._hardware.initialized = True

    def IsInitialized(self):
        return self._hardware.initialized

    def IsStreaming(self):
        return self._hardware.streaming

    def DeInit(self):
        if self._ready().streaming:
            self._hardware.violate("RESOURCE_IN_USE", "The camera is still streaming")
        self._hardware.initialized = False

    def GetTLDeviceNodeMap(self):
        return INodeMap(self._hardware, lambda name: name.startswith("Device"))

    def GetTLStreamNodeMap(self):
        return INodeMap(self._hardware, lambda name: name.startswith("Stream"))

    def GetNodeMap(self):
        return INodeMap(self._ready(), lambda name: not name.startswith("Stream"))

    def BeginAcquisition(self):
        self._ready().begin()

    def EndAcquisition(self):
        hardware = self._ready()
        if hardware.held or not hardware.streaming:
            hardware.violate("RESOURCE_IN_USE", "An image is held, or the camera is not streaming")
        hardware.streaming, hardware.values["TLParamsLocked"] = False, 0

    def GetNextImage(self, timeout_ms, /):
        hardware = self._ready()
        assert isinstance(timeout_ms, int) and hardware.streaming
        if not hardware.queue:
            hardware.refuse("TIMEOUT", "No frame came")
        *frame, fault, ready = hardware.queue.popleft()
        if fault == "interrupt":
            raise KeyboardInterrupt
        if fault == "unplugged":
            hardware.plugged = False
            hardware.refuse("IO", "The stream was aborted")
        image = ImagePtr(hardware, *frame, fault)
        time.sleep(max(ready - time.perf_counter(), 0))
        hardware.fetched_at.append(time.perf_counter())
        return image


class CameraList:
    def __init__(self, cameras):
        self._cameras = [CameraPtr(hardware) for hardware in cameras if hardware.plugged]

    def GetSize(self):
        return len(self._cameras)

    def GetByIndex(self, index):
        return CameraPtr(self._cameras[index]._hardware)

    def GetBySerial(self, serial):
        (found,) = (
            c._hardware for c in self._cameras if c._hardware.values["DeviceSerialNumber"] == serial
        )
        return CameraPtr(found)

    def Clear(self):
        self._cameras.clear()


def pyspin(*cameras):
    """A module to put into `sys.modules` as PySpin."""

    class System:
        @classmethod
        def GetInstance(cls):
            for hardware in cameras:
                hardware.systems += 1
            return cls()

        def GetCameras(self):
            return CameraList(cameras)

        def ReleaseInstance(self):
            for hardware in cameras:
                if len(hardware.pointers) or hardware.initialized:
                    hardware.violate("RESOURCE_IN_USE", "Something still holds the camera")
                hardware.systems -= 1

    module = types.ModuleType("PySpin")
    casts = (CBooleanPtr, CIntegerPtr, CFloatPtr, CStringPtr, CCommandPtr, CEnumerationPtr)
    for kind in (System, SpinnakerException, CEnumEntryPtr, *casts):
        setattr(module, kind.__name__, kind)
    for cast in casts:
        setattr(module, f"intfI{cast.__name__[1:-3]}", f"I{cast.__name__[1:-3]}")
    for name, code in ERRORS.items():
        setattr(module, f"SPINNAKER_ERR_{name}", code)
    module.IsAvailable = lambda node: node is not None
    module.IsReadable = lambda node: (
        node is not None and node.GetPrincipalInterfaceType() != "ICommand"
    )
    module.IsWritable = lambda node: node is not None and node._hardware.writable(node._name)
    return module

import ast
import inspect
import re
import sys
import types
from pathlib import Path

import numpy as np
import pyspin_double
import pytest
import yaml
from helpers import planted_light

import polcam
from polcam.camera import backends, spinnaker
from polcam.files.frames import read_metadata
from polcam.files.scenes import read_scene

PLAN = polcam.Plan(region=(128, 4, 128, 64))
both_timings = pytest.mark.parametrize("sequencer", [True, False])


def assert_exact(folder, count=17):
    """Every frame holds the planted light times the exposure that it is labelled with."""
    names = read_scene(folder).frames
    assert len(names) == count
    for name in names:
        signal = planted_light((64, 128)) * read_metadata(folder / name).exposure_us
        expected = (0.02 + 0.98 * signal).clip(0, 1) * 65520
        assert np.abs(np.fromfile(folder / name, "<u2") - expected.ravel()).max() <= 8.1


def settings(hardware):
    return {
        key: value
        for key, value in hardware.values.items()
        if not re.search("Sequencer|Stream", str(key))
    }


@both_timings
def test_inherited_settings_are_cleared_and_then_restored(plug_in, tmp_path, sequencer):
    hardware = plug_in(sequencer=sequencer)
    before = settings(hardware)
    (folder,) = polcam.capture(tmp_path, PLAN)
    assert_exact(folder)
    assert hardware.frames == 17
    assert {k: v for k, v in settings(hardware).items() if v is not False} == {
        k: v for k, v in before.items() if v is not False
    }
    scene = read_scene(folder)
    assert scene.settings["timing"] == ("sequencer" if sequencer else "software trigger")
    first = read_metadata(folder / scene.frames[0])
    assert (first.serial, first.temperature_c, first.exposure_from) == ("01234567", 41.5, "frame")


def test_a_camera_left_streaming_by_a_crash_is_recovered(plug_in, tmp_path):
    plug_in().values |= {"TLParamsLocked": 1, "SequencerMode": "On"}
    assert_exact(*polcam.capture(tmp_path, PLAN))


@both_timings
@pytest.mark.parametrize("fault", ["incomplete", "dropped"])
def test_lost_frames_are_taken_again(plug_in, tmp_path, sequencer, fault):
    plug_in(sequencer=sequencer).faults = dict.fromkeys((1, 8, 9, 12, 18), fault)
    assert_exact(*polcam.capture(tmp_path, PLAN))


def test_frames_that_keep_an_old_exposure_are_discarded(plug_in, tmp_path):
    plug_in(sequencer=False).lag = 2
    assert_exact(*polcam.capture(tmp_path, PLAN))


@both_timings
@pytest.mark.parametrize("fault", ["incomplete", "dropped"])
def test_retaking_ends_with_a_hint(plug_in, tmp_path, sequencer, fault):
    plug_in(sequencer=sequencer).faults = dict.fromkeys(range(9, 1000), fault)
    with pytest.raises(polcam.PolcamError, match=r"9 of 17 .*usbfs_memory_mb.*unfinished"):
        polcam.capture(tmp_path, PLAN)
    assert len(list(tmp_path.glob("scene_0001/*.raw"))) == 8


@both_timings
@pytest.mark.parametrize(("fault", "status"), [("interrupt", 130), ("unplugged", 1)])
def test_a_broken_bracket_keeps_its_frames_and_the_next_works(
    plug_in, tmp_path, cli, sequencer, fault, status
):
    hardware = plug_in(sequencer=sequencer)
    hardware.faults = {5: fault}
    assert cli("capture", tmp_path, "--region", "128,4,128,64").status == status
    assert read_scene(tmp_path / "scene_0001").status == "unfinished"
    assert len(list(tmp_path.glob("scene_0001/*.raw"))) == 4
    assert hardware.values["GammaEnable"] == (fault == "interrupt")
    hardware.plugged = True
    assert_exact(*polcam.capture(tmp_path, PLAN))


def test_a_format_that_the_sdk_cannot_shape_is_read_flat(plug_in, tmp_path):
    plug_in().nodes["PixelFormat"] = ("Mono8", ("Mono8", "BayerRGPolarized16"))
    assert_exact(*polcam.capture(tmp_path, PLAN))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda h: h.nodes.update(PixelFormat=("Mono8", ("Mono8", "Polarized16"))),
            "no 12-bit colour",
        ),
        (lambda h: h.values.update(SensorWidth=1440), "no IMX250MYR"),
        (lambda h: h.values.update(DeviceAccessStatus="NoAccess"), "SpinView"),
        (
            lambda h: setattr(h, "writable", lambda n, ok=h.writable: n != "GammaEnable" and ok(n)),
            "GammaEnable stays",
        ),
        (lambda h: spinnaker.USBFS_LIMIT.write_text("16\n"), "echo 1000"),
    ],
)
def test_a_camera_that_cannot_give_good_frames_takes_none(plug_in, tmp_path, change, cause):
    change(plug_in())
    with pytest.raises(polcam.PolcamError, match=cause):
        polcam.capture(tmp_path, PLAN)
    assert not list(tmp_path.glob("scene_*"))


def test_one_of_several_cameras_is_chosen_by_serial(plug_in, tmp_path, cli):
    first, second = plug_in(), plug_in()
    second.values["DeviceSerialNumber"] = "42"
    assert "--serial" in cli("capture", tmp_path).err
    assert "with serial 7" in cli("capture", tmp_path, "--serial", "7").err
    assert cli("capture", tmp_path, "--serial", "42", "--snapshot").status == 0
    assert (first.frames, second.frames) == (0, 1)
    assert cli("cameras").out.count("through spinnaker") == 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ImportError('numpy.core.multiarray failed to import')", "another version of NumPy"),
        ("raise ImportError('libSpinnaker.so.4: cannot open')", "SDK's libraries"),
        ("", "unrelated package"),
    ],
)
def test_a_broken_pyspin_is_explained(tmp_path, monkeypatch, cli, source, cause):
    (tmp_path / "PySpin.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "PySpin")
    for command in (["cameras"], ["capture", tmp_path / "s"]):
        ran = cli(*command)
        assert ran.status == 1
        assert cause in ran.err
    assert not (tmp_path / "s").exists()


def test_with_no_driver_the_mock_is_not_used(tmp_path, monkeypatch, cli):
    assert "not installed" in cli("capture", tmp_path / "s").err
    assert not (tmp_path / "s").exists()
    monkeypatch.setitem(sys.modules, "pyspin", types.SimpleNamespace(__spec__=True))
    assert "unrelated package" in cli("cameras").err


def test_a_usb_camera_without_permission_is_pointed_out(tmp_path, monkeypatch):
    files = {
        "2-1_1.0/bInterfaceClass": "ef",
        "2-1_1.0/bInterfaceSubClass": "05",
        "2-1/busnum": "2",
        "2-1/devnum": "7",
    }
    if sys.platform != "linux":
        pytest.skip("sysfs is Linux's")
    for name, text in files.items():
        path = tmp_path / name.replace("_", ":")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text + "\n")
    monkeypatch.setattr(backends, "USB_DEVICES", tmp_path)
    monkeypatch.setattr(backends, "USB_NODES", tmp_path / "nodes")
    assert re.search("002/007.*flirimaging", polcam.cameras().problems[0])


def test_every_name_is_one_that_pyspin_has():
    real = yaml.load(Path(__file__).with_name("pyspin_names.yaml").read_text(), yaml.BaseLoader)
    members = {member for names in real["classes"].values() for member in names}
    attributes = {
        node.attr
        for node in ast.walk(ast.parse(inspect.getsource(spinnaker)))
        if isinstance(node, ast.Attribute)
    }
    assert {name for name in attributes if re.match("[A-Z]|intf", name)} <= {
        *real["module"],
        *members,
    }

    module = pyspin_double.pyspin()
    assert {name for name in vars(module) if name[0] != "_"} <= set(real["module"])
    for name, members in real["classes"].items():
        kind = getattr(pyspin_double, name, None) or getattr(module, name)
        assert {member for member in dir(kind) if member[0].isupper()} <= set(members)
    for name, (_, *rest) in pyspin_double.NODES.items():
        assert set(rest[0] if len(rest) == 1 else ()) <= set(real["nodes"][name])

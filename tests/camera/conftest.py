import functools
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import planted_light
from pyspin_double import Hardware, pyspin

from polcam.camera import spinnaker

light = functools.cache(planted_light)


@pytest.fixture
def plug_in(monkeypatch, tmp_path):
    """Put cameras behind the PySpin double; afterwards, hold the code to the SDK's rules."""
    monkeypatch.setattr(spinnaker, "USBFS_LIMIT", tmp_path / "usbfs_memory_mb")
    cameras = []

    def plug(**settings):
        cameras.append(Hardware(light(), **settings))
        monkeypatch.setitem(sys.modules, "PySpin", pyspin(*cameras))
        return cameras[-1]

    yield plug
    for hardware in cameras:
        assert not hardware.violations
        assert (hardware.streaming, hardware.initialized, hardware.systems) == (False, False, 0)


@pytest.fixture(scope="session")
def fake_gige():
    """PyGObject, with Aravis's fake camera running."""
    probe = "import gi; gi.require_version('Aravis', '0.8')"
    if subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode:
        pytest.skip("Aravis 0.8 and PyGObject are not installed")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip(
            "GigE discovery broadcasts, so this needs a network namespace with loopback alone"
        )
    script = Path(__file__).parents[1] / "aravis_fake.py"
    with subprocess.Popen(
        [sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as fake:
        assert fake.stdout.readline().strip() == b"ready"
        with pytest.MonkeyPatch.context() as patch:
            patch.delitem(sys.modules, "gi", raising=False)
            import gi
        yield gi


@pytest.fixture
def aravis(fake_gige, no_real_drivers, monkeypatch):
    monkeypatch.setitem(sys.modules, "gi", fake_gige)

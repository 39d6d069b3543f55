import os
import shutil
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings

from polcam.cli import main

if "PYTEST_XDIST_WORKER" in os.environ:  # each has a core, and spinning threads would take others'
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process. Any exception but an exit fails the test."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def no_real_drivers(monkeypatch):
    """Tests must not touch a real camera, nor broadcast in search of one."""
    for name in ("PySpin", "gi"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.fixture
def chromium():
    """A page, and the list of its script errors and dialogs."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        page, events = browser.new_page(), []
        for kind in ("pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        yield page, events

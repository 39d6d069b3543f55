"""Does writing hold up the camera? A full bracket from the PySpin double at 75 frames a second.

usage: python benchmarks/capture.py
"""

import functools
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers import planted_light
from pyspin_double import Hardware, pyspin

import polcam
from polcam.camera import spinnaker

RUNS = 5
NODE_WRITE_S = 0.001  # an allowance for the round trip to a camera


def main():
    light = planted_light()
    for bits, sequencer in ((8, True), (8, False), (12, True)):
        hardware = Hardware(light, sequencer=sequencer, fps=75, write_s=NODE_WRITE_S)
        # A real sensor costs the computer nothing, so each exposure is rendered only once.
        rendered = functools.cache(hardware.pixels)
        hardware.pixels = lambda us, rendered=rendered: rendered(us).copy()
        sys.modules["PySpin"] = pyspin(hardware)
        spans, totals = [], []
        for _ in range(RUNS + 1):
            with tempfile.TemporaryDirectory() as folder:
                spinnaker.USBFS_LIMIT = Path(folder, "absent")
                hardware.fetched_at.clear()
                start = time.perf_counter()
                polcam.capture(folder, polcam.Plan(bits=bits), "spinnaker")
                totals.append(time.perf_counter() - start)
                spans.append(hardware.fetched_at[-1] - hardware.fetched_at[0])
        # The first run does the rendering.
        print(
            f"{bits:2}-bit, {'sequencer' if sequencer else 'triggers '}: first to last frame "
            f"{max(spans[1:]):.2f} s at worst; opened, shot and on disk in {min(totals[1:]):.2f} s"
        )


if __name__ == "__main__":
    main()

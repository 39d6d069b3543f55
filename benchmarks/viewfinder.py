"""Views a second from full-size frames, and memory over time. The mock's own cost is left out.

usage: python benchmarks/viewfinder.py [SECONDS]        (600 by default; Linux only)
"""

import functools
import http.client
import itertools
import json
import queue
import resource
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import polcam
from polcam.camera.mock import MockCamera

FRAME_S = 1 / 38  # the camera's rate in 16 bits


def replay_frames():
    """Render each exposure once, and hand out copies at a real camera's pace."""
    render = MockCamera._expose
    rendered = functools.lru_cache(4)(lambda camera, us: render(camera, us, set()))

    def expose(camera, exposure_us, faults):
        time.sleep(FRAME_S)
        return rendered(camera, exposure_us).copy()

    MockCamera._expose = expose


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def watch(address, view, seconds):
    """What the page does, without the drawing. Returns views a second."""
    state, count, start = {"version": -1}, 0, time.perf_counter()
    number = -1
    while time.perf_counter() - start < seconds:
        link = http.client.HTTPConnection(address.hostname, address.port)
        query = f"{address.query}&after={state['version']}&frame={number}&view={view}&overlay=true"
        link.request("GET", f"/look?{query}")
        state = json.load(link.getresponse())
        link.close()
        if "frame" in state:
            number, count = state["frame"]["number"], count + 1
    return count / (time.perf_counter() - start)


def main(seconds):
    replay_frames()
    addresses, stop = queue.Queue(), threading.Event()
    with tempfile.TemporaryDirectory() as session:
        settings = {"camera": "mock", "on_address": addresses.put, "stop": stop}
        station = threading.Thread(target=polcam.capture_live, args=[session], kwargs=settings)
        station.start()
        address = urlsplit(addresses.get())
        watch(address, "colour", 4)  # while it meters
        for view in itertools.islice(itertools.cycle(("colour", "dolp", "aolp")), 6):
            rate = watch(address, view, seconds / 6)
            print(f"{view:7}{rate:5.1f} views a second, {megabytes():.0f} MB", flush=True)
        stop.set()
        station.join()


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 600)

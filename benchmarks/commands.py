"""Whole commands and their Python functions on full frames, beside polanalyser and OpenCV.

usage: python benchmarks/commands.py        (needs polanalyser and GNU time)
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polcam

POLCAM = [Path(sys.executable).with_name("polcam")]
PEER = [sys.executable, Path(__file__).with_name("polanalyser_peer.py")]
SNAPSHOT = 12  # of the bracket; about a third of the mock's scene clips in it


def timed(command):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    ran = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(ran.stderr.split()[-1]) / 1024


def row(name, runs, ours, call=None, theirs=None):
    seconds, megabytes = min(timed([*POLCAM, *ours]) for _ in range(runs))
    cells = [f"{seconds:.2f} s, {megabytes:.0f} MB", "", "", ""]
    if call:
        call()  # a program pays for imports once
        start = time.perf_counter()
        call()
        cells[1] = f"{time.perf_counter() - start:.2f} s"
    if theirs:
        their_seconds, their_megabytes = min(timed(theirs) for _ in range(runs))
        cells[2] = f"{their_seconds:.2f} s, {their_megabytes:.0f} MB"
        cells[3] = f"{their_seconds / seconds:.1f}"
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(folder):
    (scene,) = polcam.capture(folder / "session", polcam.Plan(bits=8), polcam.Mock(seed=0))
    bracket = sorted(scene.glob("*.raw"))
    frames = [folder / f"{k}.raw" for k in range(12)]
    for frame in frames:
        frame.write_bytes(bracket[SNAPSHOT].read_bytes())
    exr, profile, many = folder / "a.exr", folder / "a.yaml", folder / "many"
    print("| Job | Command | Python | Peer | Times as fast |\n|---|---|---|---|---|")
    row("`--help`", 3, ["--help"], None, [sys.executable, "-c", "import polanalyser"])
    one, twelve = ([*PEER, "reconstruct", exr, *some] for some in (frames[:1], frames))
    row(
        "One frame",
        3,
        ["reconstruct", frames[0], "-o", exr],
        lambda: polcam.reconstruct(frames[0], exr),
        one,
    )
    row("Twelve frames", 1, ["reconstruct", *frames, "-o", many], None, twelve)
    row(
        "Twelve at full resolution",
        1,
        ["reconstruct", *frames, "-o", many, "--resolution", "full"],
        None,
        twelve,
    )
    row(
        "Merge of 17",
        3,
        ["merge", scene, "-o", exr],
        lambda: polcam.merge(scene, exr),
        [*PEER, "merge", exr, *bracket],
    )
    row(
        "Calibrate from 17", 3, ["calibrate", scene, "-o", profile], lambda: polcam.calibrate(scene)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

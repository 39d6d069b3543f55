"""Every command and its Python function, on small, usual and ten-times inputs, with peak memory.

usage: python benchmarks/commands.py [peers] [JOB]...      (needs GNU time; peers, polanalyser)

Small is a 256x256 crop, usual one full frame or bracket, and ten-times ten of those.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import polcam

POLCAM = Path(sys.executable).with_name("polcam")
PEER = [sys.executable, Path(__file__).with_name("polanalyser_peer.py").absolute()]
SNAPSHOT = 12  # of the bracket; about a third of the mock's scene clips in it
SIZES = {
    "small": {"n": 1, "region": (1500, 800, 256, 256), "steps": 2},
    "usual": {"n": 1, "region": (0, 0, 2448, 2048), "steps": 20},
    "ten-times": {"n": 10, "region": (0, 0, 2448, 2048), "steps": 200},
}
# Each runs in its size's folder. Only the mock is named, so no real camera is looked for.
JOBS = {
    "capture": (
        "capture out --camera mock --bits 8 --scenes {n} --region {x},{y},{w},{h}",
        "capture('out', polcam.Plan(bits=8, scenes={n}, region={region}), 'mock')",
    ),
    "cameras": ("cameras --camera mock", "cameras('mock')"),
    "reject": ("reject session/scene_0001 --undo", "reject('session/scene_0001', undo=True)"),
    "info": ("info session", "info('session')"),
    "calibrate": ("calibrate session -o out/a.yaml", "calibrate('session', 'out/a.yaml')"),
    "merge": ("merge session -o out", "merge_many(['session'], 'out')"),
    "reconstruct": ("reconstruct frames -o out", "reconstruct_many(['frames'], 'out')"),
    "full": (
        "reconstruct frames -o out --resolution full",
        "reconstruct_many(['frames'], 'out', polcam.Options(resolution='full'))",
    ),
    "one-large": ("reconstruct large.npy -o out/a.exr", "reconstruct('large.npy', 'out/a.exr')"),
    "resume": ("reconstruct frames -o exrs", "reconstruct_many(['frames'], 'exrs')"),
    "preview": ("preview exrs -o out", "preview_many(['exrs'], 'out')"),
    "video": ("video clip -o out/a.mp4", "video(['clip'], 'out/a.mp4')"),
    "analyze": ("analyze frames", "analyze(['frames'])"),
    "evaluate": (
        "evaluate session --method dsshdr-mosaic -o out/a.html",
        "evaluate(['session'], ['out/a.html'], ['dsshdr-mosaic'])",
    ),
    "export": ("export session -o out", "export(['session'], 'out')"),
    "train": (
        "train recipe.yaml -o out/w.safetensors",
        "train('recipe.yaml', 'out/w.safetensors')",
    ),
    "demo": ("demo out", "demo('out')"),
}
ONE_SIZE = ("cameras", "reject", "demo")
# A program pays for its imports once, so they are left out.
CALL = """import time, polcam; polcam.{name}
start = time.perf_counter(); polcam.{call}; print(time.perf_counter() - start)"""


def timed(command, folder):
    """Seconds, peak megabytes and the output."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    start = time.perf_counter()
    ran = subprocess.run(
        ["time", "-f", "%M", *command], cwd=folder, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, int(ran.stderr.split()[-1]) / 1024, ran.stdout


def prepare(folder, n, region, steps):
    plan = polcam.Plan(bits=8, region=region)
    (scene,) = polcam.capture(folder / "session", plan, polcam.Mock(seed=0))
    for number in range(2, n + 1):
        shutil.copytree(scene, scene.with_name(f"scene_{number:04d}"), copy_function=os.link)
    codes = np.fromfile(sorted(scene.glob("*.raw"))[SNAPSHOT], np.uint8).reshape(region[:1:-1])
    for name, count in (("frames", n), ("clip", 4 * n)):
        (folder / name).mkdir()
        for number in range(count):
            np.save(folder / name / f"{number}.npy", np.roll(codes, 8 * number, 1))
    np.save(folder / "large.npy", np.tile(codes, (2, n // 2) if n > 1 else 1))
    polcam.reconstruct_many([folder / "frames"], folder / "exrs")
    (folder / "recipe.yaml").write_text(f"steps: {steps}\nvalidation: {{count: 1}}\n")


def every_job(root, names):
    for size, settings in SIZES.items():
        prepare(root / size, **settings)
    print(f"| Job | {' | '.join(f'{size} | Python' for size in SIZES)} |\n{'|---' * 7}|")
    for name in names:
        cells = []
        for size, settings in SIZES.items():
            values = settings | dict(zip("xywh", settings["region"], strict=True))
            command, call = (text.format(**values) for text in JOBS[name])
            if name in ONE_SIZE and size != "usual":
                cells += ["", ""]
                continue
            seconds, megabytes, _ = timed([POLCAM, *command.split()], root / size)
            program = CALL.format(name=call.partition("(")[0], call=call)
            _, held, printed = timed([sys.executable, "-c", program], root / size)
            cells += [f"{seconds:.2f} s, {megabytes:.0f}", f"{float(printed):.2f} s, {held:.0f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def beside_peers(folder):
    (scene,) = polcam.capture(folder / "session", polcam.Plan(bits=8), polcam.Mock(seed=0))
    bracket, frames = sorted(scene.glob("*.raw")), [f"{k}.raw" for k in range(12)]
    for frame in frames:
        shutil.copy(bracket[SNAPSHOT], folder / frame)
    one, twelve = ([*PEER, "reconstruct", "peer.exr", *some] for some in (frames[:1], frames))
    many = ["reconstruct", *frames, "-o", "out"]
    rows = {
        "`--help`": (3, ["--help"], [sys.executable, "-c", "import polanalyser"]),
        "One frame": (3, ["reconstruct", frames[0], "-o", "a.exr"], one),
        "Twelve frames": (1, many, twelve),
        "Twelve at full resolution": (1, [*many, "--resolution", "full"], twelve),
        "Merge of 17": (3, ["merge", scene, "-o", "a.exr"], [*PEER, "merge", "peer.exr", *bracket]),
    }
    print("| Job | polcam | Peer | Times as fast |\n|---|---|---|---|")
    for name, (runs, ours, theirs) in rows.items():
        best = [min(timed(each, folder) for _ in range(runs)) for each in ([POLCAM, *ours], theirs)]
        cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes, _ in best)
        print(f"| {name} | {' | '.join(cells)} | {best[1][0] / best[0][0]:.1f} |", flush=True)


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["peers", *JOBS]
    with tempfile.TemporaryDirectory() as scratch:
        if "peers" in chosen:
            chosen.remove("peers")
            beside_peers(Path(scratch))
        if chosen:
            every_job(Path(scratch), chosen)

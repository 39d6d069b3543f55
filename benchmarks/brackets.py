"""Curve error, radiance error and time on a planted bracket, beside OpenCV and pfstools.

usage: python benchmarks/brackets.py        (pfstools is left out unless it is installed)
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import cv2
import numpy as np
from planted import EXPOSURES_US, bracket, gamma, own_colour, scene, true_s0

import polcam
from polcam.sensor.response import Response

SHAPE = (2048, 2448)
GAMMA = 0.6
CODES = np.arange(16, 251)
SUN = np.s_[400:464, 400:464]
SECONDS = (EXPOSURES_US / 1e6).astype(np.float32)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def frames_in(folder):
    return [np.load(folder / f"f{k}_{us:.0f}us.npy") for k, us in enumerate(EXPOSURES_US)]


def with_polcam(folder):
    path = folder.parent / "profile.yaml"
    profile, fitting = timed(lambda: polcam.calibrate(folder, path))
    image, merging = timed(lambda: polcam.merge(folder, None, polcam.Options(calib=path)))
    curve = Response(profile.response.each(), profile.black).light(np.arange(256) / 255, 1)
    return curve, own_colour(image)[0], fitting, merging


def with_opencv(folder, calibrator, merger, channels=1):
    def frames():
        return [frame.reshape(SHAPE[0], -1, channels) for frame in frames_in(folder)]

    curve, fitting = timed(lambda: calibrator.process(frames(), SECONDS))
    mosaic, merging = timed(lambda: merger.process(frames(), SECONDS, curve))
    return curve.reshape(256, -1)[:, 0], true_s0(mosaic.reshape(SHAPE)), fitting, merging


def with_pfstools(folder, method):
    """It takes the mosaic as a grey picture, as OpenCV does."""
    stream, saved = folder.parent / "frames.pfs", folder.parent / "response.m"
    listing = folder.parent / "frames.hdrgen"
    with listing.open("w") as file:
        for k, (frame, seconds) in enumerate(zip(frames_in(folder), SECONDS, strict=True)):
            cv2.imwrite(str(folder.parent / f"{k}.ppm"), np.dstack([frame] * 3))
            print(folder.parent / f"{k}.ppm", 1 / seconds, 8, 100, 0, file=file)
    with stream.open("wb") as file:
        subprocess.run(["pfsinhdrgen", listing], stdout=file, check=True)

    def run(*options):
        with stream.open("rb") as file:
            command = ["pfshdrcalibrate", "--luminance", *map(str, options)]
            return subprocess.run(command, stdin=file, capture_output=True, check=True).stdout

    _, fitting = timed(lambda: run("-c", method, "-s", saved))
    output, merging = timed(lambda: run("-c", "none", "-f", saved))
    mosaic = np.frombuffer(output[-4 * SHAPE[0] * SHAPE[1] :], np.float32).reshape(SHAPE)
    return np.loadtxt(saved, usecols=-1)[:256], true_s0(mosaic), fitting, merging


def scored(curve, s0, light):
    """Each tool has its own scale, so errors are taken about the median ratio."""
    ratio = curve[CODES] / (CODES / 255) ** (1 / GAMMA)
    curve_error = np.abs(ratio / np.median(ratio) - 1).max()
    truth = true_s0(light)
    ratio = np.nan_to_num(s0) / truth
    sun, stop = truth > 1, np.floor(np.log2(truth))
    ratio /= np.median(ratio[~sun])
    misses = [np.median(np.abs(ratio[stop == s] - 1)) for s in np.unique(stop[~sun])]
    return curve_error, max(misses), np.median((ratio * truth)[sun]) * EXPOSURES_US[0] / 2


def main():
    light = scene(1, SHAPE, stops=12).astype(np.float32)
    light[SUN] = 1
    tools = {
        "polcam": with_polcam,
        "OpenCV Debevec": lambda folder: with_opencv(
            folder, cv2.createCalibrateDebevec(), cv2.createMergeDebevec()
        ),
        # It crashes on one channel, so each three photosites are passed as a pixel.
        "OpenCV Robertson": lambda folder: with_opencv(
            folder, cv2.createCalibrateRobertson(), cv2.createMergeRobertson(), 3
        ),
    }
    if shutil.which("pfshdrcalibrate"):
        tools["pfstools Robertson"] = lambda folder: with_pfstools(folder, "robertson")
    print("| Tool | Curve error | Radiance error | Sun, of its bound | Calibrate | Merge |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = bracket(Path(scratch, "bracket"), light, encode=gamma(GAMMA), bits=8)
        for name, tool in tools.items():
            curve, s0, fitting, merging = tool(folder)
            figures = " | ".join(f"{figure:.1%}" for figure in scored(curve, s0, light))
            print(f"| {name} | {figures} | {fitting:.2f} s | {merging:.2f} s |", flush=True)


if __name__ == "__main__":
    main()

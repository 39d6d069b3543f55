"""The same jobs as a user of polanalyser and OpenCV does them. One frame gets no light back.

usage: python benchmarks/polanalyser_peer.py reconstruct|merge OUTPUT.exr FRAME.raw...
"""

import sys

import cv2
import numpy as np
import OpenEXR
import polanalyser


def save(mosaic, output):
    angles = polanalyser.demosaicing(mosaic, polanalyser.COLOR_PolarRGB)
    stokes = polanalyser.calcLinearStokes(angles, np.radians([0, 45, 90, 135]))
    channels = {
        f"S{k}.{colour}": stokes[:, :, place, k].astype(np.float16)
        for place, colour in enumerate("BGR")
        for k in range(3)
    }
    header = {"type": OpenEXR.scanlineimage, "compression": OpenEXR.ZIP_COMPRESSION}
    OpenEXR.File(header, channels).write(output)


def main(job, output, *paths):
    OpenEXR.set_global_thread_count(cv2.getNumThreads())
    frames = (np.fromfile(path, np.uint8).reshape(2048, 2448) for path in paths)
    if job == "merge":
        milliseconds = np.float32(0.03 * 1.5 ** np.arange(len(paths)))
        frames = [cv2.createMergeDebevec().process(list(frames), milliseconds)]
    for frame in frames:
        save(frame, output)


if __name__ == "__main__":
    main(*sys.argv[1:])

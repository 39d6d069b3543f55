"""Tuning of the whole process, which the program may do and a library call may not."""

from __future__ import annotations

import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # of mallopt, from glibc's malloc.h


def tune() -> None:
    # BLAS has only small matrices here, and its idle threads spin on cores that have work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and arrays are freed without the collector.
    gc.set_threshold(100_000)
    if platform.libc_ver()[0] == "glibc":
        # It would hand each freed array back to the system, and pay for its pages again with the
        # next: a fifth of a frame's time.
        for setting in (_TRIM_THRESHOLD, 1 << 30), (_MMAP_MAX, 0), (_ARENA_MAX, 1):
            ctypes.CDLL(None).mallopt(*setting)

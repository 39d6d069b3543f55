"""How many threads a job shares its work among."""

from __future__ import annotations

import os

# NumPy, OpenCV, the networks and OpenEXR all release the interpreter's lock while they work.
# Past four, memory is the limit: its speed for one frame, and its size for several.
THREADS = min(os.cpu_count() or 1, 4)

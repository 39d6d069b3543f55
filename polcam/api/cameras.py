"""Which cameras are connected."""

from __future__ import annotations

from polcam.camera.backends import Survey, survey
from polcam.camera.protocol import Found
from polcam.options import Backend, check_choice


def cameras(camera: Backend = "auto") -> Survey:
    """The cameras that each back end sees, and what is wrong with the set-up."""
    check_choice("--camera", camera, Backend)
    return (
        Survey((Found("mock", "polcam mock", "mock"),), ()) if camera == "mock" else survey(camera)
    )

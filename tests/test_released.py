"""What an earlier release wrote still opens. `released/VERSION` holds its files, never remade."""

from pathlib import Path

import numpy as np
import pytest

import polcam
from polcam.files.weights import read_weights
from polcam.networks.catalogue import build


@pytest.fixture(params=sorted(Path(__file__).with_name("released").iterdir()), ids=lambda p: p.name)
def folder(request):
    return request.param


def test_its_capture_and_profile_give_the_exr_that_it_wrote(folder):
    assert polcam.info(folder / "session")["problems"] == []
    options = polcam.Options(calib=folder / "camera.yaml")
    now = polcam.merge(folder / "session" / "scene_0001", None, options)
    then = polcam.read_exr(folder / "truth.exr")
    assert now.stokes == pytest.approx(then.stokes, rel=2e-3, abs=1e-4)
    assert np.array_equal(now.flags, then.flags)
    assert now.exposure_s == pytest.approx(then.exposure_s)
    assert then.provenance.facts["notes"] == now.provenance.facts["notes"] == "grey patches"


def test_its_data_set_is_scored(folder):
    rows = polcam.evaluate([folder / "dataset" / "scenes"], methods=["phdr"]).rows
    assert [row.method for row in rows] == ["none", "phdr"]


def test_its_weights_run_and_fit_todays_network(folder):
    import torch

    path = folder / "demosaic.safetensors"
    options = polcam.Options(resolution="full", demosaic_weights=path)
    image = polcam.reconstruct(np.full((64, 64), 0.25), None, options)
    assert image.stokes[0] == pytest.approx(0.5, abs=0.01)
    weights = read_weights(path)
    network = build("demosaic", weights.description.network)
    network.load_state_dict({name: torch.tensor(t) for name, t in weights.tensors.items()})

import cv2
import numpy as np
import pytest

import polcam
from polcam.files.weights import read_weights
from polcam.simulation.polarization import diversify
from polcam.training import scenes
from polcam.training.sources import load_sources

TINY = """
network: {widths: [8, 8], depths: [1, 1]}
crops: [{size: 64, count: 3}]
validation: {every: 4, count: 2, size: 64}
warmup_steps: 2
workers: 0
steps: 10
"""


@pytest.fixture(scope="module")
def sources():
    return load_sources(None, 0).training


@pytest.fixture
def images(tmp_path):
    folder, rng = tmp_path / "images", np.random.default_rng(0)
    folder.mkdir()
    for name in ("a.hdr", "b.HDR", "c.hdr"):
        image = cv2.resize(np.exp(rng.normal(0, 1, (8, 8, 3))).astype(np.float32), (160, 128))
        (folder / name).write_bytes(cv2.imencode(".hdr", image)[1].tobytes())
    return folder


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "r.yaml").write_text(TINY)
    return tmp_path / "r.yaml"


def interrupt_at(step):
    def progress(done, total, news):
        if done == step:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("kind", scenes.KINDS)
def test_scenes_are_physical(kind, sources):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        s0, s1, s2 = scene = scenes.make_scene(rng, kind, sources, 96)
        assert s0.shape == (96, 96, 3)
        assert (np.hypot(s1, s2) <= s0 * 1.001 + 1e-6).all()
        diversify(rng, scene)
        assert (np.hypot(s1, s2) <= s0 * 1.001 + 1e-6).all()


@pytest.mark.parametrize("optimizer", ["muon", "soap"])
def test_a_resumed_run_gives_the_same_weights(tmp_path, recipe, images, optimizer):
    recipe.write_text(f"{TINY}optimizer: {optimizer}")
    whole, resumed = tmp_path / "whole.safetensors", tmp_path / "resumed.safetensors"
    polcam.train(recipe, whole, images, "cpu")
    with pytest.raises(KeyboardInterrupt):
        polcam.train(recipe, resumed, images, "cpu", interrupt_at(6))
    assert not resumed.exists()
    steps = []
    polcam.train(recipe, resumed, images, "cpu", lambda done, *_: steps.append(done))
    assert steps[0] == 4
    assert read_weights(resumed).sha256 == read_weights(whole).sha256
    description = read_weights(whole).description
    assert sorted(description.trained_on + description.held_out) == ["a.hdr", "b.HDR", "c.hdr"]
    assert len(description.held_out) == 1


def test_a_checkpoint_of_another_recipe_is_refused(tmp_path, recipe, images):
    with pytest.raises(KeyboardInterrupt):
        polcam.train(recipe, tmp_path / "w.safetensors", images, "cpu", interrupt_at(1))
    recipe.write_text(TINY + "seed: 5")
    with pytest.raises(polcam.PolcamError, match="other seed"):
        polcam.train(recipe, tmp_path / "w.safetensors", images, "cpu")


def test_training_with_no_images_learns_and_its_weights_run(tmp_path, recipe, cli):
    text = TINY.replace("steps: 10", "steps: 120\nlearning_rate: 4e-3").replace(
        "workers: 0", "workers: 1"
    )
    recipe.write_text(text.replace("every: 4, count: 2", "every: 100, count: 6"))
    weights = tmp_path / "w.safetensors"
    assert cli("train", recipe, "-o", weights).status == 0
    scores = polcam.info(weights)["validation"]
    assert np.mean([row["gain_db"] for row in scores.values()]) > 1.5
    assert (
        polcam.reconstruct(np.ones((8, 8)), None, polcam.Options(weights=weights)).stokes.max() > 2
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("stpes: 3", "stpes"),
        ("steps: many", "steps"),
        ("crops: [{size: 70, count: 1}]", "multiples"),
    ],
)
def test_a_bad_recipe_names_its_key(tmp_path, line, cause):
    (tmp_path / "r.yaml").write_text(line)
    with pytest.raises(polcam.PolcamError, match=cause):
        polcam.train(tmp_path / "r.yaml", tmp_path / "w.safetensors")

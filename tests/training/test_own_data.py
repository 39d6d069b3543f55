import os
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from planted import behind_polarizers, bracket, codes_of

import polcam
from polcam import Options, PolcamError
from polcam.files.weights import read_weights
from polcam.progress import silent
from polcam.sensor.images import StokesImage
from polcam.training.captures import load_captures

RECIPE = """
captured: 1
scenes: {print: 1}
crops: [{size: 128, count: 4}]
validation: {every: 100, count: 2, size: 128}
learning_rate: 6e-4
warmup_steps: 3
workers: 0
"""


def signs(seed, shape=(256, 256)):
    """An unusual kind of scene, in S0: hard-edged panels, all twenty times their wall."""
    rng, s0 = np.random.default_rng(seed), np.full(shape, 0.3, np.float32)
    for x, y in rng.integers(0, shape[0] - 24, (14, 2)):
        s0[y : y + rng.integers(16, 40), x : x + rng.integers(16, 40)] = 6
    return s0 * cv2.resize(rng.uniform(0.9, 1.1, (4, 4)).astype(np.float32), shape)


def mock_brackets(session, seeds):
    for seed in seeds:
        stokes = np.zeros((3, 512, 612, 3), np.float32)
        stokes[0, :64, :64] = cv2.resize(signs(seed), (64, 64), interpolation=cv2.INTER_AREA)[
            ..., None
        ]
        nothing = np.zeros((512, 612), np.uint8)
        polcam.write_exr(session.parent / "scene.exr", StokesImage(stokes, nothing, nothing))
        plan = polcam.Plan(start_us=120, ratio=3, count=4, region=(0, 0, 256, 256))
        polcam.capture(session, plan, polcam.Mock(session.parent / "scene.exr", seed=seed))
    return session


def recipe(tmp_path, *lines):
    (tmp_path / "r.yaml").write_text(RECIPE + "\n".join(lines))
    return tmp_path / "r.yaml"


def test_fine_tuning_on_mock_brackets_improves_other_scenes_of_their_kind(tmp_path, cli):
    own, others = (
        mock_brackets(tmp_path / "own", range(4)),
        mock_brackets(tmp_path / "others", (8, 9)),
    )
    tuned = tmp_path / "tuned.safetensors"
    arguments = ("-o", tuned, "--captures", own, "--start-from", "shipped", "--device", "cpu")
    assert cli("train", recipe(tmp_path, "steps: 40"), *arguments).status == 0
    assert sorted(os.listdir(tmp_path)) == ["others", "own", "r.yaml", "scene.exr", tuned.name]
    description = read_weights(tuned).description
    assert sum(name.startswith("own/") for name in description.trained_on) == 3
    assert sum(name.startswith("own/") for name in description.held_out) == 1
    own.rename(tmp_path / "renamed")
    found = polcam.evaluate(
        [others, tmp_path / "renamed"], (), ["dsshdr-mosaic"], [tuned], options=Options(frame=3)
    )
    gains = np.array([row.scores["gain_db"] for row in found.rows]).reshape(6, 3)
    assert (gains[:2, 2] > gains[:2, 1] + 2).all()
    assert [row.trained_on for row in found.rows[:6]] == [False] * 6
    assert [summary.trained_on for summary in found.summary()] == [0, 0, 3]


def examples(tmp_path, source):
    (capture,) = load_captures([source], 0.5, Options(), tmp_path, silent).training
    return [capture.example(np.random.default_rng(seed), 64) for seed in range(12)]


def test_what_a_bracket_never_measured_is_unknown(tmp_path):
    for seed in range(2):
        s0 = signs(seed, (64, 64)) / 1000
        s0[:16, :16] = 1
        bracket(
            tmp_path / "all" / str(seed),
            behind_polarizers(s0, 0, 0, shape=s0.shape),
            [100, 300, 900, 2700],
            seed=seed,
        )
    for example in examples(tmp_path, tmp_path / "all"):
        unknown = np.isnan(example.truth)
        assert unknown[..., :4, :4].all()
        assert not unknown[..., 4:, :].any()
        assert (example.truth[example.clipped & ~unknown] > 0.95).all()
        assert np.median((example.values / example.truth)[~example.clipped]) == pytest.approx(
            1, abs=0.01
        )


def test_single_frames_are_clipped_further(tmp_path):
    (tmp_path / "frames").mkdir()
    for seed in range(2):
        light = np.tile(np.linspace(0.05, 1.1, 64), (64, 1))
        np.save(tmp_path / "frames" / f"{seed}.npy", codes_of(light, np.random.default_rng(seed)))
    found = examples(tmp_path, tmp_path / "frames")
    assert np.mean([(e.clipped & ~np.isnan(e.truth)).mean() for e in found]) > 0.1
    for example in found:
        assert np.isnan(example.truth[..., -1]).mean() > 0.9
        assert (example.values == example.truth)[~example.clipped].all()
        assert np.nanmin(example.truth[example.clipped]) >= 1


@pytest.mark.parametrize("method", ["dsshdr", "hdrcnn"])
def test_a_published_method_is_fine_tuned_on_single_frames(tmp_path, method):
    (tmp_path / "frames").mkdir()
    for seed in range(2):
        np.save(tmp_path / "frames" / f"{seed}.npy", codes_of(signs(seed) / 7, None))
    path = recipe(tmp_path, f"method: {method}", "steps: 2", "perceptual: false")
    path.write_text(path.read_text().replace("128", "256"))
    tuned = tmp_path / "w.safetensors"
    scores = polcam.train(
        path, tuned, None, "cpu", captures=[tmp_path / "frames"], start_from="shipped"
    )
    assert scores["captured"]["stops_clipped"] > 0
    image = polcam.reconstruct(np.ones((8, 8)), None, Options(method=method, weights=tuned))
    assert "w.safetensors" in image.provenance.facts["weights"]


@pytest.mark.parametrize(
    ("line", "settings", "cause"),
    [
        ("network: {width: 0.5}", {}, "takes widths, depths, not width"),
        (
            "network: {widths: [8], depths: [1]}",
            {"start_from": "shipped"},
            "the starting weights have",
        ),
        ("method: hdrcnn", {"start_from": "models/dsshdr.safetensors"}, "for dsshdr, not hdrcnn"),
        ("method: dsshdr\nnetwork: {width: 0.1}", {}, "multiples of 256"),
        ("", {"captures": ["absent"]}, "cannot be read"),
        ("", {"captures": ["calib"]}, "holds no frames"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, request, line, settings, cause):
    monkeypatch.chdir(request.config.rootpath)
    with pytest.raises(PolcamError, match=cause):
        polcam.train(recipe(tmp_path, line), tmp_path / "w.safetensors", None, "cpu", **settings)
    assert os.listdir(tmp_path) == ["r.yaml"]


def test_a_diverging_run_keeps_its_last_good_checkpoint_and_can_go_on(tmp_path):
    path = recipe(tmp_path, "steps: 30", "network: {widths: [8, 8], depths: [2, 2]}")
    path.write_text(path.read_text().replace("6e-4", "1e6"))
    with pytest.raises(PolcamError, match="diverged"):
        polcam.train(path, tmp_path / "w.safetensors", None, "cpu")
    state = torch.load(tmp_path / "w.checkpoint")
    assert all(tensor.isfinite().all() for tensor in state["network"].values())
    path.write_text(path.read_text().replace("1e6", "1e-3"))
    assert polcam.train(path, tmp_path / "w.safetensors", None, "cpu")


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named as on Linux")
def test_two_processes_share_one_run(tmp_path):
    path = recipe(tmp_path, "steps: 6", "network: {widths: [8, 8], depths: [1, 1]}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = (
        f"torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    arguments = [
        "-m",
        "polcam",
        "train",
        path,
        "-o",
        tmp_path / "two.safetensors",
        "--device",
        "cpu",
    ]
    ran = subprocess.run(
        [sys.executable, "-m", *launcher.split(), *arguments],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert ran.returncode == 0, ran.stderr
    assert (ran.stdout.count("weights:"), ran.stderr.count("step 6 ")) == (1, 1)
    polcam.train(path, tmp_path / "one.safetensors", None, "cpu")
    one, two = (
        read_weights(tmp_path / f"{n}.safetensors").tensors["head.weight"] for n in ("one", "two")
    )
    # The second process's batches pull the same way, but are not the first's.
    assert 0.3 < np.corrcoef(one.ravel(), two.ravel())[0, 1] < 0.9999

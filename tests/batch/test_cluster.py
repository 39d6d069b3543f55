"""A real scheduler and two worker processes, all bound to loopback."""

import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from helpers import eight_bit, lamp, save, small_session

import polcam
from polcam.batch import cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("workers")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with distributed.LocalCluster(n_workers=0, **settings) as scheduler:
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", elsewhere]
        workers = [subprocess.Popen(command, cwd=elsewhere) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_worker_killed_mid_run_loses_nothing(running, tmp_path, monkeypatch):
    address, workers = running
    monkeypatch.chdir(tmp_path)  # the workers' folder is another
    os.mkdir("in")
    for number in range(24):
        save(tmp_path / "in" / f"{number}.png", eight_bit(lamp((384, 384), 3 + number)))
    (tmp_path / "in" / "bad.raw").write_bytes(b"123")
    (tmp_path / "camera.yaml").write_text("version: 1\nblack: 0.01\n")
    options, written_at_kill = polcam.Options(calib="camera.yaml"), []

    def kill_one(done, total, news):
        if done == 4:
            workers[0].kill()
            written_at_kill.append(len([*tmp_path.glob("far/*.exr")]))

    far = polcam.reconstruct_many(["in"], "far", options, kill_one, cluster=address)
    near = polcam.reconstruct_many(["in"], "near", options)
    assert workers[0].wait() != 0
    assert written_at_kill[0] < 24
    assert [o.source.name for o in far if o.error] == ["bad.raw"]
    assert sorted(os.listdir("far")) == sorted(os.listdir("near"))
    for there, here in zip(far[:-1], near[:-1], strict=True):
        assert np.array_equal(*(polcam.read_exr(o.output).stokes for o in (there, here)))
    assert sum(o.reused for o in polcam.reconstruct_many(["in"], "far", options)) == 24


def test_merges_and_previews_run_there_too(running, cli, tmp_path):
    scene = small_session(tmp_path / "day")
    shutil.copytree(scene, scene.with_name("scene_0002"))
    for command, source, output in (("merge", "day", "exr"), ("preview", "exr", "png")):
        ran = cli(command, tmp_path / source, "-o", tmp_path / output, "--cluster", running[0])
        assert (ran.status, len(os.listdir(tmp_path / output))) == (0, 2)


def test_a_worker_with_another_version_is_refused(running, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "VERSION", "99")
    frame = save(tmp_path / "a.png", eight_bit(lamp()))
    ran = cli("reconstruct", frame, "-o", tmp_path / "out", "--cluster", running[0])
    assert (ran.status, "Install one version" in ran.err) == (1, True)


def test_an_address_with_no_scheduler_gets_a_message(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.3)
    frame = save(tmp_path / "a.png", eight_bit(lamp()))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        ran = cli("reconstruct", frame, "-o", tmp_path / "out", "--cluster", address)
    assert (ran.status, "is no Dask scheduler" in ran.err) == (1, True)

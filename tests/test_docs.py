"""The commands that the docs and --help show, run on small files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from helpers import eight_bit, lamp, save, small_session
from planted import behind_polarizers, codes_of, per_site

import polcam
from polcam.calibration import chart
from polcam.cli import app
from polcam.files.frames import write_frame
from polcam.files.weights import shipped_weights
from polcam.sensor.frame import Metadata

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]
GROUP = typer.main.get_command(app)
HELPS = {"polcam": GROUP.help} | {name: command.help for name, command in GROUP.commands.items()}
TEXTS = [*(page.read_text(encoding="utf-8") for page in PAGES), *HELPS.values()]
SHOWN = sorted(
    {
        shlex.join(shlex.split(line, comments=True))
        for text in TEXTS
        for line in re.findall(r"^(?:    |\s*Example: )polcam (.*)", text, re.MULTILINE)
    }
)
# These wait for a browser or a scheduler, or are slow; their own tests run them.
ONLY_PARSED = re.compile(r"--live|--cluster|^demo")
CORNER = "--region 0,1920,128,128"
TINY = "crops: [{size: 128, count: 1}]\nsteps: 1\nworkers: 0\nvalidation: {count: 1, size: 128}\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("docs")
    for session in (
        "harbour",
        "harbour",
        "monday",
        "tuesday",
        "session",
        "other-session",
        "campaign/a",
    ):
        scene = small_session(root / session)
    shutil.copytree(scene, root / "scene")
    polcam.export([root / "monday", root / "tuesday", root / "harbour"], root / "dataset")
    for name in ("a", "b", "folder/c", "lapse/0", "lapse/1", "frames/1", "frames/2", "frames/3"):
        (root / name).parent.mkdir(exist_ok=True)
        gain = {"frames/1": 0.05, "frames/2": 0.2}.get(name, 1)
        save(root / f"{name}.png", eight_bit(lamp() * gain))
    write_frame(root / "scene.raw", eight_bit(lamp()), Metadata(version=1))
    polcam.reconstruct(root / "a.png", root / "out.exr")
    for folder in ("results", "truths", "their-results", "my-results", "panoramas", "held-out"):
        polcam.reconstruct_many([root / "lapse"], root / folder)
    matrix = "white_balance: [1, 1, 1]\ncolour_matrix: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]\n"
    (root / "camera.yaml").write_text(f"version: 1\n{matrix}")
    for name in ("mine", "tuned", "short"):
        shutil.copy(shipped_weights("dsshdr-mosaic"), root / f"{name}.safetensors")
    (root / "models").mkdir()
    (root / "models/fine-tune.yaml").write_text(TINY)
    (root / "models/dsshdr-mosaic.yaml").write_text(TINY + "network: {widths: [8], depths: [1]}\n")
    return root


def photograph_a_chart(corners):
    """A bench session, and a chart at these corners in a frame with the same settings."""
    shape, source = (1200, 1700), np.float32([[0, 0], [6, 0], [6, 4], [0, 4]]) - 0.5
    matrix = cv2.getPerspectiveTransform(
        source, np.float32(re.findall(r"\d+", corners)).reshape(4, 2)
    )
    patches = np.arange(24, dtype=np.uint8).reshape(4, 6)
    number = cv2.warpPerspective(patches, matrix, shape[::-1], flags=cv2.INTER_NEAREST)
    seen = chart.reference().clip(0)[number, per_site(np.arange(3)[:, None], shape)]
    rng = np.random.default_rng(0)
    for folder in ("bench", "chart-scene"):
        Path(folder).mkdir()
        for us in (250, 500, 1000):
            light = seen * behind_polarizers(us / 1000, 0, 0, shape=shape)
            np.save(f"{folder}/{us}us.npy", codes_of(light, rng))


@pytest.mark.parametrize("command", SHOWN)
def test_a_command_that_is_shown_runs(command, files, cli, tmp_path, monkeypatch):
    name, *words = shlex.split(command)
    if ONLY_PARSED.search(command):
        assert GROUP.commands[name].make_context(name, words).params
        return
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "copy"))
    if name in ("capture", "cameras"):
        words += f"--camera mock {CORNER * (name == 'capture')}".split()
    elif "--corners" in words:
        photograph_a_chart(words[words.index("--corners") + 1])
    elif "bench" in words:
        cli("capture", "bench", "--guided", "--camera", "mock", *CORNER.split())
    ran = cli(name, *words)
    assert ran.status == 0, ran.err
    assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert polcam.read_exr("truth.exr").exposure_s == pytest.approx(1e-3)


@pytest.mark.parametrize("name", HELPS)
def test_every_help_has_an_example_of_its_own(name, cli):
    words = [name] * (name != "polcam")
    assert " ".join(["Example: polcam", *words]) in cli(*words, "--help").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

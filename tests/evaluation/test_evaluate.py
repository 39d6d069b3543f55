import csv
import json
import os

import cv2
import numpy as np
import OpenEXR
import pytest
from planted import EXPOSURES_US, bracket, field, scene, srgb

import polcam
from polcam import PolcamError
from polcam.files.weights import read_weights, shipped_weights

AWKWARD = "=1+1 <img src=x onerror=alert(1)> [bold]" if os.name == "posix" else "=1+1 [bold]"


def radiance(seed, shape=(128, 160)):
    return np.dstack([2 ** (7 * field(np.random.default_rng(seed), shape) - 4)] * 3) * (0.8, 1, 0.7)


def rgb_exr(path, image):
    path.parent.mkdir(exist_ok=True)
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"RGB": np.ascontiguousarray(image, "f4")}).write(
        str(path)
    )
    return path


@pytest.fixture
def images(tmp_path):
    trained = read_weights(shipped_weights("dsshdr-mosaic")).description.trained_on[0]
    for seed, name in enumerate((f"{AWKWARD}.exr", "b.EXR", trained)):
        rgb_exr(tmp_path / "images" / name, radiance(seed))
    return tmp_path / "images"


def by_method(evaluation, key):
    return {summary.method: summary.scores[key].mean for summary in evaluation.summary()}


def test_hdr_images_give_a_table_csv_and_json(tmp_path, cli, images):
    (images / "broken.hdr").write_bytes(b"#?RADIANCE")
    outputs = ("-o", tmp_path / "r.csv", "-o", tmp_path / "r.json")
    ran = cli("evaluate", images, "--method", "DSSHDR-mosaic,phdr", *outputs)
    assert ran.status == 1
    assert "broken.hdr: is damaged" in ran.err
    assert [line.split()[0] for line in ran.out.splitlines()[2:5]] == [
        "none",
        "dsshdr-mosaic",
        "phdr",
    ]
    assert "dsshdr-mosaic *" in ran.out
    assert "±" in ran.out
    values = json.loads((tmp_path / "r.json").read_text())
    none, default, phdr = (summary["scores"] for summary in values["summary"])
    assert default["gain_db"]["mean"] > 4
    assert default["stops"]["mean"] < 0.6 * none["stops"]["mean"]
    assert default["dolp"]["mean"] < 0.8 * phdr["dolp"]["mean"]
    assert phdr["aolp_deg"]["mean"] == pytest.approx(45, abs=5)
    with (tmp_path / "r.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 9
    assert rows[0]["scene"] == f"'{AWKWARD}.exr"
    assert [row["trained_on"] for row in rows].count("True") == 1


def test_a_bracket_gives_one_frame_and_its_merge_as_truth(tmp_path):
    folder = bracket(tmp_path / "b", scene(shape=(128, 128), stops=7))
    found = polcam.evaluate([folder], methods=["dsshdr-mosaic"])
    assert by_method(found, "gain_db")["dsshdr-mosaic"] > 2
    assert found.summary()[0].scores["stops"].margin is None
    unclipped = polcam.evaluate([folder], methods=[], options=polcam.Options(frame=0))
    assert "stops" not in unclipped.rows[0].scores
    assert unclipped.rows[0].scores["pu21_psnr"] > 40
    with pytest.raises(PolcamError, match="has no truth"):
        polcam.evaluate([folder / "f0_30us.npy"])


def test_the_edpolcommunity_layout_scores_as_its_raw_bracket_does(tmp_path):
    light = scene(shape=(128, 128), stops=7) / 4
    raw = bracket(tmp_path / "raw", light, bits=8, encode=lambda x: 0.0222 + 0.9778 * x)
    folder = tmp_path / "EdPol" / "day1" / "scene3" / "0"
    folder.mkdir(parents=True)
    for k, us in enumerate(EXPOSURES_US):
        encoded = np.floor(255 * srgb(np.load(raw / f"f{k}_{us:.0f}us.npy") / 255) + 1e-6).astype(
            "u1"
        )
        for angle, (row, column) in {0: (1, 1), 45: (0, 1), 90: (0, 0), 135: (1, 0)}.items():
            # OpenCV's BayerBG is RGGB. It copies the edges from within, so they are put back.
            padded = np.pad(encoded[row::2, column::2], 2, "reflect")
            picture = cv2.cvtColor(padded, cv2.COLOR_BayerBG2BGR)[2:-2, 2:-2]
            cv2.imwrite(str(folder / f"color_raw-{us:.0f}-{angle}-0.png"), picture)
    found = polcam.evaluate([tmp_path / "EdPol"], methods=[])
    expected = polcam.evaluate([raw], methods=[], options=polcam.Options(frame=8))
    assert found.rows[0].scene == "day1/scene3"
    for key in ("stops", "dolp"):
        assert found.rows[0].scores[key] == pytest.approx(expected.rows[0].scores[key], rel=0.05)
    (folder / "color_raw-769-45-0.png").unlink()
    with pytest.raises(PolcamError, match="lacks the 45 degree image at 769 us"):
        polcam.evaluate([tmp_path / "EdPol"])


def test_other_tools_results_are_scaled_by_their_mid_tones(tmp_path):
    for name in "ab":
        truth = radiance(ord(name))
        rgb_exr(tmp_path / "truth" / f"{name}.exr", truth)
        rgb_exr(
            tmp_path / "tool" / f"{name.upper()}.exr", 40 * np.where(truth > 1, 2 * truth, truth)
        )
    found = polcam.evaluate([tmp_path / "tool"], truth=tmp_path / "truth")
    assert [row.method for row in found.rows] == ["none", str(tmp_path / "tool")] * 2
    assert found.rows[1].scale == pytest.approx(1 / 40)
    assert found.rows[1].scores["stops"] == pytest.approx(1, abs=0.002)
    assert found.rows[0].scores["stops"] == pytest.approx(
        np.log2(radiance(97)[radiance(97) > 1]).mean(), abs=0.002
    )
    assert "dolp" not in found.metrics()
    rgb_exr(tmp_path / "small.exr", truth[:64])
    with pytest.raises(PolcamError, match="is 160x64, but its truth is 160x128"):
        polcam.evaluate([tmp_path / "small.exr"], truth=tmp_path / "truth" / "a.exr")


def test_polcams_own_exrs_are_paired_by_their_exposures(tmp_path):
    folder = bracket(tmp_path / "b", scene(shape=(128, 128), stops=7))
    polcam.merge(folder, tmp_path / "truth.exr")
    polcam.reconstruct(
        folder / "f5_228us.npy", tmp_path / "left.exr", polcam.Options(method="none")
    )
    none, left = polcam.evaluate([tmp_path / "left.exr"], truth=tmp_path / "truth.exr").rows
    assert left.scale == pytest.approx(1)
    for key in ("stops", "dolp"):
        assert left.scores[key] == pytest.approx(none.scores[key], rel=0.05)


def test_the_report_works_in_chromium(tmp_path, images, chromium):
    report = tmp_path / "report.html"
    polcam.evaluate([images], [report], ["dsshdr-mosaic"])
    page, events = chromium
    page.on(
        "request",
        lambda request: request.url.startswith(("data:", "file:")) or events.append(request),
    )
    page.goto(report.as_uri())
    assert page.locator("h2").first.inner_text() == f"{AWKWARD}.exr"
    assert "(1 trained on)" in page.locator("#summary").inner_text()
    peaks = """[...document.querySelectorAll('canvas')].slice(0, 3).map(c => Math.max(
        ...c.getContext('2d').getImageData(0, 0, c.width, c.height).data
        .filter((_, k) => k % 4 == 1)))"""
    truth, none, default = page.evaluate(peaks)
    assert none == pytest.approx(255 * srgb(np.array(0.25)), abs=3)
    assert min(truth, default) > none + 10
    page.locator("#exposure").fill("-5")
    assert page.evaluate(peaks)[1] == pytest.approx(255 * srgb(np.array(1 / 32)), abs=2)
    page.get_by_label("AoLP").check()
    assert page.locator("img:visible").count() == 9
    assert not page.locator("canvas:visible").count()
    assert not events

import json

import av
import numpy as np
import pytest
from helpers import eight_bit, flat, lamp, save

import polcam


def decoded(path, pixel_format="rgb24"):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format=pixel_format) for frame in container.decode()])


def sequence(folder, lights, name="{}.png"):
    folder.mkdir()
    return [save(folder / name.format(k), eight_bit(light)) for k, light in enumerate(lights)]


def test_frames_go_in_by_number_and_bad_ones_are_left_out(cli, tmp_path):
    lights = [flat([0.1] * 4, shape=(66, 206)) for _ in range(12)]
    for number, light in enumerate(lights):
        light[:, 16 * number : 16 * number + 16] = 0.9
    frames = sequence(tmp_path / "in", lights)
    frames[3].write_bytes(b"123")
    save(frames[5], eight_bit(lamp()))
    ran = cli("video", *sorted(frames), "-o", tmp_path / "clip.MP4", "--fps", "29.97", "--json")
    report = json.loads(ran.out)
    assert (ran.status, report["written"], report["failed"]) == (1, 10, 2)
    assert "one size" in ran.err
    kept = [k for k in range(12) if k not in (3, 5)]
    assert (decoded(tmp_path / "clip.MP4").mean((1, 3)).argmax(1) // 8).tolist() == kept
    assert sorted(int(path.stem) for path in (tmp_path / "clip-exr").iterdir()) == kept
    with av.open(tmp_path / "clip.MP4") as container:
        assert float(container.streams.video[0].average_rate) == pytest.approx(29.97, abs=0.01)


def test_a_passing_light_does_not_pump_the_exposure(tmp_path):
    lights = [flat([0.1] * 4, shape=(64, 256)) for _ in range(6)]
    lights[3][:, 128:] = 0.9
    frames = sequence(tmp_path / "in", lights)
    polcam.video([tmp_path / "in"], tmp_path / "a.mkv", polcam.VideoOptions(exr=False))
    assert np.ptp(decoded(tmp_path / "a.mkv")[:, :, :24].mean((1, 2, 3))) < 4
    assert np.ptp([polcam.preview(frame)[:, :24].mean() for frame in frames]) > 30
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mkv", "in"]


def test_the_cameras_own_changes_of_exposure_do_not_show(tmp_path):
    (tmp_path / "in").mkdir()
    for number, us in enumerate((100, 400, 200)):
        save(tmp_path / "in" / f"{number}_{us}us.png", eight_bit(flat([us / 500] * 4)))
    polcam.video([tmp_path / "in"], tmp_path / "a.mov")
    assert np.ptp(decoded(tmp_path / "a.mov").mean((1, 2, 3))) < 2


def test_a_video_of_exrs_has_the_previews_colours(tmp_path):
    light = np.hstack(
        [flat([0.3] * 4, c, (64, 64)) for c in ((1, 0.1, 0.1), (0.1, 1, 0.2), (1, 1, 3))]
    )
    for number in range(2):
        polcam.reconstruct(light, tmp_path / "exr" / f"{number}.exr")
    outcomes = polcam.video([tmp_path / "exr"], tmp_path / "a.mp4")
    assert {outcome.output for outcome in outcomes} == {tmp_path / "a.mp4"}
    shown, still = decoded(tmp_path / "a.mp4")[1], polcam.preview(tmp_path / "exr" / "0.exr")
    assert shown[16, 16::32] == pytest.approx(still[16, 16::32].astype(float), abs=4)


def test_hdr10_puts_grey_and_white_where_bt_2408_does(tmp_path):
    light = flat([0.05] * 4, shape=(256, 512))
    light[:32, :32] *= 203 / 26
    sequence(tmp_path / "in", [light] * 2)
    polcam.video([tmp_path / "in"], tmp_path / "a.mp4", polcam.VideoOptions(hdr10=True))
    with av.open(tmp_path / "a.mp4") as container:
        context, frame = container.streams.video[0].codec_context, next(container.decode())
        # In ITU-T H.273, 9 is BT.2020 and 16 is PQ.
        assert (context.color_primaries, context.color_trc, context.colorspace) == (9, 16, 9)
        assert (context.name, frame.format.name) == ("hevc", "yuv420p10le")
        assert frame.side_data.get("MASTERING_DISPLAY_METADATA") is not None
        luma = np.frombuffer(frame.planes[0], "<u2").reshape(frame.height, -1)
    assert (luma[[64, 6], [128, 6]] - 64) / 876 == pytest.approx([0.38, 0.58], abs=0.01)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("video in -o a.avi", ".mp4"),
        ("video in/0.png -o a.mp4", "not a sequence"),
        ("video in -o a.mp4 --fps 0", "--fps"),
        ("video in -o a.mp4 --no-exr", "under 16 pixels"),
        ("video x.raw y.raw -o a.mp4", "cannot be read"),
    ],
)
def test_mistakes_leave_no_video(cli, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    sequence(tmp_path / "in", [flat([0.1] * 4, shape=(8, 8))] * 2)
    ran = cli(*command.split())
    assert (ran.status, cause in ran.err) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_full_disk_gets_a_message_and_keeps_the_earlier_video(cli, tmp_path):
    resource = pytest.importorskip("resource")
    sequence(tmp_path / "in", np.random.default_rng(0).uniform(0, 0.9, (4, 512, 512)))
    (tmp_path / "a.mp4").write_bytes(b"earlier")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
    try:
        ran = cli("video", tmp_path / "in", "-o", tmp_path / "a.mp4", "--no-exr")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (ran.status, "a.mp4: cannot be written" in ran.err) == (1, True)
    assert [path.read_bytes() for path in tmp_path.glob("*.*")] == [b"earlier"]

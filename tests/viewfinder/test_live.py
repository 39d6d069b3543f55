import json
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

import polcam

NOTE = "<img src=x onerror=alert(1)> =1+1"
OPENER = build_opener(ProxyHandler({}))


class Running:
    def __init__(self, session, mock, address):
        self.session, self.bench, self.address = session, mock.bench, address

    def call(self, name, query="", body=None):
        url = self.address.replace("/?", f"/{name}?") + query
        with OPENER.open(url, body and json.dumps(body).encode(), timeout=30) as reply:
            return json.load(reply)

    def until(self, holds):
        deadline, version = time.monotonic() + 60, -1
        while not holds(state := self.call("look", f"&after={version}")):
            assert time.monotonic() < deadline
            version = state["version"]
        return state


@pytest.fixture
def live(tmp_path):
    mock, stop, addresses = polcam.Mock(seed=0), threading.Event(), queue.Queue()
    plan = polcam.Plan(region=(1000, 700, 512, 384), start_us=4000, count=5)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(
            polcam.capture_live, tmp_path, plan, mock, on_address=addresses.put, stop=stop
        )
        try:
            yield Running(tmp_path, mock, addresses.get(timeout=60))
        finally:
            stop.set()
        running.result()


def test_it_is_on_loopback_and_needs_its_token(live):
    assert live.address.startswith("http://127.0.0.1:")
    bare = live.address.partition("?")[0]
    for url, body in (
        (bare, None),
        (f"{bare}look?token=%C3%A9", None),
        (f"{bare}order", b'{"action": "shoot"}'),
    ):
        with pytest.raises(HTTPError, match="403"):
            OPENER.open(url, body, timeout=30)
    with pytest.raises(HTTPError, match="400"):
        live.call("look", "&x=7")
    assert not polcam.info(live.session)["scenes"]


def test_exposure_is_metered_or_set_by_hand(live):
    live.until(lambda s: "frame" in s and s["frame"]["clipped_percent"] < 3)
    live.call("order", body={"exposure_us": 50_000})
    state = live.until(lambda s: s["frame"]["clipped_percent"] > 50)
    assert (state["exposure_us"], state["metered"]) == (50_000, False)


def test_a_capture_needs_no_browser_and_a_refused_press_adds_nothing(live):
    live.until(lambda s: s["status"] == "live")
    taken = [live.call("order", body={"action": "shoot"})["taken"] for _ in range(2)]
    take = live.until(lambda s: s["status"] == "live" and "take" in s)["take"]
    # On a stalled machine the first scene may be finished before the second press.
    assert taken[0]
    assert len(polcam.info(live.session)["scenes"]) == sum(taken)
    assert take["can_extend"]
    live.call("order", body={"action": "note", "text": NOTE})
    live.call("order", body={"action": "extend"})
    live.until(lambda s: s["status"] == "live" and "bracket of 5" not in s["take"]["verdict"])
    scene = polcam.info(live.session / take["name"])
    assert (len(scene["frames"]) > 5, scene["labels"]["notes"], scene["problems"]) == (
        True,
        NOTE,
        [],
    )


def test_a_pulled_cable_is_shown_and_the_view_comes_back(live):
    live.until(lambda s: s["status"] == "live")
    live.bench.unplugged = True
    assert "no longer connected" in live.until(lambda s: s["status"] == "disconnected")["problem"]
    assert not live.call("order", body={"action": "shoot"})["taken"]
    live.bench.unplugged = False
    assert not live.until(lambda s: s["status"] == "live")["problem"]


def test_the_page_in_chromium(live, chromium):
    from playwright.sync_api import expect

    page, events = chromium
    expect.set_options(timeout=30_000)
    page.goto(live.address)
    picture = page.locator("#picture")
    expect(page.locator("#shoot")).to_be_enabled()
    expect(page.locator("#sharpness")).not_to_be_empty()
    expect(picture).not_to_have_attribute("src", picture.get_attribute("src"))
    live.until(lambda s: s["frame"]["clipped_percent"] < 3)
    picture.click()
    sharp, live.bench.blur = live.call("look")["frame"]["sharpness"], 6
    for _ in range(300):
        if float(page.locator("#sharpness").inner_text()) < 0.7 * sharp:
            break
        page.wait_for_timeout(100)
    assert float(page.locator("#sharpness").inner_text()) < 0.7 * sharp
    for name in ("DoLP", "AoLP", "Clipping"):
        page.get_by_role("button", name=name).click()
    page.locator("#shoot").click()
    expect(page.locator("#hdr")).to_be_visible()
    page.locator("#note").fill(NOTE)
    page.locator("#note").press("Enter")
    page.locator("#reject").click()
    expect(page.locator("#verdict")).to_contain_text("REJECTED")
    page.keyboard.press("Space")
    expect(page.locator("#name")).to_have_text("scene_0002")
    assert not events
    first, second = polcam.info(live.session)["scenes"]
    assert (first["rejected"], first["labels"]["notes"], len(first["frames"])) == (True, NOTE, 5)
    assert (second["status"], second["problems"]) == ("complete", [])

"""The page and its two calls, on loopback, for whoever has the token."""

from __future__ import annotations

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Annotated, Any

import flask
import msgspec
from msgspec import Meta
from werkzeug.serving import make_server

from polcam.viewfinder import pictures
from polcam.viewfinder.station import Action, Station

_Share = Annotated[float, Meta(ge=0, le=1)]
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; connect-src 'self'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Look(msgspec.Struct, frozen=True):
    after: int = -1  # the version of the state that the page has
    frame: int = -1  # likewise, the frame
    take: int = 0  # and the last scene
    view: pictures.LiveView = "colour"
    overlay: bool = False
    x: _Share = 0.5
    y: _Share = 0.5


class _Order(msgspec.Struct, forbid_unknown_fields=True):
    action: Action | None = None
    text: Annotated[str, Meta(max_length=2000)] = ""
    exposure_us: Annotated[float, Meta(ge=0, le=1e8)] | None = None  # 0 meters


def application(station: Station, token: str) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1 << 16
    drawing = threading.Lock()  # however many tabs there are, they take one core at most

    @app.before_request
    def admit() -> None:
        if not secrets.compare_digest(flask.request.args.get("token", "").encode(), token.encode()):
            flask.abort(403, "Open the whole address that polcam printed.")

    @app.after_request
    def seal(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(msgspec.DecodeError)
    def refuse(error: Exception) -> tuple[dict[str, str], int]:
        return {"problem": str(error)}, 400

    @app.get("/")
    def page() -> bytes:
        return (resources.files("polcam.viewfinder") / "page.html").read_bytes()

    @app.get("/look")
    def look() -> dict[str, Any]:
        asked = msgspec.convert(flask.request.args.to_dict(), _Look, strict=False)
        state, live, take = station.wait(asked.after, 2), station.live, station.take
        if take and take["serial"] != asked.take:
            state["take"] = take
        if live and live.number != asked.frame and state["status"] != "shooting":
            with drawing:
                shown = pictures.live(
                    live.codes, live.about, asked.view, asked.overlay, (asked.x, asked.y)
                )
            state["frame"] = shown | {"number": live.number}
        return state

    @app.post("/order")
    def order() -> dict[str, bool]:
        given = msgspec.json.decode(flask.request.get_data(), type=_Order)
        if given.exposure_us is not None:
            station.by_hand_us = given.exposure_us or None
        return {"taken": given.action is None or station.order(given.action, given.text)}

    return app


@contextmanager
def serving(station: Station) -> Iterator[str]:
    """Serve on a free port, and give the address."""
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # it would print the token at each call
    server = make_server("127.0.0.1", 0, application(station, token), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/?token={token}"
    finally:
        server.shutdown()
        server.server_close()

"""Exposure times as people write them, in options and in file names."""

from __future__ import annotations

import re

_SECONDS = {"": 1.0, "u": 1e-6, "μ": 1e-6, "m": 1e-3}
_DURATION = r"((?:\d+[.,]|(?<![^\W_])\.)?\d+(?:e[-+]?\d{1,2})?)[ _]?([uμm]?)s(?:ec)?"
_LONGEST_S = 30  # the camera's limit; "1990s" is no exposure


def _seconds(number: str, prefix: str) -> float:
    # 1,800us is 1800 to some and 1.8 to others; so is 1.800us, as no exposure is that short.
    if re.fullmatch(r"[1-9]\d{0,2}%s\d{3}" % ("[.,]" if prefix in ("u", "μ") else ","), number):
        raise ValueError(f"{number} could have a decimal or a thousands separator")
    return float(number.replace(",", ".")) * _SECONDS[prefix]


def parse_duration(text: str) -> float:
    """Seconds of a text such as `769us` or `1.5 ms`. Raises ValueError with the cause."""
    # Case folding also turns the micro sign into Greek mu.
    match = re.fullmatch(_DURATION, text.strip().casefold())
    if not match:
        raise ValueError(f"{text!r} is not a time with its unit, such as 769us, 1.5ms or 0.1s")
    return _seconds(*match.groups())


def duration_in(stem: str) -> float | None:
    """The seconds that a file name states, if any. Raises ValueError if it is ambiguous."""
    matches = re.findall(rf"(?<!\d){_DURATION}(?![a-z])", stem.casefold())
    found = {seconds for match in matches if 0 < (seconds := _seconds(*match)) <= _LONGEST_S}
    if len(found) > 1:
        raise ValueError("it holds more than one time")
    return found.pop() if found else None

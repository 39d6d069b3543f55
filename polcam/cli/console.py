"""Results go to standard output; progress, notes and errors to standard error.

Rich is imported only for tables and bars, which a script that calls polcam seldom waits for.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer

from polcam.errors import PolcamError
from polcam.progress import Progress

if TYPE_CHECKING:
    from polcam.batch.jobs import Outcome


def _plain(value: object, stream: TextIO) -> str:
    """Users' text as text: no terminal escapes, and nothing that the stream cannot encode."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
    return text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)


def result(value: object) -> None:
    typer.echo(_plain(value, sys.stdout))


def note(value: object, label: str = "") -> None:
    typer.echo(label + _plain(value, sys.stderr), sys.stderr)


def warn(value: object) -> None:
    note(value, typer.style("Note: ", "yellow"))


def complain(error: PolcamError) -> None:
    note(error, typer.style("Error: ", "red", bold=True))


def batch(
    title: str,
    run: Callable[[Progress], Sequence[Outcome]],
    as_json: bool,
    whole: Path | None = None,
) -> None:
    """Run a batch under a bar, say what became of each input, and exit with 1 if any failed.

    `whole` is a file that is made of them all.
    """
    start = time.monotonic()
    with progress_bar(title) as progress:
        outcomes = run(progress)
    seconds = round(time.monotonic() - start, 1)
    counts = dict.fromkeys(("written", "up_to_date", "left_out", "failed"), 0)
    for outcome in outcomes:
        counts[_status(outcome)] += 1
        for warning in outcome.warnings:
            warn(f"{outcome.source}: {warning}")
        if outcome.skipped:
            warn(f"{outcome.source} was left out: it is {outcome.skipped}.")
        elif not (outcome.error or as_json or outcome.output == whole):
            result(outcome.output)
    if whole and counts["written"] and not as_json:
        result(whole)
    # Last, so that a thousand names do not scroll them away.
    for error in filter(None, (outcome.error for outcome in outcomes)):
        complain(error)
    if as_json:
        report(counts | {"seconds": seconds, "results": [*map(_as_values, outcomes)]}, True)
    elif len(outcomes) > 1 or counts["up_to_date"]:
        parts = (f"{count} {status.replace('_', ' ')}" for status, count in counts.items() if count)
        note(f"{', '.join(parts)}, in {seconds:g} s.")
    if counts["failed"]:
        raise typer.Exit(1)


def _status(outcome: Outcome) -> str:
    if outcome.error or outcome.skipped:
        return "failed" if outcome.error else "left_out"
    return "up_to_date" if outcome.reused else "written"


def _as_values(outcome: Outcome) -> dict[str, Any]:
    reason = str(outcome.error or outcome.skipped)
    return {
        "source": str(outcome.source),
        "output": None if reason else str(outcome.output),
        "status": _status(outcome),
        "reason": reason or None,
        "warnings": outcome.warnings,
    }


def table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Names down the left, and figures beside them."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for number, title in enumerate(titles):
        grid.add_column(title, justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_plain(cell, sys.stdout)) for cell in row))
    Console().print(grid, "")


def json_line(values: Mapping[str, Any]) -> None:
    print(json.dumps(values), flush=True)


def report(values: Mapping[str, Any], as_json: bool) -> None:
    """Print nested values as JSON, or indented for reading."""
    if as_json:
        print(json.dumps(values, indent=2))
    else:
        for line in _lines(values, ""):
            result(line)


def _lines(values: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in values.items():
        label = f"{indent}{key.replace('_', ' ')}:"
        if isinstance(value, Mapping):
            yield label
            yield from _lines(value, indent + "  ")
        elif not isinstance(value, list | tuple):
            yield f"{label} {_word(value)}"
        elif value and isinstance(value[0], int | float):
            yield f"{label} {', '.join(map(_word, value))}"
        elif value:
            yield label
            yield from (f"{indent}  - {_word(item)}" for item in value)


def _word(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key.replace('_', ' ')} {_word(item)}" for key, item in value.items())
    if isinstance(value, float):
        return f"{value:g}"
    return "unknown" if value is None else str(value)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on a terminal; news is printed wherever standard error goes."""
    if not sys.stderr.isatty():
        yield lambda done, total, news: note(news) if news else None
        return
    from rich import progress
    from rich.console import Console
    from rich.text import Text

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)

        def update(done: int, total: int, news: str) -> None:
            bar.update(task, completed=done, total=total)
            if news:
                bar.console.print(Text(_plain(news, sys.stderr)), soft_wrap=True)

        yield update

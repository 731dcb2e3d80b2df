"""Live progress, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import isfinite
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
lazy from rich.text import Text

from multiquark.cli.streams import say
from multiquark.progress import Listener, ScanListener, ScanUpdate, Update

LOG_INTERVAL, SCAN_LOG_INTERVAL = 2.0, 10.0
"""Seconds between lines, where stderr is not a terminal."""
UNITS = {"growing": " functions", "rotating": " functions", "measuring": " sweeps", "integrating": "%"}


def describe(update: Update) -> str:
    text = f"{update.task}: {update.stage}" + f", {update.step}{UNITS.get(update.stage, ' steps')}" * bool(update.step)
    if not isfinite(update.mass_mev):
        return text
    text += f", {update.mass_mev:.2f}"
    text += f" ± {update.error_mev:.2f} MeV" if update.error_mev else " MeV"
    return text + (
        f", {update.remaining_mev:.2g} to gain" if update.remaining_mev > 0 and isfinite(update.remaining_mev) else ""
    )


@contextmanager
def progress() -> Iterator[Listener]:
    """A line that is redrawn on a terminal, and otherwise a line every few seconds."""
    if sys.stderr.isatty():
        with Console(stderr=True).status("Starting (a first run compiles its code)") as status:
            yield lambda update: status.update(Text(describe(update)))
    else:
        yield _log(describe, LOG_INTERVAL)


def describe_scan(update: ScanUpdate) -> str:
    parts = [f"{update.done}/{update.total} done", f"{update.bound} bound"]
    if update.failed:
        parts.append(f"{update.failed} failed")
    if update.stage != "systems":
        parts.append("solving the hadrons" if update.stage == "hadrons" else update.stage)
    elif (left := update.seconds_left) is not None:
        parts.append(f"about {left / 60:.0f} min left" if left > 90 else f"about {left:.0f} s left")
    return ", ".join(parts)


@contextmanager
def scan_progress() -> Iterator[ScanListener]:
    """A bar on a terminal, and otherwise a line every few seconds."""
    if sys.stderr.isatty():
        columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("starting", total=None)
            yield lambda now: bar.update(task, description=describe_scan(now), completed=now.done, total=now.total)
    else:
        yield _log(describe_scan, SCAN_LOG_INTERVAL, at_once=True)


def _log(text: Callable[[Any], str], interval: float, at_once: bool = False) -> Callable[[Any], None]:
    last = time.monotonic() - at_once * interval

    def log(update: Any) -> None:
        nonlocal last
        if time.monotonic() >= last + interval:
            last = time.monotonic()
            say(text(update))

    return log

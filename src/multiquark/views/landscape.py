"""The map of a run: quark content against isospin and spin, and each cell's colour."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_hex

from multiquark.records.state import Outcome

BINDING = ScalarMappable(
    LogNorm(0.1, 30, clip=True), LinearSegmentedColormap.from_list("", ["#fee08b", "#f46d43", "#8e0128"])
)
"""In MeV."""
ATTRACTION = ScalarMappable(
    Normalize(-0.5, 1.0, clip=True),
    LinearSegmentedColormap.from_list("", [(0, "#8c8c8c"), (1 / 3, "#eef0f2"), (0.6, "#6baed6"), (1, "#08306b")]),
)
"""The free ε less the system's, in the first trap: negative for repulsion, and about 1 at zero binding."""
NEUTRAL, OTHER = "#e2e5e9", {"undecided": "#b07cd8", "failed": "#111111", "confined": "#9fd3a8"}


class Cell(NamedTuple):
    place: int
    """In the run."""
    result: Outcome

    @property
    def by_binding(self) -> str:
        result = self.result
        if result.outcome == "bound":
            return _colour(BINDING, result.binding_mev)
        return OTHER.get(result.outcome, NEUTRAL)

    @property
    def by_attraction(self) -> str:
        attraction = self.result.attraction
        return OTHER.get(self.result.outcome, NEUTRAL) if attraction is None else _colour(ATTRACTION, attraction)

    @property
    def colour(self) -> str:
        return self.by_attraction if self.result.outcome == "unbound" else self.by_binding

    @property
    def mark(self) -> str:
        if self.result.outcome == "bound" and (binding := self.result.binding_mev):
            return f"{binding:.0f}" if binding >= 0.95 else f"{binding:.1f}"[1:] if binding >= 0.05 else "<.1"
        return {"undecided": "?", "failed": "×"}.get(self.result.outcome, "")

    @property
    def ink(self) -> str:
        dark = self.result.failed or (self.result.outcome == "bound" and (self.result.binding_mev or 0) > 2)
        return "#ffffff" if dark else "#1a1a1a"


class Panel(NamedTuple):
    """The systems of one model and L that have the same antiquarks."""

    antiquarks: str
    note: str
    rows: list[str]
    columns: list[tuple[str, str]]
    cells: dict[tuple[str, tuple[str, str]], Cell]

    @property
    def isospins(self) -> list[tuple[str, int]]:
        """Each with its number of columns."""
        values = [isospin for isospin, _ in self.columns]
        return [(value, values.count(value)) for value in dict.fromkeys(values)]


def panels(results: Sequence[Outcome]) -> list[Panel]:
    groups: dict[tuple[str, str], dict[tuple[str, tuple[str, str]], Cell]] = {}
    several = len({result.model for result in results}) > 1
    sharing = Counter((r.model, r.system, r.isospin, r.spin, r.orbital) for r in results)
    for place, result in enumerate(results):
        quarks = re.sub(r"\w~", "", result.system)
        note = ", ".join([result.model] * several + [f"L = {result.orbital}"] * bool(result.orbital))
        if sharing[result.model, result.system, result.isospin, result.spin, result.orbital] > 1:
            note = ", ".join(filter(None, [note, f"C = {result.charge_parity or 'either'}"]))
        cells = groups.setdefault((result.system.removeprefix(quarks), note), {})
        cells[quarks, (result.isospin, result.spin)] = Cell(place, result)
    return [
        Panel(
            *heading,
            sorted(dict.fromkeys(row for row, _ in cells), key=lambda row: (len(row), row.count("q"), row.count("s"))),
            sorted({column for _, column in cells}, key=lambda column: tuple(map(Fraction, column))),
            cells,
        )
        for heading, cells in groups.items()
    ]


def gradient(scale: ScalarMappable) -> list[str]:
    return [to_hex(scale.cmap(step / 12)) for step in range(13)]


def _colour(scale: ScalarMappable, value: float | None) -> str:
    return to_hex(tuple(scale.to_rgba(np.array([value or 0.0]))[0]))

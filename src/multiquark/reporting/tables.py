"""The landscape paper's tables 2, 3 and 4 for a run, as CSV and LaTeX, and the whole run as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from multiquark.errors import MultiquarkError
from multiquark.problem import Problem
from multiquark.progress import Listener
from multiquark.records.base import Threshold, with_error
from multiquark.results.resonances import Resonances
from multiquark.results.run import LABELS, Run, label_cells, table_row
from multiquark.results.state import HadronState, State
from multiquark.results.summary import hadron_state
from multiquark.symmetry.hadron import all_hadrons
from multiquark.views import latex

type Row = dict[str, Any]
NETWORK = ("network_binding_mev", "network_error_mev")


@dataclass
class Table:
    caption: str
    columns: Sequence[str]
    """Of the CSV file; a row may add more."""
    headings: dict[str, str]
    """Of the LaTeX table, each with its alignment."""
    rows: list[tuple[State, Row, list[str]]] = field(default_factory=list)

    def csv(self) -> bytes:
        return as_csv([label_cells(state) | row for state, row, _ in self.rows], [*LABELS, *self.columns])

    def tex(self, models: Sequence[str]) -> bytes:
        several = len(models) > 1
        headings = ({"Model": "l"} if several else {}) | {"Sector": "l", "$I(S^P)$": "l"} | self.headings
        rows = [[latex.text(state.model)] * several + _identity(state) + cells for state, _, cells in self.rows]
        caption = f"{self.caption}, in {latex.text(', '.join(models))}. Masses are in MeV."
        return latex.document(caption, "".join(headings.values()), list(headings), rows).encode()


def files(run: Run, listener: Listener | None) -> dict[str, bytes]:
    models = {state.model: state.problem.model for state in run.states}
    flavours = {quark.flavour for state in run.states for quark in state.problem.sector.quarks}
    hadrons = []
    for model in models.values():
        for hadron in all_hadrons(flavours & set(model.masses)):
            with suppress(MultiquarkError):  # The systems that need it have failed already, and say why.
                hadrons.append(hadron_state(hadron, Problem(hadron.sector, model, listener)))
    tables = {"table2": _bound_states(run), "table3": _hadrons(hadrons), "table4": _thresholds(run)}
    written = {"landscape.csv": as_csv(list(map(table_row, run)))} if run else {}
    if run.resonances:
        written["resonances.csv"] = as_csv([*_pole_rows(result) for result in run.resonances], LABELS)
    for name, table in tables.items() if run else ():
        written |= {f"{name}.csv": table.csv(), f"{name}.tex": table.tex(list(models))}
    return written


def as_csv(rows: Sequence[Row], columns: Sequence[str] = ()) -> bytes:
    file = io.StringIO()
    writer = csv.DictWriter(
        file, list(dict.fromkeys([*columns, *(key for row in rows for key in row)])), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return file.getvalue().encode()


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and re.match(r"\s*[=+\-@].", value, re.DOTALL):
        return f"'{value}"
    return round(value, 6) + 0.0 if isinstance(value, float) else value


def _pole_rows(result: Resonances) -> list[Row]:
    return [
        label_cells(result)
        | {name: value for name, value in pole.to_dict().items() if name != "track_mev"}
        | {"threshold": pole.threshold.name if pole.threshold else None}
        | {
            name: "; ".join(f"{key}={number:.4g}" for key, number in own.items())
            for name, own in vars(pole).items()
            if isinstance(own, dict)
        }
        for pole in result.everything
    ]


def _identity(state: State) -> list[str]:
    orbital = f", $L={state.orbital}$" if state.orbital else ""
    signs = state.parity + (state.charge_parity or "")
    return [f"${latex.quarks(state.system)}$", f"${state.isospin}({state.spin}^{{{signs}}})${orbital}"]


def _channel(threshold: Threshold) -> Row:
    return {"threshold": threshold.name, "threshold_mev": threshold.mass_mev, "wave": threshold.wave}


def _measured(value: float | None, error: float | None) -> str:
    return (
        "" if value is None or error is None else re.sub(r"^(\S+) ± (\S+)$", r"$\1 \\pm \2$", with_error(value, error))
    )


def _bound_states(run: Run) -> Table:
    bound = [state for state in run.states if state.verdict == "bound"]
    colours = list(dict.fromkeys(name for state in bound for name in state.colour_fractions or {}))
    symbols = [re.sub(r"(\d)bar", r"\\bar{\1}", name).replace("x", r"\otimes") for name in colours]
    columns = ["threshold", "threshold_mev", "wave", "mass_mev", "binding_mev", "error_mev"]
    headings = {"Threshold": "l", "$E_b$": "r", "Network": "r"} | {rf"${symbol}$ (\%)": "r" for symbol in symbols}
    table = Table("Bound states", columns, headings | {"rms distances (fm)": "p{95mm}"})
    for state in bound:
        assert state.threshold
        assert state.radii_fm
        summary, shares = table_row(state), state.colour_fractions or {}
        percents = {name: 100 * abs(shares[name]) for name in colours if name in shares}
        row = _channel(state.threshold) | {key: summary[key] for key in (*columns[3:], *NETWORK, "predicted_mass_mev")}
        row |= {f"colour_{name.replace(' x ', '')}_pct": percent for name, percent in percents.items()}
        row["radii_fm"] = "; ".join(f"{pair}={radius:.3f}" for pair, radius in state.radii_fm.items())
        row["radii_error_fm"] = "; ".join(f"{pair}={error:.3f}" for pair, error in (state.radii_error_fm or {}).items())
        row |= {name: "; ".join(map(str, getattr(state, name) or [])) for name in ("decays", "predicted_decays")}
        cells = [
            latex.hadrons(state.threshold.hadrons),
            _measured(state.binding_mev, state.error_mev),
            _measured(*(summary[key] for key in NETWORK)),
            *(f"{percents[name]:.1f}" if name in percents else "" for name in colours),
            ", ".join(f"${latex.quarks(pair)}$~{radius:.2f}" for pair, radius in state.radii_fm.items()),
        ]
        table.rows.append((state, row, cells))
    return table


def _hadrons(hadrons: Sequence[HadronState]) -> Table:
    headings = {"Hadron": "l", "Mass": "r", "Experiment": "r"}
    table = Table("Mesons and baryons", ["name", "mass_mev", "error_mev", "experiment_mev"], headings)
    for hadron in hadrons:
        measured = f"{hadron.experiment_mev:.1f}" if hadron.experiment_mev else ""
        row = {column: getattr(hadron, column) for column in table.columns}
        table.rows.append((hadron, row, [latex.hadrons([hadron.name]), f"{hadron.mass_mev:.2f}", measured]))
    return table


def _thresholds(run: Run) -> Table:
    headings = {"$n$": "r", "Threshold": "l", "Wave": "l", "Mass": "r", "Verdict": "l"}
    caption = "The lowest thresholds of the systems not found bound, by their number $n$ of heavy quarks and antiquarks"
    table = Table(caption, ["heavy_quarks", "threshold", "threshold_mev", "wave", "verdict"], headings)
    for state in sorted(run.states, key=_heavy_quarks):
        if (lowest := state.threshold) and state.verdict != "bound":
            row = {"heavy_quarks": _heavy_quarks(state), "verdict": state.outcome} | _channel(lowest)
            cells = [latex.hadrons(lowest.hadrons), lowest.wave, f"{lowest.mass_mev:.2f}", state.outcome]
            table.rows.append((state, row, [str(row["heavy_quarks"]), *cells]))
    return table


def _heavy_quarks(state: State) -> int:
    return sum(letter not in "qs~" for letter in state.system)

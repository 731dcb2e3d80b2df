"""Results as text for people."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table

from multiquark.models import Model
from multiquark.system import WAVES
lazy from multiquark.workflows.results import (
    POLE_HEADINGS,
    Failure,
    Named,
    Resonances,
    Result,
    Scattering,
    Structure,
    Threshold,
    Value,
    with_error,
)
lazy from multiquark.workflows.state import HadronState

type Lines = Iterator[str | Table]


def show(result: Any, console: Console | None = None) -> None:
    console = console or Console()
    for line in _lines(result):
        console.print(line, markup=False, highlight=False, emoji=False)


def as_text(result: Any) -> str:
    show(result, Console(file=(file := io.StringIO()), width=110, force_jupyter=False))
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())


def _lines(result: Any) -> Lines:
    match result:
        case [Model(), *_]:
            return iter([_table(("model", ""), [(model.name, model.description) for model in result], left=2)])
        case Result():
            return _state(result)
        case Scattering():
            return _scattering(result)
        case Resonances():
            return _resonances(result)
        case Failure():
            return iter([_title(result), f"failed. {result.reason}"])
        case [Result() | Failure() as first, *_]:
            return (_hadrons if hasattr(first, "experiment_mev") else _run)(result)
    return _thresholds(result)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> Table:
    table = Table(box=None, pad_edge=False, show_header=any(header))
    for place, title in enumerate(header):
        table.add_column(title, justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _title(result: Named) -> str:
    numbers = f"I = {result.isospin}, S = {result.spin}, L = {result.orbital}, parity {result.parity}"
    method = result.method + (", the paper's recipe" if getattr(result, "recipe", None) == "paper" else "")
    return f"{result.system}  {numbers}  ({result.model}, {method}, seed {result.seed})"


def _channel(threshold: Threshold) -> str:
    return f"{threshold.mass_mev:.2f} MeV  {' '.join(threshold.hadrons)}, {threshold.wave} wave"


def _state(state: Result) -> Lines:
    rows = [("mass", f"{with_error(state.mass_mev, state.error_mev)} MeV")]
    if not state.converged:
        rows.append(("not converged", state.status))
    if state.threshold and state.binding_mev is not None:
        rows += [
            ("threshold", _channel(state.threshold)),
            ("binding", f"{with_error(state.binding_mev, state.error_mev)} MeV"),
        ]
    rows.append(("verdict", f"{state.verdict}. {state.reason}"))
    if state.predicted_mass_mev:
        rows.append(("predicted mass", f"{state.predicted_mass_mev:.1f} MeV (the measured threshold less the binding)"))
    for number, level in enumerate(state.levels[1:], start=2):
        found = f"{with_error(level.mass_mev, level.error_mev or 0)} MeV, " if level.mass_mev else ""
        rows.append((f"level {number}", found + level.kind))
    if state.radii_fm:
        rows.append(("radii, fm", ", ".join(f"{pair} {radius:.2f}" for pair, radius in state.radii_fm.items())))
    if state.colour_fractions:
        rows.append(("colour", ", ".join(f"{name} {abs(share):.1%}" for name, share in state.colour_fractions.items())))
    if parts := state.energy_parts_mev:
        rows.append(("energy, MeV", ", ".join(f"{name} {_part(part)}" for name, part in parts.items())))
    if state.decays:
        rows.append(("decays", "; ".join(map(str, state.decays))))
    rows += _method_rows(state)
    yield _title(state)
    yield _table(("", ""), [*rows, ("time", f"{state.seconds:.1f} s")], left=2)
    if state.structure:
        yield from _structure(state.structure)


def _method_rows(state: Result) -> list[tuple[str, str]]:
    rows = []
    if state.confirmation:
        rows.append(("network", f"{with_error(state.confirmation.mass_mev, state.confirmation.error_mev)} MeV"))
    if state.start_fidelity is not None:
        rows.append(("start", f"{state.start}, fitted to a fidelity of {state.start_fidelity:.3f}"))
    if own := state.collocation:
        for energy, residual, true in zip(own.levels_mev, own.residuals_mev, own.variational_mev, strict=True):
            text = f"{energy:.1f} MeV on its points (residual {residual:.0f}); variational {with_error(*true)} MeV"
            rows.append(("collocation", text))
    return rows


def _run(results: Sequence[Result | Failure]) -> Lines:
    rows, notes = [], []
    for result in results:
        numbers = ("", "", "")
        if isinstance(result, Result):
            binding = with_error(result.binding_mev or 0, result.error_mev) if result.verdict == "bound" else ""
            channel = " ".join(result.threshold.hadrons) if result.threshold else ""
            numbers = (channel, f"{result.mass_mev:.2f}", binding)
        rows.append((result.system, result.isospin, result.spin, result.outcome, *numbers))
        if result.outcome in ("failed", "undecided") or getattr(result, "solvers_agree", None) is False:
            notes.append(f"{result.label}: {result.reason}")
    yield _table(("system", "I", "S", "verdict", "threshold", "mass, MeV", "binding, MeV"), rows, left=5)
    counts = Counter(result.outcome for result in results)
    yield from ["", *notes]
    yield f"{len(results)} in all: " + ", ".join(f"{n} {name}" for name, n in sorted(counts.items()))


def _part(part: Value) -> str:
    """With the error of its last digits in brackets."""
    return f"{part.value:.1f}" + (f"({part.error:.1f})" if part.error >= 0.05 else "")


def _structure(structure: Structure) -> Lines:
    if weights := structure.channel_weights:
        yield ""
        yield _table(("channel", "weight"), [(name, with_error(*weight)) for name, weight in weights.items()])
    rows = []
    for pair, distribution in (structure.pair_distributions or {}).items():
        peak = max(distribution.density)
        bars = "".join(" ▁▂▃▄▅▆▇█"[round(8 * density / peak)] for density in distribution.density)
        rows.append((pair, f"0 {bars} {distribution.r_fm[-1] + distribution.r_fm[0]:.1f} fm"))
    if rows:
        yield ""
        yield _table(("pair", "distribution of its distance"), rows, left=2)
    if structure.scattering:
        yield ""
        yield from _scattering(structure.scattering)


def _thresholds(thresholds: Sequence[Threshold]) -> Lines:
    rows = [(" ".join(t.hadrons), t.wave, f"{t.mass_mev:.2f}") for t in thresholds]
    yield _table(("hadrons", "wave", "mass, MeV"), rows, left=2) if rows else "A meson or baryon has no threshold."


def _hadrons(hadrons: Sequence[HadronState]) -> Lines:
    rows = []
    for hadron in hadrons:
        measured = hadron.experiment_mev
        beside = (f"{measured:.1f}", f"{hadron.mass_mev - measured:+.1f}") if measured else ("", "")
        labels = (hadron.name, hadron.system, hadron.isospin, hadron.spin, str(hadron.orbital))
        rows.append((*labels, f"{hadron.mass_mev:.2f}", *beside))
    yield _table(("hadron", "quarks", "I", "S", "L", "mass, MeV", "experiment", "difference"), rows, left=2)


def _scattering(result: Scattering) -> Lines:
    rows, wave = [("channel", _channel(result.threshold))], WAVES.index(result.threshold.wave)
    numbers = [
        ("scattering length", result.scattering_length_fm, result.scattering_length_error_fm, 1 + 2 * wave),
        ("effective range", result.effective_range_fm, result.effective_range_error_fm, 1 - 2 * wave),
    ]
    for name, value, error, power in numbers:
        if value is not None and error is not None:
            rows.append((name, f"{with_error(value, error)} fm" + (f"^{power}" if wave else "")))
    if result.pole:
        rows.append((f"{result.pole.kind} pole", f"{with_error(result.pole.energy_mev, result.pole.error_mev)} MeV"))
    if result.compositeness:
        rows.append(("compositeness", with_error(*result.compositeness)))
    yield _title(result)
    yield _table(("", ""), [*rows, ("", result.reason), ("time", f"{result.seconds:.1f} s")], left=2)
    if result.phase_shifts:
        shifts = [
            (f"{s.momentum_mev:.1f}", f"{s.energy_mev:.2f}", with_error(s.degrees, s.error_degrees))
            for s in result.phase_shifts
        ]
        yield ""
        yield _table(("p, MeV", "E, MeV", "phase shift, degrees"), shifts, left=0)


def _resonances(result: Resonances) -> Lines:
    yield _title(result)
    yield result.reason
    if poles := result.everything:
        yield _table(POLE_HEADINGS, [pole.cells() for pole in poles], left=len(POLE_HEADINGS))
    if result.candidates:
        yield "A candidate drifts too much to count as a pole: try a larger --basis-size."
    rows = []
    for t in result.thresholds:
        numbers = (f"{value:.2f}" if value is not None else "" for value in (t.mass_mev, t.drift_mev, t.epsilon))
        rows.append((" ".join(t.hadrons), t.wave, t.charge_parity or "", *numbers))
    if rows:
        headings = ("threshold", "wave", "C" * any(row[2] for row in rows), "mass, MeV", "drift", "trapped ε")
        yield ""
        yield _table(headings, rows, left=3)
    yield f"time  {result.seconds:.1f} s"

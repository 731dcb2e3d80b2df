"""Results as text for people."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from math import isfinite
from typing import Any

from rich.console import Console
from rich.table import Table

from multiquark.models import Model
from multiquark.symmetry.sector import WAVES
lazy from multiquark.records.base import Label, Threshold, Value, with_error
lazy from multiquark.records.poles import POLE_HEADINGS, ResonancesRecord
lazy from multiquark.records.scattering import ScatteringRecord
lazy from multiquark.records.state import FailureRecord, HadronName, Outcome, StateRecord, Structure, deviations

type Lines = Iterator[str | Table]


def show(result: Any, console: Console | None = None) -> None:
    console = console or Console()
    for line in _lines(result):
        console.print(line, markup=False, highlight=False, emoji=False)


def as_text(result: Any) -> str:
    show(result, Console(file=(file := io.StringIO()), width=110, force_jupyter=False))
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())


def _lines(result: Any) -> Lines:
    if searches := getattr(result, "resonances", None):
        return chain(_pole_scan(searches), _run(result) if result else ())
    match result:
        case [Model(), *_]:
            return iter([_table(("model", ""), [(model.name, model.description) for model in result], left=2)])
        case StateRecord():
            return _state(result)
        case ScatteringRecord():
            return _scattering(result)
        case ResonancesRecord():
            return _resonances(result)
        case FailureRecord():
            return iter([_title(result), f"failed. {result.reason}"])
        case [HadronName(), *_]:
            return _hadrons(result)
        case [Label(), *_]:
            return _run(result)
    return _thresholds(result)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> Table:
    """Without the column of C, where nothing has one."""
    table = Table(box=None, pad_edge=False, show_header=any(header))
    places = [place for place, title in enumerate(header) if title != "C" or any(row[place] for row in rows)]
    for place in places:
        table.add_column(header[place], justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(row[place] for place in places))
    return table


def _title(result: Label) -> str:
    numbers = f"I = {result.isospin}, S = {result.spin}, L = {result.orbital}, parity {result.parity}"
    numbers += f", C = {result.charge_parity}" * bool(result.charge_parity)
    method = result.method + (", the paper's recipe" if getattr(result, "recipe", None) == "paper" else "")
    return f"{result.system}  {numbers}  ({result.model}, {method}, seed {result.seed})"


def _channel(threshold: Threshold) -> str:
    return f"{threshold.mass_mev:.2f} MeV  {threshold.name}, {threshold.wave} wave"


def _state(state: StateRecord) -> Lines:
    rows = [("mass", f"{with_error(state.mass_mev, state.error_mev)} MeV")]
    if not state.converged:
        gain = f"; the mass may fall by {state.remaining_gain_mev:.2g} MeV" * isfinite(state.remaining_gain_mev)
        rows.append(("not converged", state.status + gain))
    if state.threshold and state.binding_mev is not None:
        rows += [
            ("threshold", _channel(state.threshold)),
            ("binding", f"{with_error(state.binding_mev, state.error_mev)} MeV"),
        ]
    rows.append(("verdict", f"{state.verdict}. {state.reason}"))
    for number, level in enumerate(state.levels[1:], start=2):
        found = f"{with_error(level.mass_mev, level.error_mev or 0)} MeV, " if level.mass_mev else ""
        rows.append((f"level {number}", found + level.kind))
    if state.radii_fm:
        rows.append(("radii, fm", radii(state)))
    if state.colour_fractions:
        rows.append(("colour", ", ".join(f"{name} {abs(share):.1%}" for name, share in state.colour_fractions.items())))
    if parts := state.energy_parts_mev:
        rows.append(("energy, MeV", ", ".join(f"{name} {_part(part)}" for name, part in parts.items())))
    rows += [*predictions(state), *_method_rows(state), *(("note", note) for note in state.notes)]
    yield _title(state)
    yield _table(("", ""), [*rows, ("time", f"{state.seconds:.1f} s")], left=2)
    if state.structure:
        yield from _structure(state.structure)


def radii(state: StateRecord) -> str:
    errors = state.radii_error_fm
    return ", ".join(
        f"{pair} {with_error(radius, errors[pair]) if errors else f'{radius:.2f}'}"
        for pair, radius in (state.radii_fm or {}).items()
    )


def predictions(state: StateRecord) -> list[tuple[str, str]]:
    """Each list of decays, beside the mass that it belongs to."""
    rows = [("decays", "; ".join(map(str, state.decays)) + " (with the model's masses)")] if state.decays else []
    if state.predicted_mass_mev:
        rows.append(("predicted mass", f"{state.predicted_mass_mev:.1f} MeV (the measured threshold less the binding)"))
    if state.predicted_decays:
        rows.append(("its decays", "; ".join(map(str, state.predicted_decays)) + " (with measured masses)"))
    return rows


def _method_rows(state: StateRecord) -> list[tuple[str, str]]:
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


def _run(results: Sequence[Outcome]) -> Lines:
    rows, reasons, notes = [], [], Counter[str]()
    for result in results:
        numbers = ("", "", "")
        if isinstance(result, StateRecord):
            notes.update(result.notes)
            binding = with_error(result.binding_mev or 0, result.error_mev) if result.verdict == "bound" else ""
            channel = result.threshold.name if result.threshold else ""
            numbers = (channel, f"{result.mass_mev:.2f}", binding)
        rows.append((result.system, result.isospin, result.spin, result.charge_parity or "", result.outcome, *numbers))
        if result.outcome in ("failed", "undecided") or getattr(result, "solvers_agree", None) is False:
            reasons.append(f"{result.label}: {result.reason}")
    yield _table(("system", "I", "S", "C", "verdict", "threshold", "mass, MeV", "binding, MeV"), rows, left=6)
    counts = Counter(result.outcome for result in results)
    yield from ["", *reasons, *(f"For {count} of them: {note}" for note, count in notes.items())]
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
    if not thresholds:
        yield "A meson or baryon has no threshold."
        return
    rows = [(t.name, t.wave, t.charge_parity or "", f"{t.mass_mev:.2f}") for t in thresholds]
    yield _table(("hadrons", "wave", "C", "mass, MeV"), rows, left=3)
    yield from ["", f"The list is complete up to {thresholds[0].complete_to_mev:.0f} MeV."]
    yield from dict.fromkeys(*t.notes or () for t in thresholds)


def _hadrons(hadrons: Sequence[Any]) -> Lines:
    rows = []
    for hadron in hadrons:
        measured = hadron.experiment_mev
        beside = (f"{measured:.1f}", f"{hadron.difference_mev:+.1f}") if measured else ("", "")
        labels = (
            hadron.name,
            hadron.system,
            hadron.isospin,
            hadron.spin,
            str(hadron.orbital),
            hadron.charge_parity or "",
        )
        rows.append((*labels, f"{hadron.mass_mev:.2f}", *beside))
    yield _table(("hadron", "quarks", "I", "S", "L", "C", "mass, MeV", "experiment", "difference"), rows, left=2)
    yield ""
    for kind, (rms, count) in deviations(hadrons).items():
        yield f"The measured {kind} ({count}) are off by {rms:.1f} MeV, as a root mean square."


def _scattering(result: ScatteringRecord) -> Lines:
    rows, wave = [("channel", _channel(result.threshold))], WAVES.index(result.threshold.wave)
    numbers = [
        ("scattering length", result.scattering_length_fm, result.scattering_length_error_fm, 1 + 2 * wave),
        (
            "its imaginary part",
            result.scattering_length_imaginary_fm or None,
            result.scattering_length_imaginary_error_fm,
            1 + 2 * wave,
        ),
        ("effective range", result.effective_range_fm, result.effective_range_error_fm, 1 - 2 * wave),
    ]
    for name, value, error, power in numbers:
        if value is not None and error is not None:
            rows.append((name, f"{with_error(value, error)} fm" + (f"^{power}" if wave else "")))
    if result.pole:
        width = f", {result.pole.width_mev:.3g} MeV wide" if result.pole.width_mev else ""
        rows.append(
            (f"{result.pole.kind} pole", f"{with_error(result.pole.energy_mev, result.pole.error_mev)} MeV{width}")
        )
    if result.compositeness:
        rows.append(("compositeness", with_error(*result.compositeness)))
    rows += [
        ("convention", result.convention),
        ("reduced mass", f"{result.reduced_mass_mev:.1f} MeV, of the quarks' own masses"),
    ]
    rows += [("", " ".join([result.reason, *_checks(result)])), *(("note", note) for note in result.notes)]
    yield _title(result)
    yield _table(("", ""), [*rows, ("time", f"{result.seconds:.1f} s")], left=2)
    if result.phase_shifts:
        yield ""
        yield _phase_table(result)


def _phase_table(result: ScatteringRecord) -> Table:
    """About a dozen of the energies, the last among them."""
    shifts, correlation, rows = result.phase_shifts or [], result.correlation, list[list[str]]()
    for place in range(len(shifts) - 1, -1, -max(1, len(shifts) // 12)):
        s, sections = shifts[place], shifts[place].cross_sections_mb
        row = [f"{s.momentum_mev:.1f}", f"{s.energy_mev:.2f}", with_error(s.degrees, s.error_degrees)]
        row += [] if sections is None else [f"{s.inelasticity:.3f}", f"{sum(sections.values()):.4g}"]
        row += [with_error(correlation.values[place], correlation.errors[place])] if correlation else []
        rows.insert(0, row)
    headings = ("p, MeV", "E, MeV", "phase shift, degrees", "inelasticity", "total σ, mb", "C(p)")
    return _table(headings[: len(rows[0])], rows, left=0)


def _checks(result: ScatteringRecord | ResonancesRecord) -> Iterator[str]:
    if result.unitarity_error is not None:
        unitarity, change = f"{result.unitarity_error:.0e}", f"{result.s_matrix_error:.1g}"
        yield f"S is unitary to {unitarity}, and changes by about {change} with the basis."


def _pole_table(results: Sequence[ResonancesRecord], headings: Sequence[str]) -> Table:
    """With these of the POLE_HEADINGS, and for several systems their names."""
    places, rows = list(map(POLE_HEADINGS.index, headings)), []
    for result in results:
        own = [[pole.cells()[place] for place in places] for pole in result.everything] or [
            ["none", *[""] * (len(places) - 1)]
        ]
        rows += [[result.label] * (len(results) > 1) + row for row in own]
    return _table(["system"] * (len(results) > 1) + [*headings], rows, left=len(headings) + 1)


def _pole_scan(results: Sequence[ResonancesRecord]) -> Lines:
    yield _pole_table(results, POLE_HEADINGS[:4])
    notes = Counter(*result.notes for result in results)
    yield from ["", *(f"For {count} of them: {note}" for note, count in notes.items())]
    yield f"{sum(len(result.poles) for result in results)} poles in {len(results)} systems"
    if widths := [part.width_mev for result in results for part in result.searched]:
        yield f"Each was searched to a width of {min(widths):.0f} MeV or more."


def _resonances(result: ResonancesRecord) -> Lines:
    yield _title(result)
    yield from [" ".join([result.reason, *_checks(result)]), *result.notes]
    if poles := result.everything:
        yield ""
        yield _pole_table([result], POLE_HEADINGS[:4])
    for pole in poles:
        details = [f"{name} {cell}" for name, cell in zip(POLE_HEADINGS[4:], pole.cells()[4:], strict=True) if cell]
        if details:
            yield (
                f"At {pole.mass_mev:.1f} MeV: " + "; ".join([f"sheet {pole.sheet}"] * bool(pole.sheet) + details) + "."
            )
    if result.candidates:
        yield "A candidate drifts too much to count as a pole: try a larger --basis-size."
    yield from result.comparison
    if result.thresholds:
        yield ""
        yield _searched_thresholds(result)
    yield f"time  {result.seconds:.1f} s"


def _searched_thresholds(result: ResonancesRecord) -> Table:
    """With the widths searched from each up to the next, or else its drift under rotation."""
    rows = []
    for t in result.thresholds:
        own = [part for part in result.searched if part.charge_parity == t.charge_parity]
        width = next((f"{s.width_mev:.0f}" for s in own if s.low_mev <= t.mass_mev + 2 <= s.high_mev), "")
        mass, drift, epsilon = (
            "" if value is None else f"{value:.2f}" for value in (t.mass_mev, t.drift_mev, t.epsilon)
        )
        rows.append((t.name, t.wave, t.charge_parity or "", mass, width if result.searched else drift, epsilon))
    found = "widths searched" if result.searched else "drift"
    return _table(("threshold", "wave", "C", "mass, MeV", found, "trapped ε"), rows, left=3)

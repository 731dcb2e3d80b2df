"""A `State`, part by part, from what a solver found."""

import time
from dataclasses import replace
from math import hypot, inf

import numpy as np

from multiquark.analysis.evidence import Evidence, Finding
from multiquark.analysis.structure import pair_kinds, radius
from multiquark.analysis.verdict import why_bound
from multiquark.hamiltonian import Split
from multiquark.problem import Problem
from multiquark.records.base import Value, composed
from multiquark.records.state import Binding, Collocation, Decay, Effort, Energy, HadronName, Level, Prediction, Shape
from multiquark.requests.commands import Settings
from multiquark.results import parts
from multiquark.results.state import HadronState, State
from multiquark.solution import Estimate, Solution, Status
from multiquark.spectroscopy.decays import Mass, open_decays
from multiquark.spectroscopy.measured import experimental_mass_mev, nearest_measured_mev
from multiquark.symmetry.channels import Channels
from multiquark.symmetry.hadron import Hadron, lowest_orbital
from multiquark.symmetry.sector import WAVES
from multiquark.units import HBAR_C, MEV


def summarise(problem: Problem, finding: Finding, settings: Settings, started: float) -> State:
    """`started` is a reading of `time.monotonic`."""
    finding = _qualified(problem, finding)
    energy = _energy(problem, finding) if finding.released else _threshold_energy(problem)
    binding = _binding(problem, finding, energy.mass_mev, settings.states)
    return composed(
        State,
        parts.label(problem.sector, problem.model, settings.method, settings.seed),
        energy,
        binding,
        _prediction(problem, energy, binding),
        _shape(problem, finding),
        _effort(problem, finding, settings, time.monotonic() - started),
        problem=problem,
        track=finding.levels[0],
    )


def hadron_state(hadron: Hadron, problem: Problem) -> HadronState:
    """From the library of any problem in its model."""
    started, own = time.monotonic(), problem.in_sector(hadron.sector)
    finding = Finding("confined", "A meson or baryon cannot fall apart.", Evidence((own.library.solution(hadron),)))
    settings = Settings(method="gaussian" if own.is_pairwise else "vmc", precision=own.hadron_precision / MEV)
    state, measured = summarise(own, finding, settings, started), experimental_mass_mev(hadron)
    name = HadronName(name=hadron.name, experiment_mev=measured, difference_mev=measured and state.mass_mev - measured)
    return composed(HadronState, state, name, notes=parts.far_note(hadron, state.mass_mev))


def _qualified(problem: Problem, finding: Finding) -> Finding:
    """Undecided, where the three-body constant takes away a verdict's grounds."""
    if not problem.thresholds or (lowest := problem.by_mass(problem.thresholds)[0]) is problem.thresholds[0]:
        return finding
    reason = (
        f"The three-body constant puts {lowest.name} under {problem.thresholds[0].name}, "
        "and it does not say how a multiquark shifts between them."
    )
    return replace(finding, verdict="undecided", reason=reason)


def _energy(problem: Problem, finding: Finding) -> Energy:
    ground = finding.levels[0]
    if finding.verdict == "unbound":  # Its exact energy is its threshold.
        ground = replace(ground, remaining=abs(ground.energy.value - problem.thresholds[0].energy))
    constants = {"rest": problem.rest_mass} | ({"three_body": problem.shift} if problem.shift else {})
    terms = {name: Estimate(value, 0.0) for name, value in constants.items()} | ground.parts
    terms |= {term.name: Estimate(0.0, 0.0) for term in problem.model.pair_terms if term.name not in terms}
    return Energy(
        mass_mev=problem.mass_mev(ground.energy.value),
        error_mev=ground.quoted_error / MEV,
        remaining_gain_mev=ground.remaining / MEV,
        converged=finding.converged,
        status=str(finding.status),
        failed=not ground.status.trustworthy,
        energy_parts_mev={name: parts.value(term, MEV) for name, term in terms.items()},
    )


def _threshold_energy(problem: Problem) -> Energy:
    """With nothing under the threshold, the best trial state is its hadrons, at rest and far apart."""
    lowest = problem.thresholds[0]
    return Energy(
        mass_mev=problem.threshold_mev(lowest),
        error_mev=lowest.error / MEV,
        remaining_gain_mev=lowest.error / MEV,
        converged=True,
        status="the trap gave the verdict, and the mass is that of the separate hadrons",
        failed=False,
        energy_parts_mev=None,
    )


def _binding(problem: Problem, finding: Finding, mass_mev: float, states: int) -> Binding:
    sector, splits = problem.sector, problem.by_mass(problem.thresholds)
    listed = splits[:1] + [split for split in splits[1:] if not split.is_excited]
    thresholds = [parts.threshold(problem, split) for split in listed]
    levels = [_level(problem, solution, place > 0) for place, solution in enumerate(finding.levels)]
    if finding.verdict in ("undecided", "unbound"):
        levels = [Level("continuum", None, None)] * states
        levels[0] = Level("undecided" if finding.verdict == "undecided" else "continuum", None, None)
    has_lower = sector.is_hadron and sector.orbital < lowest_orbital(sector)
    return Binding(
        verdict=finding.verdict,
        reason=finding.reason
        + " The Pauli principle makes this an excited state: the lowest one has L = 1." * has_lower,
        threshold=thresholds[0] if thresholds else None,
        binding_mev=thresholds[0].mass_mev - mass_mev if thresholds else None,
        thresholds=thresholds,
        levels_mev=[mass_mev] + [level.mass_mev for level in levels[1:] if level.mass_mev is not None],
        levels=levels,
        trapped_levels=[parts.trapped_level(problem, level) for level in finding.trapped],
    )


def _level(problem: Problem, solution: Solution, is_excited: bool) -> Level:
    """An excited level that was cut short could be anywhere above its true place, so it gets no mass."""
    energy, status = solution.energy, solution.status
    if is_excited and (status is Status.OUT_OF_TIME or not status.trustworthy):
        return Level("undecided", None, None)
    if problem.thresholds and not why_bound(solution, problem.thresholds[0]):
        return Level("continuum", None, None)
    error = solution.quoted_error if status is Status.CONVERGED else hypot(energy.error, solution.remaining)
    return Level("bound" if problem.thresholds else "confined", problem.mass_mev(energy.value), error / MEV)


def _thresholds_relied_on(problem: Problem) -> list[Split]:
    """The lowest, and the one that would be lowest with measured masses, if the model has those in another order."""

    def measured_mev(split: Split) -> float:
        return sum(nearest_measured_mev(hadron) or problem.library.mass(hadron) / MEV for hadron in split.hadrons)

    return problem.thresholds[:1] + sorted(problem.thresholds, key=measured_mev)[:1]


def _prediction(problem: Problem, energy: Energy, binding: Binding) -> Prediction:
    notes = parts.notes(problem, _thresholds_relied_on(problem))
    if problem.sector.is_hadron:
        notes += parts.far_note(Hadron(problem.sector), energy.mass_mev)
    if binding.verdict != "bound" or binding.binding_mev is None:
        return Prediction(decays=None, predicted_mass_mev=None, notes=notes)
    library, measured = problem.library, list(map(experimental_mass_mev, problem.thresholds[0].hadrons))
    predicted = sum(filter(None, measured)) - binding.binding_mev if all(measured) else None

    def measured_mass(hadron: Hadron) -> float:
        return (nearest_measured_mev(hadron) or 0) * MEV or library.mass(hadron)

    return Prediction(
        decays=_decays(problem, energy.mass_mev, library.mass),
        predicted_mass_mev=predicted,
        predicted_decays=_decays(problem, predicted, measured_mass) if predicted else None,
        notes=notes,
    )


def _decays(problem: Problem, mass_mev: float, mass: Mass) -> list[Decay]:
    found = open_decays(problem.sector, problem.thresholds[0].hadrons, mass_mev * MEV, mass, problem.library)
    return [
        Decay(kind, list(products), None if wave is None else WAVES[wave], release and release / MEV)
        for kind, products, wave, release in found
    ]


def _shape(problem: Problem, finding: Finding) -> Shape:
    ground = finding.levels[0]
    if finding.verdict not in ("bound", "confined") or not ground.status.trustworthy:
        return Shape(radii_fm=None, colour_fractions=None)
    binding = problem.thresholds[0].energy - ground.energy.value if problem.thresholds else inf
    kinds = pair_kinds(problem.sector, problem.unsplit.pairs)
    radii = {kind: radius(ground, places, binding) for kind, places in kinds.items()}
    density = ground.channel_density
    projectors = {} if density is None else Channels(problem.sector).colour_projectors()
    return Shape(
        radii_fm={kind: float(each.value * HBAR_C) for kind, each in radii.items()},
        radii_error_fm={kind: float(each.error * HBAR_C) for kind, each in radii.items()},
        colour_fractions={name: float(np.sum(matrix * density)) for name, matrix in projectors.items()} or None,
    )


def _effort(problem: Problem, finding: Finding, settings: Settings, seconds: float) -> Effort:
    method, collocation = settings.solving, None
    if found := [level.collocated for level in finding.levels if level.collocated]:
        true = [Value(problem.mass_mev(level.energy.value), level.energy.error / MEV) for level in finding.levels]
        collocation = Collocation(
            method.box_fm, [problem.mass_mev(f.value) for f in found], [f.error / MEV for f in found], true
        )
    return Effort(
        precision_mev=settings.precision,
        recipe=method.recipe,
        start=method.start if method.recipe else None,
        start_fidelity=finding.levels[0].fidelity,
        collocation=collocation,
        seconds=seconds,
    )

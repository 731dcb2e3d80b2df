"""A system's poles, in users' units."""

import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from multiquark.channels import Channels
from multiquark.errors import InputError
from multiquark.physics.hadrons import Hadron
from multiquark.physics.resonances import Pole, closed_levels, find_poles
from multiquark.physics.thresholds import Threshold
from multiquark.physics.trap import trapped_energy
from multiquark.solution import Channel, ScaledSpectra
from multiquark.store import Entry, Store
from multiquark.units import MEV
from multiquark.workflows import archive, convert, results
from multiquark.workflows.methods import make_solver
from multiquark.workflows.options import MAX_STATES, Search
from multiquark.workflows.problem import Problem
lazy from multiquark.solvers.gaussian.scaling import ComplexScaling

BORDER, LEAST_WEIGHT = 20 * MEV, 0.005
"""The default window reaches this far past the thresholds; a smaller weight is not listed."""
CONFINED_LEVELS = 3
"""Of a meson or baryon, with no window."""


def find_resonances(problem: Problem, search: Search, store: Store | None) -> results.Resonances:
    if not store:
        return _solve(problem, search)
    slot = f"{search} of {problem.system} in {problem.model.name}"
    key = "poles_" + archive.key(problem.system, [slot, problem.model.digest, asdict(search)])
    store.ask({slot: key})
    if entry := store.read(key):
        return archive.unpack_resonances(entry)
    result = _solve(problem, search)
    record = archive.record(key, slot, problem.model, asdict(search), result.to_dict(), finished=True)
    archive.keep(store, Entry(record | {"kind": archive.RESONANCES}, b""), result)
    return result


def _solve(problem: Problem, search: Search) -> results.Resonances:
    started = time.monotonic()
    window = _window(problem, search)
    sectors = [_Sector(problem, search, window, parity) for parity in search.charge_parities(problem.system)]
    poles = sorted((*sector.poles() for sector in sectors), key=lambda pole: pole.mass_mev)
    low, high = search.window_mev or (-np.inf, problem.mass_mev(window[1]))
    poles = [pole for pole in poles if low <= pole.mass_mev <= high]
    low = low if search.window_mev else min([problem.mass_mev(window[0])] + [p.mass_mev - BORDER / MEV for p in poles])
    found = [pole for pole in poles if pole.kind != "candidate"]
    return results.Resonances(
        **convert.names(problem.system, problem.model, "gaussian", search.seed),
        charge_parity=search.charge_parity,
        closed=search.closed,
        window_mev=[low, high],
        poles=found,
        candidates=[pole for pole in poles if pole.kind == "candidate"],
        reason=_reason(problem, search, len(found), low, high),
        thresholds=sorted((*sector.continua() for sector in sectors), key=lambda t: t.mass_mev),
        spectra=[*sector.spectra() for sector in sectors],
        seconds=time.monotonic() - started,
    )


def _window(problem: Problem, search: Search) -> tuple[float, float]:
    """Without the rest masses. A bound state is found wherever it lies, so this need not reach far under."""
    if problem.system.is_hadron:
        return -problem.rest_mass, np.inf
    lowest = problem.thresholds[0].energy
    if search.window_mev:
        low, high = (edge * MEV - problem.rest_mass for edge in search.window_mev)
        return max(low, lowest - BORDER), max(high, lowest + BORDER)
    grounds = [t.energy for t in problem.thresholds if not t.wave and not any(h.system.orbital for h in t.hadrons)]
    return lowest - BORDER, max([lowest, *grounds]) + BORDER


def _reason(problem: Problem, search: Search, count: int, low: float, high: float) -> str:
    if problem.system.is_hadron:
        return "A meson or baryon cannot fall apart, so its levels have no width."
    noun = "closed-channel level" if search.closed else "stable pole"
    text = f"{count or 'No'} {noun}{'s' * (count > 1)} from {low:.0f} to {high:.0f} MeV."
    return text if search.closed else f"{text} Complex scaling cannot see virtual states or broad poles."


class _Sector:
    """One charge parity, or the whole of a system that has none."""

    def __init__(self, problem: Problem, search: Search, window: tuple[float, float], parity: str | None) -> None:
        self.problem, self.search, self.parity = problem, search, parity
        self.survey = None if problem.system.is_hadron else self._survey(window)
        self.thresholds = list(map(self._threshold, self.survey.channels)) if self.survey else []

    def _survey(self, window: tuple[float, float]) -> ScaledSpectra:
        problem, hamiltonian = self.problem, self.problem.hamiltonian
        if self.parity:
            order, matrix = Channels(problem.system).conjugation()
            hamiltonian = hamiltonian.with_symmetry(order, matrix if self.parity == "+" else -matrix)
        solver = ComplexScaling(self.search.basis_size, self.search.closed)
        task = f"{problem.system}" + (f", C = {self.parity}" if self.parity else "")
        goal = problem.goal(0.0, task, seed=self.search.seed)
        return solver(hamiltonian, window, goal)

    def _threshold(self, channel: Channel) -> Threshold:
        plain = self.problem.thresholds[self.problem.hamiltonian.splits.index(channel.split)]
        states = zip(plain.hadrons, channel.orbitals, channel.levels, strict=True)
        hadrons = tuple(Hadron(replace(hadron.system, orbital=orbital), level) for hadron, orbital, level in states)
        return Threshold.of(hadrons, plain.clusters, channel.wave, self.problem.level)

    def poles(self) -> list[results.Resonance]:
        if not self.survey:
            return self._levels()
        pick = closed_levels if self.search.closed else find_poles
        energies = [threshold.energy - 3 * threshold.error for threshold in self.thresholds]  # As for a verdict.
        return list(map(self._pole, pick(self.survey, energies))) if energies else []

    def _levels(self) -> list[results.Resonance]:
        """Of a meson or baryon: up to the first over the window."""
        problem, window = self.problem, self.search.window_mev
        for count in range(1, MAX_STATES + 1) if window else [CONFINED_LEVELS]:
            levels = make_solver("gaussian")(
                problem.hamiltonian, problem.goal(0.1 * MEV, seed=self.search.seed, levels=count)
            )
            if not window or problem.mass_mev(levels[-1].energy.value) > window[1]:
                break
        else:
            raise InputError(f"The window reaches past the first {MAX_STATES} levels of {problem.system}: lower it.")
        nothing: dict[str, Any] = {"threshold": None, "from_threshold_mev": None, "weights": {}, "track_mev": []}
        masses = [(problem.mass_mev(level.energy.value), level.remaining / MEV) for level in levels]
        return [results.Resonance("confined", *mass, 0.0, 0.0, False, self.parity, **nothing) for mass in masses]

    def _pole(self, pole: Pole) -> results.Resonance:
        nearest = min(self.thresholds, key=lambda threshold: abs(threshold.energy - pole.energy))
        names = [t.name + f" ({t.wave_letter} wave)" * bool(t.wave) for t in self.thresholds]
        weights = sorted(zip(names, pole.weights.tolist(), strict=True), key=lambda item: -item[1])
        width = pole.width if pole.is_resolved else pole.width + pole.width_error
        return results.Resonance(
            pole.kind,
            self.problem.mass_mev(pole.energy),
            (pole.error + nearest.error) / MEV,
            None if pole.kind == "closed" else width / MEV,
            None if pole.kind == "closed" else pole.width_error / MEV,
            not pole.is_resolved,
            self.parity,
            convert.threshold(self.problem, nearest),
            (pole.energy - nearest.energy) / MEV,
            {name: weight for name, weight in weights if abs(weight) >= LEAST_WEIGHT},
            [[self.problem.mass_mev(point.real), point.imag / MEV] for point in map(complex, pole.track)],
        )

    def continua(self) -> list[results.Continuum]:
        found = []
        for place, threshold in enumerate(self.thresholds):
            assert self.survey
            level, trap = self.survey.trapped.get(place), self.survey.trap
            # A level far under this threshold, past another, says nothing about the force in this channel.
            floor = max((t.energy for t in self.thresholds if t.energy < threshold.energy - trap), default=-np.inf)
            epsilon = None if level is None or level < floor else (level - trapped_energy(threshold, trap)) / trap
            starts = [rotation.thresholds[place] for basis in self.survey.rotations for rotation in basis]
            drift = max((float(abs(start - threshold.energy)) / MEV for start in starts), default=None)
            fields: dict[str, Any] = vars(convert.threshold(self.problem, threshold)) | {"charge_parity": self.parity}
            found.append(results.Continuum(**fields, epsilon=epsilon, omega_mev=trap / MEV, drift_mev=drift))
        return found

    def spectra(self) -> list[results.RotatedSpectrum]:
        return [
            results.RotatedSpectrum(
                self.parity,
                rotation.size,
                rotation.angle,
                [[round(self.problem.mass_mev(e.real), 3), round(e.imag / MEV, 3)] for e in rotation.energies.tolist()],
            )
            for basis in (self.survey.rotations if self.survey else [])
            for rotation in basis
        ]

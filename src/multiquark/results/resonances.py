"""A system's poles, in users' units."""

import time
from dataclasses import dataclass, replace

import numpy as np
lazy from matplotlib.figure import Figure

from multiquark.analysis.poles import Pole, closed_levels, find_poles
from multiquark.analysis.trap import trapped_energy
from multiquark.errors import InputError
from multiquark.hamiltonian import Split
from multiquark.problem import Problem
from multiquark.records.base import composed
from multiquark.records.poles import Resonance, ResonancesRecord, RotatedSpectrum, RotatedThreshold
from multiquark.requests.commands import MAX_STATES, ResonancesRequest
from multiquark.results import parts
from multiquark.solution import ScaledSpectra
from multiquark.spectroscopy.thresholds import with_hadrons
from multiquark.symmetry.hadron import Hadron
from multiquark.units import MEV
lazy from multiquark.solvers.gaussian import GaussianSolver
lazy from multiquark.solvers.gaussian.scaling import ComplexScaling
lazy from multiquark.views.plane import plane

BORDER, LEAST_WEIGHT = 20 * MEV, 0.005
"""The default window reaches this far past the thresholds; a smaller weight is not listed."""
CONFINED_LEVELS = 3
"""Of a meson or baryon, with no window."""


@dataclass(frozen=True, kw_only=True)
class Resonances(parts.Printable, ResonancesRecord):
    """The poles in a window, and the spectra in which they were found."""

    def plot(self) -> Figure:
        """The complex plane, with the rotated continua, their thresholds and the poles."""
        if not self.spectra:
            raise InputError("Nothing was rotated, so there is no complex plane to draw: read the levels in `poles`.")
        return plane(self)


def find_resonances(search: ResonancesRequest) -> Resonances:
    started, asked = time.monotonic(), search.sector
    problem = Problem(replace(asked, charge_parity=None), search.potential, search.progress)
    window = _window(problem, search)
    searches = [_OneChargeParity(problem, search, window, sign) for sign in [*asked.charge_parities] or [None]]
    poles = sorted((*each.poles() for each in searches), key=lambda pole: pole.mass_mev)
    low, high = search.window or (-np.inf, problem.mass_mev(window[1]))
    poles = [pole for pole in poles if low <= pole.mass_mev <= high]
    low = low if search.window else min([problem.mass_mev(window[0])] + [p.mass_mev - BORDER / MEV for p in poles])
    found = [pole for pole in poles if pole.kind != "candidate"]
    return composed(
        Resonances,
        parts.label(asked, problem.model, "gaussian", search.seed),
        closed=search.closed,
        window_mev=[low, high],
        poles=found,
        candidates=[pole for pole in poles if pole.kind == "candidate"],
        reason=_reason(problem, search, len(found), low, high),
        notes=parts.notes(problem, [*each.thresholds for each in searches]),
        thresholds=sorted((*each.continua() for each in searches), key=lambda t: t.mass_mev),
        spectra=[*each.spectra() for each in searches],
        seconds=time.monotonic() - started,
    )


def _window(problem: Problem, search: ResonancesRequest) -> tuple[float, float]:
    """Without the rest masses. A bound state is found wherever it lies, so this need not reach far under."""
    if problem.sector.is_hadron:
        return -problem.rest_mass, np.inf
    lowest = problem.thresholds[0].energy
    if search.window:
        low, high = (edge * MEV - problem.rest_mass for edge in search.window)
        return max(low, lowest - BORDER), max(high, lowest + BORDER)
    grounds = [t.energy for t in problem.thresholds if not t.wave and not any(h.sector.orbital for h in t.hadrons)]
    return lowest - BORDER, max([lowest, *grounds]) + BORDER


def _reason(problem: Problem, search: ResonancesRequest, count: int, low: float, high: float) -> str:
    if problem.sector.is_hadron:
        return "A meson or baryon cannot fall apart, so its levels have no width."
    noun = "closed-channel level" if search.closed else "stable pole"
    text = f"{count or 'No'} {noun}{'s' * (count > 1)} from {low:.0f} to {high:.0f} MeV."
    return text if search.closed else f"{text} Complex scaling cannot see virtual states or broad poles."


class _OneChargeParity:
    """One charge parity, or the whole of a system that has none."""

    def __init__(
        self, problem: Problem, search: ResonancesRequest, window: tuple[float, float], parity: str | None
    ) -> None:
        self.problem, self.search, self.parity = problem, search, parity
        self.survey = None if problem.sector.is_hadron else self._survey(window)
        self.thresholds = list(map(self._threshold, self.survey.channels)) if self.survey else []

    def _survey(self, window: tuple[float, float]) -> ScaledSpectra:
        """The channels come from both charge parities' thresholds, and the symmetry removes the other one's."""
        problem = self.problem.in_sector(self.problem.sector.with_charge_parity(self.parity))
        hamiltonian = replace(problem.unsplit, splits=tuple(self.problem.thresholds))
        solver = ComplexScaling(self.search.basis_size, self.search.closed)
        return solver(hamiltonian, window, problem.goal(0.0, seed=self.search.seed))

    def _threshold(self, channel: Split) -> Split:
        """With the library's precise hadrons, in place of the solver's rough ones."""
        states = zip(channel.hadrons, channel.orbitals, channel.levels, strict=True)
        hadrons = [Hadron(replace(hadron.sector, orbital=orbital), level) for hadron, orbital, level in states]
        return with_hadrons(channel, hadrons, self.problem.library)

    def poles(self) -> list[Resonance]:
        if not self.survey:
            return self._levels()
        pick = closed_levels if self.search.closed else find_poles
        energies = [threshold.energy - 3 * threshold.error for threshold in self.thresholds]  # As for a verdict.
        return list(map(self._pole, pick(self.survey, energies))) if energies else []

    def _levels(self) -> list[Resonance]:
        """Of a meson or baryon: up to the first over the window."""
        problem, window = self.problem, self.search.window
        for count in range(1, MAX_STATES + 1) if window else [CONFINED_LEVELS]:
            levels = GaussianSolver()(problem.hamiltonian, problem.goal(0.1 * MEV, seed=self.search.seed, levels=count))
            if not window or problem.mass_mev(levels[-1].energy.value) > window[1]:
                break
        else:
            raise InputError(f"The window reaches past the first {MAX_STATES} levels of {problem.sector}: lower it.")
        masses = [(problem.mass_mev(level.energy.value), level.remaining / MEV) for level in levels]
        return [Resonance("confined", *mass, 0.0, 0.0, False, self.parity, None, None, {}, []) for mass in masses]

    def _pole(self, pole: Pole) -> Resonance:
        nearest = min(self.thresholds, key=lambda threshold: abs(threshold.energy - pole.energy))
        names = [t.name + f" ({t.wave_letter} wave)" * bool(t.wave) for t in self.thresholds]
        weights = sorted(zip(names, pole.weights.tolist(), strict=True), key=lambda item: -item[1])
        width = pole.width if pole.is_resolved else pole.width + pole.width_error
        return Resonance(
            pole.kind,
            self.problem.mass_mev(pole.energy),
            (pole.error + nearest.error) / MEV,
            None if pole.kind == "closed" else width / MEV,
            None if pole.kind == "closed" else pole.width_error / MEV,
            not pole.is_resolved,
            self.parity,
            replace(parts.threshold(self.problem, nearest), charge_parity=None),
            (pole.energy - nearest.energy) / MEV,
            {name: weight for name, weight in weights if abs(weight) >= LEAST_WEIGHT},
            [[self.problem.mass_mev(point.real), point.imag / MEV] for point in map(complex, pole.track)],
        )

    def continua(self) -> list[RotatedThreshold]:
        found = []
        for place, threshold in enumerate(self.thresholds):
            assert self.survey
            level, trap = self.survey.trapped.get(place), self.survey.trap
            # A level far under this threshold, past another, says nothing about the force in this channel.
            floor = max((t.energy for t in self.thresholds if t.energy < threshold.energy - trap), default=-np.inf)
            epsilon = None if level is None or level < floor else (level - trapped_energy(threshold, trap)) / trap
            starts = [rotation.thresholds[place] for basis in self.survey.rotations for rotation in basis]
            drift = max((float(abs(start - threshold.energy)) / MEV for start in starts), default=None)
            plain = replace(parts.threshold(self.problem, threshold), charge_parity=self.parity)
            found.append(composed(RotatedThreshold, plain, epsilon=epsilon, omega_mev=trap / MEV, drift_mev=drift))
        return found

    def spectra(self) -> list[RotatedSpectrum]:
        return [
            RotatedSpectrum(
                self.parity,
                rotation.size,
                rotation.angle,
                [[round(self.problem.mass_mev(e.real), 3), round(e.imag / MEV, 3)] for e in rotation.energies.tolist()],
            )
            for basis in (self.survey.rotations if self.survey else [])
            for rotation in basis
        ]

"""The poles of one charge parity by complex scaling, and the levels of a meson or baryon."""

from dataclasses import replace

from multiquark.analysis.poles import Pole, closed_levels, find_poles
from multiquark.analysis.trap import trapped_energy
from multiquark.errors import InputError
from multiquark.problem import Problem
from multiquark.records.base import composed
from multiquark.records.poles import Resonance, RotatedSpectrum, RotatedThreshold
from multiquark.requests.commands import MAX_STATES, ResonancesRequest
from multiquark.results import parts
from multiquark.results.channels import channel_names, named, own_epsilon, with_all_splits
from multiquark.solution import Goal
from multiquark.units import MEV
lazy from multiquark.solvers.gaussian import GaussianSolver
lazy from multiquark.solvers.gaussian.scaling import ComplexScaling

CONFINED_LEVELS = 3
"""Of a meson or baryon, with no window."""


def confined_levels(problem: Problem, search: ResonancesRequest, goal: Goal) -> list[Resonance]:
    """Up to the first over the window."""
    window, parity = search.window, problem.sector.charge_parities or None
    for count in range(1, MAX_STATES + 1) if window else [CONFINED_LEVELS]:
        own = problem.reporting(replace(goal, precision=0.1 * MEV, levels=count))
        levels = GaussianSolver()(problem.hamiltonian, own)
        problem.check_confined(levels[:1])
        if not window or problem.mass_mev(levels[-1].energy.value) > window[1]:
            break
    else:
        raise InputError(f"The window reaches past the first {MAX_STATES} levels of {problem.sector}: lower it.")
    levels = [level for level in levels if level.energy.value < problem.freeing_energy]
    masses = [(problem.mass_mev(level.energy.value), level.remaining / MEV) for level in levels]
    return [Resonance("confined", *mass, 0.0, 0.0, False, parity, None, None, {}, []) for mass in masses]


class ScaledPoles:
    def __init__(
        self, problem: Problem, search: ResonancesRequest, window: tuple[float, float], parity: str | None, goal: Goal
    ) -> None:
        self.problem, self.closed, self.parity = problem, search.closed, parity
        solver = ComplexScaling(search.basis_size, search.closed)
        self.survey = solver(with_all_splits(problem, parity), window, problem.reporting(goal))
        self.thresholds = [named(problem, channel) for channel in self.survey.channels]

    def poles(self) -> list[Resonance]:
        pick = closed_levels if self.closed else find_poles
        energies = [threshold.energy - 3 * threshold.error for threshold in self.thresholds]  # As for a verdict.
        return list(map(self._pole, pick(self.survey, energies))) if energies else []

    def _pole(self, pole: Pole) -> Resonance:
        nearest = min(self.thresholds, key=lambda threshold: abs(threshold.energy - pole.energy))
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
            parts.largest_first(channel_names(self.thresholds), pole.weights, parts.LEAST_WEIGHT),
            [[self.problem.mass_mev(point.real), point.imag / MEV] for point in map(complex, pole.track)],
        )

    def continua(self) -> list[RotatedThreshold]:
        found = []
        for place, threshold in enumerate(self.thresholds):
            level, trap = self.survey.trapped.get(place), self.survey.trap
            epsilon = None if level is None else (level - trapped_energy(threshold, trap)) / trap
            epsilon = own_epsilon(epsilon, trap, threshold, self.thresholds)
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
            for basis in self.survey.rotations
            for rotation in basis
        ]

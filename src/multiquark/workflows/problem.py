"""A system in a model: its hadrons (solved once, then read from the cache), thresholds and Hamiltonian."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import hypot
from typing import Any

import numpy as np

from multiquark import cache as disk
from multiquark.errors import SolverError
from multiquark.hamiltonian import Hamiltonian, quark_hamiltonian
from multiquark.models import Model
from multiquark.physics.hadrons import Hadron, Level, low_levels, lowest_orbital
from multiquark.physics.inquiry import Inquiry
from multiquark.physics.thresholds import Threshold, as_splits, find_thresholds
from multiquark.solution import Amplitudes, Arrays, Estimate, Goal, Progress, Solution, Status, WaveFunction
from multiquark.system import System
from multiquark.units import MEV
from multiquark.workflows.methods import make_solver
from multiquark.workflows.options import Listener, Update

HADRON_PRECISION, TETRAQUARK_PRECISION, NETWORK_PRECISION = 0.005 * MEV, 0.1 * MEV, 0.05 * MEV
CACHE_FORMAT = 3
"""Raise it whenever a change to the code would change a stored hadron."""


def canonical_hadron(hadron: Hadron) -> Hadron:
    """The same for a hadron and its antiparticle."""
    twins = (hadron.system, hadron.system.conjugate())
    return replace(hadron, system=min(twins, key=lambda system: [quark.rank for quark in system.quarks]))


@dataclass(frozen=True, eq=False)
class Problem:
    system: System
    model: Model
    listener: Listener | None = None
    known: Mapping[Hadron, Level] = frozendict()

    @property
    def is_pairwise(self) -> bool:
        return self.model.is_pairwise(self.system.quarks)

    @property
    def hadron_precision(self) -> float:
        return HADRON_PRECISION if self.is_pairwise else NETWORK_PRECISION

    @property
    def rest_mass(self) -> float:
        return sum(self.model.masses[quark.flavour] for quark in self.system.quarks)

    @cached_property
    def shift(self) -> float:
        """The three-body constant: a baryon's own, and for a multiquark that of its lowest threshold."""
        if self.system.is_hadron or not self.model.three_body:
            return self.model.three_body_shift(self.system.quarks)
        return self.threshold_shift(self.thresholds[0])

    def threshold_shift(self, threshold: Threshold) -> float:
        return sum(self.model.three_body_shift(hadron.system.quarks) for hadron in threshold.hadrons)

    def mass_mev(self, energy: float) -> float:
        return (self.rest_mass + energy + self.shift) / MEV

    def threshold_mev(self, threshold: Threshold) -> float:
        return (self.rest_mass + threshold.energy + self.threshold_shift(threshold)) / MEV

    def hadron_mass(self, hadron: Hadron) -> float:
        return replace(self, system=hadron.system).mass_mev(self.level(hadron).energy) * MEV

    @cached_property
    def thresholds(self) -> list[Threshold]:
        """Lowest first, before any three-body constant."""
        return find_thresholds(self.system, self.level)

    @cached_property
    def shifted_thresholds(self) -> list[Threshold]:
        """Lowest first, with it."""
        return sorted(self.thresholds, key=lambda t: round(t.energy + self.threshold_shift(t), 6))

    @cached_property
    def unsplit(self) -> Hamiltonian:
        """Without its splits, which would need the hadrons."""
        return quark_hamiltonian(self.system, self.model)

    @cached_property
    def hamiltonian(self) -> Hamiltonian:
        return replace(self.unsplit, splits=tuple(as_splits(self.system, self.thresholds)))

    def goal(self, precision: float, task: str = "", **settings: Any) -> Goal:
        def report(row: Progress) -> None:
            if self.listener:
                where = f"{task or self.system}" + (f" in a {row.trap / MEV:.2g} MeV trap" if row.trap else "")
                self.listener(
                    Update(where, row.stage, row.step, self.mass_mev(row.energy), row.error / MEV, row.remaining / MEV)
                )

        return Goal(precision, report=report, **settings)

    def level(self, hadron: Hadron) -> Level:
        hadron = canonical_hadron(hadron)
        if hadron not in self._levels:
            solution = replace(self, system=hadron.system, known=self._levels).stored_level(hadron.level)
            masses = tuple(self.model.masses[quark.flavour] for quark in hadron.system.quarks)
            size = float(Hamiltonian(masses, (), ()).pair_weights @ solution.square_distances)
            self._levels[hadron] = Level(solution.energy.value, hypot(solution.remaining, solution.energy.error), size)
        return self._levels[hadron]

    @cached_property
    def _levels(self) -> dict[Hadron, Level]:
        return dict(self.known)

    def stored_level(self, level: int) -> Solution:
        """One level. The cache holds no wave function: that is solved for again if called."""
        system = self.system
        count = max(
            level + 1, low_levels(system) if system.is_hadron and system.orbital == lowest_orbital(system) else 1
        )
        solve = cache(lambda: self._solve_levels(count))
        if self.model.has_users_code:
            return solve()[level]
        key = f"{system.name}-{2 * system.isospin}-{2 * system.spin}-{system.orbital}-{count}"
        name = f"hadrons-{CACHE_FORMAT}/{replace(self.model, three_body=0.0).digest}/{key}.json"
        with suppress(TypeError, LookupError, ValueError):  # Not stored, or damaged.
            return _restore(disk.read(name)[level], _Deferred(lambda: solve()[level].wave_function))
        disk.write(name, [_record(solution) for solution in solve()])
        return solve()[level]

    def _solve_levels(self, count: int) -> list[Solution]:
        """By the Gaussian solver, unless the model has terms that only the network can take."""
        solver, name = make_solver("gaussian" if self.is_pairwise else "vmc"), Hadron(self.system).name
        if not self.system.is_hadron:
            goal = self.goal(TETRAQUARK_PRECISION, name)
            return [Inquiry(solver, self.hamiltonian, self.thresholds, goal).screen().levels[0]]
        solutions = solver(self.hamiltonian, self.goal(self.hadron_precision, name, levels=count))
        if solutions[0].status is not Status.CONVERGED:
            raise SolverError(f"The hadron {self.system} did not converge in {self.model.name}, so check that model.")
        return solutions


@dataclass(frozen=True)
class _Deferred:
    """A wave function that is solved for when it is first used."""

    solve: Callable[[], WaveFunction]

    def __call__(self, x: np.ndarray) -> Amplitudes:
        return self.solve()(x)

    def arrays(self) -> Arrays:
        return self.solve().arrays()


def _record(solution: Solution) -> dict[str, Any]:
    return {
        "energy": solution.energy[:2],
        "remaining": solution.remaining,
        "status": solution.status.name,
        "parts": {name: part[:2] for name, part in solution.parts.items()},
        "square_distances": solution.square_distances.tolist(),
        "channel_density": solution.channel_density.tolist(),
    }


def _restore(record: dict[str, Any], wave_function: WaveFunction) -> Solution:
    return Solution(
        Estimate(*map(float, record["energy"])),
        float(record["remaining"]),
        Status[record["status"]],
        {name: Estimate(*part) for name, part in record["parts"].items()},
        np.array(record["square_distances"]),
        np.array(record["channel_density"]),
        wave_function,
    )

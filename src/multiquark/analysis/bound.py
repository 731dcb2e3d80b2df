"""An upper bound for any Hamiltonian, from a solver that can only take pair potentials."""

from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from multiquark.analysis.structure import Samples
from multiquark.errors import InputError
from multiquark.hamiltonian import Field, Hamiltonian, Term
from multiquark.models import Table
from multiquark.solution import Estimate, Goal, Solution, Solver, Start, Status

TABLE = (1e-3, 200.0, 1200)
"""The shortest and longest distance in the table of a function of a pair, and its points, which are 1% apart."""


@dataclass(frozen=True)
class FirstOrder:
    """Functions of a pair become tables. What that leaves out counts in first order, which keeps each level a bound."""

    solver: Solver

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """No level, if the solver cannot take the tables."""
        h = hamiltonian
        if not h.fields:
            return self.solver(h, goal, start)
        tables = [_tabulated(h, field) for field in h.fields if field.pair]
        try:
            levels = self.solver(replace(h, terms=(*h.terms, *tables), fields=()), goal, start)
        except InputError:
            return []
        return [_corrected(level, h, tables, goal) for level in levels]


def _tabulated(h: Hamiltonian, field: Field) -> Term:
    assert field.pair
    distances = np.geomspace(*TABLE)
    positions = np.zeros((len(distances), len(h.masses), 3))
    positions[:, field.pair[0], 0] = distances
    return Term(field.name, field.pair, field.matrix, Table(1.0, distances, field.values(positions)))


def _corrected(level: Solution, h: Hamiltonian, tables: list[Term], goal: Goal) -> Solution:
    """The second order is unknown, so the level has converged only if the first is within the precision."""
    samples = Samples.draw(h, level.wave_function, goal.seed)
    exact = sum(field.values(h.positions @ samples.x) * samples.local(field.matrix) for field in h.fields)
    shift = samples.mean(exact - samples.local_terms(tables))
    energy = Estimate(level.energy.value + shift.value, hypot(level.energy.error, shift.error))
    status = level.status if abs(shift.value) < goal.precision else Status.worst([level.status, Status.OUT_OF_STEPS])
    parts = level.parts | {"first_order": Estimate(*shift[:2])}
    return replace(level, energy=energy, remaining=level.remaining + abs(shift.value), status=status, parts=parts)

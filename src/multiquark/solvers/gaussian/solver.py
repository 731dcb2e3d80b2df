"""Grow and refine a basis until the levels stop falling."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Goal, Progress, Solution, Start, Status
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import grow, starting_basis, stretch, with_tail
from multiquark.solvers.gaussian.refine import refine
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.gaussian.state import GaussianState
from multiquark.solvers.packet import Packet, packets
from multiquark.threads import one_blas_thread

HOLDING_TRAP, HOLDING_SIZE = 0.01, 24
"""A basis grows to this size in this trap first. Without one, the clusters can drift apart before they find out
that they attract each other, and the energy settles on the threshold."""


@dataclass(frozen=True)
class GaussianSolver:
    iterations: int = 50
    """Of L-BFGS, after each growth."""
    max_size: int = 400

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """The lowest levels, each an upper bound on its exact one."""
        if hamiltonian.fields:
            raise InputError(f"The Gaussian solver cannot integrate the term {hamiltonian.fields[0].name}: use vmc.")
        with one_blas_thread():
            rng, shapes = np.random.default_rng(goal.seed), packets(hamiltonian)
            if start and isinstance(earlier := start.wave_function, GaussianState):
                same, size = earlier.hamiltonian.trap == hamiltonian.trap, start.history[-1].step
                # In another trap the error estimate needs three growths, which bring half a basis back to its size.
                basis = earlier.basis.take(np.arange(size if same else max(size // 2, goal.levels)))
                history = list(start.history) if same else []
            else:
                basis, history = self._first_basis(hamiltonian, shapes, goal.levels, rng), []
            return self._converge(hamiltonian, shapes, basis, history, goal, rng)

    def _first_basis(
        self, hamiltonian: Hamiltonian, shapes: list[Packet], levels: int, rng: np.random.Generator
    ) -> Basis:
        basis = starting_basis(shapes, hamiltonian, levels, rng)
        if hamiltonian.splits:
            held = hamiltonian.trapped(max(hamiltonian.trap, HOLDING_TRAP))
            integrals = Integrals(held)
            while basis.size < HOLDING_SIZE:
                basis = refine(integrals, basis, levels, self.iterations)
                basis = grow(integrals, basis, shapes[:1], held, levels, rng)
        return basis

    def _converge(
        self,
        hamiltonian: Hamiltonian,
        shapes: list[Packet],
        basis: Basis,
        history: list[Progress],
        goal: Goal,
        rng: np.random.Generator,
    ) -> list[Solution]:
        """Several levels share one estimate of the remaining gain, that of their sum."""
        integrals = Integrals(hamiltonian)
        totals = [row.energy for row in history] if goal.levels == 1 else []
        while True:
            if totals:
                basis = grow(integrals, basis, shapes, hamiltonian, goal.levels, rng)
            basis = refine(integrals, basis, goal.levels, self.iterations)
            if np.isfinite(goal.threshold) and len(totals) >= 2:
                basis = stretch(integrals, basis, hamiltonian, goal.levels)
            spectrum = diagonalise(integrals.within(basis), goal.levels)
            energies = spectrum.energies(goal.levels)
            totals.append(float(energies.sum()))
            above = float(energies[0]) - goal.threshold
            remaining = max(_remaining(totals), above)
            history.append(Progress("growing", hamiltonian.trap, basis.size, float(energies[0]), 0.0, remaining))
            goal.report(history[-1])
            if status := self._stop(basis, above, remaining, goal):
                break
        if hamiltonian.splits and not hamiltonian.trap:
            basis = with_tail(basis, hamiltonian)
            spectrum = diagonalise(integrals.within(basis), goal.levels)
            above = float(spectrum.energies(1)[0]) - goal.threshold
            if status is Status.OUT_OF_STEPS and goal.levels == 1 and 0 <= above < goal.precision:
                status = Status.AT_THRESHOLD  # The tail made up the rest.
        states = [GaussianState(hamiltonian, basis, column) for column in spectrum.coefficients(goal.levels).T]
        levels = zip(states, spectrum.energies(goal.levels), strict=True)
        return [state.solution(status, tuple(history), float(energy)) for state, energy in levels]

    def _stop(self, basis: Basis, above: float, remaining: float, goal: Goal) -> Status | None:
        if remaining < goal.precision:
            return Status.CONVERGED
        if goal.levels == 1 and 0 <= above < (np.inf if goal.give_up_early else goal.precision) and remaining < np.inf:
            return Status.AT_THRESHOLD
        if goal.is_late:
            return Status.OUT_OF_TIME
        return Status.OUT_OF_STEPS if basis.size >= self.max_size else None


def _remaining(totals: list[float]) -> float:
    """The gain of the last two growths, which is what is left if each gains 0.7 of the one before."""
    return abs(totals[-3] - totals[-1]) if len(totals) > 2 else float("inf")


def grown(
    integrals: Integrals,
    basis: Basis,
    shapes: list[Packet],
    hamiltonian: Hamiltonian,
    levels: int,
    size: int,
    rng: np.random.Generator,
) -> Iterator[Basis]:
    """Each basis on the way to exactly this size. Only the last is optimised in full."""
    while basis.size < size:
        yield (basis := refine(integrals, basis, levels, GaussianSolver.iterations // 3))
        basis = grow(integrals, basis, shapes, hamiltonian, levels, rng)
        basis = basis.take(np.arange(min(basis.size, size)))
    yield refine(integrals, basis, levels, GaussianSolver.iterations)

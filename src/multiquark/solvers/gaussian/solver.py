"""Grow and refine a basis until the levels stop falling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from jaxtyping import Float

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Estimate, Goal, Progress, Solution, Start, Status
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import ITERATIONS, grow, grown, packet_basis, starting_basis, stretch, with_tail
from multiquark.solvers.gaussian.radial import integrated_levels
from multiquark.solvers.gaussian.refine import is_sound, refine
from multiquark.solvers.gaussian.resolution import SHORTFALL, unresolved_energy
from multiquark.solvers.gaussian.scales import hidden_widths, ladders
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.solvers.gaussian.state import GaussianState
from multiquark.solvers.packet import Packet, compact_packets, packets
from multiquark.threads import one_blas_thread

HOLDING_TRAP, HOLDING_SIZE = 0.01, 24
"""A basis grows to this size in this trap first. Without one, the clusters can drift apart before they find out
that they attract each other, and the energy settles on the threshold."""
MESON_LEVELS, MESON_SIZE = 3, 30
"""Gaussians of one distance are nearly dependent beyond this size, and more levels than these have too many nodes."""
RIVAL_SIZE, SAME_STATE = 12, 0.7
"""A rival start is followed to this size, unless its overlap with a state that is already known exceeds this."""


@dataclass(frozen=True)
class GaussianSolver:
    iterations: int = ITERATIONS
    max_size: int = 400
    every_split: bool = False
    """Whether each split, and a compact shape, gets a start of its own. This serves as a check on another solver, so
    a force that is too sharp for the precision is not refused: the result is unconverged, and has that error."""

    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """The lowest levels, each an upper bound on its exact one, within its error."""
        if hamiltonian.fields:
            raise InputError(f"The Gaussian solver cannot integrate the term {hamiltonian.fields[0].name}: use vmc.")
        with one_blas_thread():
            rng, shapes = np.random.default_rng(goal.seed), packets(hamiltonian)
            if len(hamiltonian.masses) == 2 and hamiltonian.channels == 1 and not hamiltonian.splits:
                return self._meson(hamiltonian, shapes, goal, rng)
            error = unresolved_energy(hamiltonian, np.inf if self.every_split else goal.precision)
            history: list[Progress] = []
            if start and isinstance(earlier := start.wave_function, GaussianState):
                same, size = earlier.hamiltonian.trap == hamiltonian.trap, start.history[-1].step
                # In another trap the error estimate needs three growths, which bring half a basis back to its size.
                bases = [earlier.basis.take(np.arange(size if same else max(size // 2, goal.levels)))]
                history = list(start.history) if same else []
            else:
                bases = self._first_bases(hamiltonian, shapes, goal, rng)
            reachable = replace(goal, precision=max(goal.precision, error))
            results = [self._converge(hamiltonian, shapes, basis, list(history), reachable, rng) for basis in bases]
            levels = min(results, key=lambda levels: sum(level.energy.value for level in levels))
            return [_with_unresolved(level, error, goal.precision) for level in levels]

    def _meson(self, h: Hamiltonian, shapes: list[Packet], goal: Goal, rng: np.random.Generator) -> list[Solution]:
        """As Gaussians, from which other solvers can start, if direct integration confirms them; or else from that."""
        exact = integrated_levels(h, goal)
        if goal.levels <= MESON_LEVELS and not hidden_widths(h, shapes[0]) and not unresolved_energy(h):
            basis = starting_basis(shapes, h, goal.levels, rng)
            levels = replace(self, max_size=min(self.max_size, MESON_SIZE))._converge(h, shapes, basis, [], goal, rng)
            misses = [abs(a.energy.value - b.energy.value) for a, b in zip(levels, exact, strict=True)]
            if levels[0].status is Status.CONVERGED and max(misses) < goal.precision:
                return [replace(s, remaining=max(s.remaining, miss)) for s, miss in zip(levels, misses, strict=True)]
        goal.report(exact[0].history[-1])
        return exact

    def promising_splits(self, h: Hamiltonian, candidates: Sequence[Split], seed: int) -> list[Split]:
        """Those from which a small basis finds a state of its own, which may lie under that of the first split."""
        with one_blas_thread():
            rng, shapes, held = np.random.default_rng(seed), packets(h), h.trapped(max(h.trap, HOLDING_TRAP))
            integrals = Integrals(held)
            known = [refine(integrals, self._held_basis(integrals, shapes, 1, rng), 1, self.iterations)]
            own = [packet for packet in shapes if packet.split in candidates]
            return [packet.split for packet in own if self._rival(integrals, held, packet, known, rng)]

    def _held_basis(self, integrals: Integrals, shapes: list[Packet], levels: int, rng: np.random.Generator) -> Basis:
        """From the first split, in the holding trap."""
        h = integrals.hamiltonian
        basis = reduce(Basis.join, ladders(h, shapes[0], rng), starting_basis(shapes, h, levels, rng))
        basis = basis.take(is_sound(basis))
        while h.splits and basis.size < HOLDING_SIZE:
            basis = refine(integrals, basis, levels, self.iterations)
            basis = grow(integrals, basis, shapes[:1], h, levels, rng)
        return basis

    def _first_bases(self, h: Hamiltonian, shapes: list[Packet], goal: Goal, rng: np.random.Generator) -> list[Basis]:
        """That of the first split, then those of any rivals that have found another state which may lie lower."""
        held = h.trapped(max(h.trap, HOLDING_TRAP)) if h.splits else h
        integrals = Integrals(held)
        basis = self._held_basis(integrals, shapes, goal.levels, rng)
        bases = [basis]
        if self.every_split and h.splits:
            for packet in [*shapes[1:], *compact_packets(h)[:1]]:
                if not goal.is_late and (rival := self._rival(integrals, held, packet, bases, rng)):
                    bases.append(reduce(Basis.join, [rival, *[basis] * (goal.levels > 1)]))
        return bases

    def _rival(
        self, integrals: Integrals, h: Hamiltonian, packet: Packet, known: list[Basis], rng: np.random.Generator
    ) -> Basis | None:
        """A basis grown from this packet alone, unless it turns into a known state or stays above them all.

        A state that hardly couples to the lower splits is a local minimum, so it is not lost to them.
        """
        first = reduce(Basis.join, ladders(h, packet, rng), packet_basis([packet]).normalised(h.orbital))
        lowest = min(diagonalise(integrals.within(basis), 1).energies(1)[0] for basis in known)
        energies = []
        for basis in grown(integrals, first.take(is_sound(first)), [packet], h, 1, RIVAL_SIZE, rng):
            energies.append(diagonalise(integrals.within(basis), 1).energies(1))
            if max(_overlap(integrals, basis, other) for other in known) > SAME_STATE:
                return None
            # A basis this small gains more slowly than `_remaining` allows for, so that is doubled.
            if len(energies) > 2 and energies[-1] - 2 * _remaining(energies) > lowest:
                return None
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
        """The history has the lowest level's energy, and one remaining gain that covers every level."""
        integrals = Integrals(hamiltonian)
        energies = [np.array([row.energy]) for row in history] if goal.levels == 1 else []
        while True:
            if energies:
                basis = grow(integrals, basis, shapes, hamiltonian, goal.levels, rng)
            basis = refine(integrals, basis, goal.levels, self.iterations)
            if np.isfinite(goal.threshold) and len(energies) >= 2:
                basis = stretch(integrals, basis, hamiltonian, goal.levels)
            spectrum = diagonalise(integrals.within(basis), goal.levels)
            energies.append(spectrum.energies(goal.levels))
            lowest = float(energies[-1][0])
            remaining = max(_remaining(energies), lowest - goal.threshold)
            history.append(Progress("growing", hamiltonian.trap, basis.size, lowest, 0.0, remaining))
            goal.report(history[-1])
            if status := self._stop(basis, lowest, remaining, goal):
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

    def _stop(self, basis: Basis, lowest: float, remaining: float, goal: Goal) -> Status | None:
        above = lowest - goal.threshold
        if remaining < max(goal.precision, (goal.proof_under - lowest) / 2):
            return Status.CONVERGED
        # A thorough search goes on while the energy falls fast enough to end well under the threshold.
        gives_up = goal.give_up_early and not (self.every_split and remaining > above + 10 * goal.precision)
        if goal.levels == 1 and 0 <= above < (np.inf if gives_up else goal.precision) and remaining < np.inf:
            return Status.AT_THRESHOLD
        if goal.is_late:
            return Status.OUT_OF_TIME
        return Status.OUT_OF_STEPS if basis.size >= self.max_size else None


def _remaining(energies: list[Float[np.ndarray, " levels"]]) -> float:
    """The gain of the last two growths, which is what is left if each gains 0.7 of the one before.

    Of several levels, the two that gained most count, since neighbours mix and can pass a gain to each other.
    """
    return float(np.sort(np.abs(energies[-3] - energies[-1]))[-2:].sum()) if len(energies) > 2 else float("inf")


def _with_unresolved(level: Solution, error: float, precision: float) -> Solution:
    status = Status.worst([level.status, Status.OUT_OF_STEPS]) if SHORTFALL * error > precision else level.status
    remaining = max(level.remaining, SHORTFALL * error)
    return replace(level, energy=Estimate(level.energy.value, error), remaining=remaining, status=status)


def _overlap(integrals: Integrals, a: Basis, b: Basis) -> float:
    """|⟨a|b⟩|², for the lowest level of each basis."""
    matrices = integrals.within(a.join(b))
    left, right = (diagonalise(matrices[:, p, p], 1).coefficients(1) for p in (slice(a.size), slice(a.size, None)))
    return float((left.T @ matrices[1, : a.size, a.size :] @ right).item() ** 2)

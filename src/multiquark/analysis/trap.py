"""Two hadrons in a harmonic well ½ ω² x², which separates into their inner motions and their relative motion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Solution

EXCITATION, USUAL_SIZE = 0.3, 20.0
"""A low value for the energy that excites a hadron, which bounds the trap's second-order shift. As in an oscillator, it
falls as 1/⟨x²⟩ for hadrons that are larger than the usual ones."""


def trapped_energy(threshold: Split, frequency: float) -> float:
    """E_A + E_B in the well, to first order in ω²."""
    return threshold.energy + frequency**2 * threshold.size / 2


def trapped_error(threshold: Split, frequency: float) -> float:
    excitation = EXCITATION / max(1, threshold.size / USUAL_SIZE)
    return threshold.error + (trapped_energy(threshold, frequency) - threshold.energy) ** 2 / excitation


def free_epsilon(threshold: Split) -> float:
    """The lowest ε of hadrons that do not interact: 3/2 for each relative vector, and 1 for each orbital quantum."""
    return threshold.wave + 1.5 * (len(threshold.clusters) - 1)


def lowest_in_trap(thresholds: Sequence[Split], frequency: float) -> Split:
    """The threshold whose free level is lowest in this well."""
    return min(thresholds, key=lambda t: trapped_energy(t, frequency) + free_epsilon(t) * frequency)


def starting_from(hamiltonian: Hamiltonian, first: Split) -> Hamiltonian:
    """With this split first, so that a solver starts there."""
    return replace(hamiltonian, splits=(first, *(split for split in hamiltonian.splits if split is not first)))


def without_lower_splits(hamiltonian: Hamiltonian, first: Split) -> Hamiltonian:
    """So that a solver looks for a state of this split's own, and does not creep down to a lower threshold.

    Higher splits that group the quarks as a lower one does would lead there too.
    """
    splits, place = hamiltonian.splits, hamiltonian.splits.index(first)
    closed = {split.clusters for split in splits[:place]} - {first.clusters}
    return replace(hamiltonian, splits=tuple(split for split in splits[place:] if split.clusters not in closed))


@dataclass(frozen=True)
class TrappedLevel:
    """ε = (E − E_A − E_B)/ω."""

    threshold: Split
    frequency: float
    reduced_mass: float
    """Of the constituents: the Hamiltonian is not relativistic."""
    epsilon: float
    noise: float
    """The error of ε from sampling and from the threshold."""
    remaining: float
    """How far a longer run would lower ε."""

    @classmethod
    def of(cls, hamiltonian: Hamiltonian, threshold: Split, solution: Solution) -> TrappedLevel:
        frequency = hamiltonian.trap
        epsilon = (solution.energy.value - trapped_energy(threshold, frequency)) / frequency
        noise = float(np.hypot(solution.energy.error, trapped_error(threshold, frequency))) / frequency
        mass = hamiltonian.reduced_mass(*threshold.clusters[:2])
        return cls(threshold, frequency, mass, epsilon, noise, solution.remaining / frequency)

    @property
    def width(self) -> float:
        """1/√(μω)."""
        return float((self.reduced_mass * self.frequency) ** -0.5)

    @property
    def momentum_squared(self) -> float:
        return 2 * self.reduced_mass * self.epsilon * self.frequency

"""A sector's coupled channels, from the close-coupling solver, with their hadrons' names and precise masses."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from multiquark.analysis.resonances import Pole, Poles, find_poles
from multiquark.analysis.smatrix import s_matrix, unitarity_error
from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.problem import Problem
from multiquark.solution import Goal, Reactions, TooManyChannels
from multiquark.spectroscopy.thresholds import with_hadrons
from multiquark.symmetry.hadron import Hadron
from multiquark.units import MEV
lazy from multiquark.solvers.gaussian.kohn import CloseCoupling

WIDEST, NEARBY = 200 * MEV, 25 * MEV
"""No broader pole is looked for. One on another sheet shapes a threshold if it lies this near."""
MAX_SPAN = frozendict({4: 1500 * MEV, 5: 1000 * MEV, 6: 700 * MEV})
"""By the number of quarks: how far above the lowest threshold a window may end. Hadrons past that are not solved."""


def with_all_splits(problem: Problem, parity: str | None) -> Hamiltonian:
    """In one charge parity. The splits are those of both, and the symmetry removes the other one's."""
    both = problem.in_sector(replace(problem.sector, charge_parity=None))
    return replace(both.in_sector(both.sector.with_charge_parity(parity)).unsplit, splits=tuple(both.thresholds))


def named(problem: Problem, channel: Split) -> Split:
    """With the library's hadrons, in place of a solver's rough ones."""
    states = zip(channel.hadrons, channel.orbitals, channel.levels, strict=True)
    hadrons = [Hadron(replace(hadron.sector, orbital=orbital), level) for hadron, orbital, level in states]
    return with_hadrons(channel, hadrons, replace(problem.library, rough_baryons=True))


def channel_names(channels: list[Split]) -> list[str]:
    """With the wave, and where even that repeats, the sum of the hadrons' own orbital momenta."""
    names = [channel.name + f" ({channel.wave_letter} wave)" * bool(channel.wave) for channel in channels]
    counts = Counter(names)
    return [name + f" [{c.inner_orbital}]" * (counts[name] > 1) for name, c in zip(names, channels, strict=True)]


def own_epsilon(epsilon: float | None, trap: float, channel: Split, channels: list[Split]) -> float | None:
    """None for a level so far under its threshold that it lies past another, and says nothing about this channel."""
    floor = max((other.energy for other in channels if other.energy < channel.energy - trap), default=-np.inf)
    return None if epsilon is None or channel.energy + epsilon * trap < floor else epsilon


def left_out_notes(problem: Problem, top: float) -> list[str]:
    return [
        f"{split.name} opens at {problem.threshold_mev(split):.0f} MeV and is left out, since the S matrix takes only "
        "pairs of mesons and baryons. Above that mass widths are too small, and a pole may be false."
        for split in problem.thresholds
        if split.energy < top and not is_two_hadrons(split)
    ][:1]


def is_two_hadrons(split: Split) -> bool:
    return len(split.hadrons) == 2 and all(hadron.sector.is_hadron for hadron in split.hadrons)


def highest_top(problem: Problem) -> float:
    return problem.thresholds[0].energy + MAX_SPAN[len(problem.sector.quarks)]


def too_high(problem: Problem, cause: str, top: float) -> InputError:
    return InputError(f"{cause}: end the window under {problem.mass_mev(top):.0f} MeV, or choose a lower channel.")


@dataclass(frozen=True, eq=False)
class CoupledChannels:
    problem: Problem
    reactions: Reactions

    @classmethod
    def solve(
        cls, problem: Problem, parity: str | None, window: tuple[float, float], size: float, goal: Goal, may_lower: bool
    ) -> CoupledChannels | None:
        """None if no pair of hadrons opens in or under the window."""
        if window[1] > highest_top(problem):
            raise too_high(problem, "The window reaches hadrons that are too highly excited", highest_top(problem))
        try:
            reactions = CloseCoupling(size, may_lower)(
                with_all_splits(problem, parity), window, problem.reporting(goal)
            )
        except TooManyChannels as error:
            raise too_high(
                problem, f"{error.count} channels are too many for {problem.sector.name}", error.top
            ) from None
        return cls(problem, reactions) if reactions else None

    @cached_property
    def channels(self) -> list[Split]:
        return [named(self.problem, channel) for channel in self.reactions.channels]

    @cached_property
    def names(self) -> list[str]:
        return channel_names(self.channels)

    @cached_property
    def masses(self) -> np.ndarray:
        """The reduced ones, of the quarks' own masses."""
        return np.array([self.problem.unsplit.reduced_mass(*channel.clusters) for channel in self.channels])

    @cached_property
    def excesses(self) -> np.ndarray:
        """How far each frozen threshold lies above the library's."""
        return self.reactions.best.thresholds - [channel.energy for channel in self.channels]

    def poles(self, window: tuple[float, float]) -> Poles:
        return find_poles(self.reactions, window, WIDEST, NEARBY)

    def energy(self, pole: Pole) -> tuple[float, float]:
        """A pole's, with its error. It moves with each channel's threshold, by its weight there."""
        weights = np.clip(pole.residue.weights.real, 0, None)
        weights /= max(weights.sum(), 1)
        uncertain = np.abs(self.excesses) / 2 + [channel.error for channel in self.channels]
        return float(pole.energy.real - weights @ self.excesses), float(pole.errors[0] + weights @ uncertain)

    def checks(self, energies: np.ndarray) -> tuple[float, float]:
        """The error of unitarity, and the usual change of S with the basis."""
        best, *others = (s_matrix(each, energies) for each in (self.reactions.best, *self.reactions.others))
        return unitarity_error(best), float(np.median(np.abs(np.array(others) - best).max(axis=(0, 2, 3))))

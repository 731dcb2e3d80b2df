"""What a verdict's policy is asked, what it asks for, and what it has found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from math import inf
from typing import Literal

from multiquark.analysis import verdict
from multiquark.analysis.force_range import force_range
from multiquark.analysis.rivals import LEAST_WINDOW, distant_rivals
from multiquark.analysis.trap import TrappedLevel
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solution import Solution, Start, Status
from multiquark.units import HBAR_C

type Verdict = Literal["bound", "unbound", "undecided", "confined"]

LEAST_WIDTH = 2.0 / HBAR_C
"""Of a well that can show a system to be unbound: twice the range of the force between usual hadrons."""


class Role(Enum):
    """Which solver a calculation is for."""

    CHOSEN = auto()
    SEPARATED = auto()
    """The chosen one, with the lowest split's clusters held far apart. It gives no level where it cannot do that."""
    INDEPENDENT = auto()
    FROZEN = auto()
    """Channel functions of frozen hadrons, to which a wider well costs nothing. They give no level where they fail."""


@dataclass(frozen=True)
class Calculation:
    """The rest of the fields are those of a `Goal`."""

    hamiltonian: Hamiltonian
    precision: float
    role: Role
    levels: int = 1
    threshold: float = inf
    give_up_early: bool = False
    start: Start | None = None
    proof_under: float = -inf


@dataclass(frozen=True)
class Evidence:
    free: tuple[Solution, ...] = ()
    """The levels with no trap."""
    trapped: tuple[TrappedLevel, ...] = ()
    """The lowest level in each of ever wider wells."""
    held: Solution | None = None
    """The solution of the last of those."""
    abandoned: Solution | None = None
    """A free level that was given up early."""
    out_of_time: bool = False

    def after(self, solution: Solution) -> Evidence:
        return replace(self, out_of_time=self.out_of_time or solution.status is Status.OUT_OF_TIME)

    def with_free(self, levels: list[Solution]) -> Evidence:
        return replace(self, free=tuple(levels)).after(levels[-1])

    @property
    def can_go_on(self) -> bool:
        return all(level.status.trustworthy for level in self.free[:1]) and not self.out_of_time


@dataclass(frozen=True)
class Question:
    """Is this Hamiltonian's ground state under its first split, and where are its lowest levels?"""

    hamiltonian: Hamiltonian
    precision: float
    levels: int = 1
    role: Role = Role.CHOSEN
    scout: Callable[[list[Split]], list[Split]] = list
    """Picks those of the distant rivals that are worth a whole calculation. By default all are."""
    can_freeze: bool = False
    """Whether frozen hadrons may settle a close call."""

    @property
    def thresholds(self) -> tuple[Split, ...]:
        return self.hamiltonian.splits

    def thresholds_within(self, window: float) -> list[Split]:
        return [split for split in self.thresholds if split.energy < self.thresholds[0].energy + window]

    @cached_property
    def rivals(self) -> list[Split]:
        """The lowest threshold, and those that get a start of their own."""
        distant = distant_rivals(self.hamiltonian)
        return self.thresholds_within(LEAST_WINDOW) + (self.scout(distant) if distant else [])

    @cached_property
    def least_width(self) -> float:
        return max(LEAST_WIDTH, force_range(self.hamiltonian))

    @property
    def can_trap(self) -> bool:
        return bool(self.thresholds) and len(self.thresholds[0].clusters) == 2 and self.least_width < inf

    def free(self) -> Calculation:
        threshold = self.thresholds[0].energy if self.thresholds else inf
        return Calculation(self.hamiltonian, self.precision, self.role, self.levels, threshold)

    def why_bound(self, evidence: Evidence) -> str | None:
        return verdict.why_bound(evidence.free[0], self.thresholds[0]) if evidence.free and self.thresholds else None


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    evidence: Evidence
    overruled: Finding | None = None
    """What the chosen solver found, if the independent one found a lower state."""

    @property
    def released(self) -> bool:
        """If not, the trap alone gave the verdict, and the one level is still in it."""
        return bool(self.evidence.free)

    @property
    def levels(self) -> tuple[Solution, ...]:
        held = self.evidence.held
        return self.evidence.free or ((held,) if held else ())

    @property
    def trapped(self) -> tuple[TrappedLevel, ...]:
        return self.evidence.trapped

    @property
    def status(self) -> Status:
        """The ground level's, unless an excited one was cut short or failed."""
        failures = [
            level.status for level in self.levels if level.status is Status.OUT_OF_TIME or not level.status.trustworthy
        ]
        return Status.worst([self.levels[0].status, *failures])

    @property
    def converged(self) -> bool:
        """An energy that has settled on the threshold has converged only if nothing lies below it."""
        settled = self.status is Status.AT_THRESHOLD and self.verdict == "unbound"
        return settled or self.status is Status.CONVERGED

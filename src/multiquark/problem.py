"""A sector in a model: its hadrons, thresholds and Hamiltonian."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import inf
from typing import Any

from multiquark.analysis import policy
from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Question, Role
from multiquark.errors import InputError, SolverError
from multiquark.hamiltonian import Hamiltonian, Split, quark_hamiltonian
from multiquark.models import Model
from multiquark.progress import Listener, Update
from multiquark.solution import Goal, Progress, Solution, Solver, Start, Status
from multiquark.spectroscopy.freeing import freed, freeing_energy
from multiquark.spectroscopy.library import Levels, Library
from multiquark.spectroscopy.thresholds import low_thresholds
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.sector import Sector
from multiquark.units import MEV
lazy from multiquark.analysis.bound import FirstOrder
lazy from multiquark.solvers.gaussian import GaussianSolver
lazy from multiquark.solvers.gaussian.resonating import ResonatingGroups
lazy from multiquark.solvers.neural import NeuralSolver, Recipe

HADRON_PRECISION, NETWORK_PRECISION = 0.005 * MEV, 0.05 * MEV
"""Of a meson or baryon: a twentieth of a binding's usual precision, or half of it where only the network can solve."""
MULTIQUARK_PRECISION, ROUGH_PRECISION = 0.1 * MEV, 1 * MEV


def independent_levels(hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
    """Upper bounds that check another solver: Gaussians, from every starting shape."""
    return FirstOrder(GaussianSolver(every_split=True))(hamiltonian, goal, start)


@dataclass(frozen=True, eq=False)
class Problem:
    sector: Sector
    model: Model
    listener: Listener | None = None
    known: dict[Levels, list[Solution]] = field(default_factory=dict)
    """The hadrons solved so far, which all problems made from this one share."""
    device: str | None = None
    """For hadrons that only the network can solve."""

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.sector, self.model, None, self.known, self.device)

    def in_sector(self, sector: Sector) -> Problem:
        return self if sector == self.sector else replace(self, sector=sector)

    @property
    def library(self) -> Library:
        return Library(self.model, self._solve_hadron, self.known, self.device)

    @property
    def is_pairwise(self) -> bool:
        return self.model.is_pairwise(self.sector.quarks)

    @property
    def hadron_precision(self) -> float:
        return HADRON_PRECISION if self.is_pairwise else NETWORK_PRECISION

    @property
    def rest_mass(self) -> float:
        return self.model.rest_mass(self.sector.quarks)

    @cached_property
    def shift(self) -> float:
        """The three-body constant: a baryon's own, and for a multiquark that of its lowest threshold."""
        if self.sector.is_hadron or not self.model.three_body:
            return self.model.three_body_shift(self.sector.quarks)
        return self.threshold_shift(self.thresholds[0])

    def threshold_shift(self, threshold: Split) -> float:
        return sum(self.model.three_body_shift(hadron.sector.quarks) for hadron in threshold.hadrons)

    def mass_mev(self, energy: float) -> float:
        return (self.rest_mass + energy + self.shift) / MEV

    def threshold_mev(self, threshold: Split) -> float:
        return (self.rest_mass + threshold.energy + self.threshold_shift(threshold)) / MEV

    @cached_property
    def thresholds(self) -> list[Split]:
        """Lowest first, before any three-body constant."""
        return [] if self.sector.is_hadron else low_thresholds(self.sector, self.library)

    def by_mass(self, thresholds: list[Split]) -> list[Split]:
        """Lowest first, with that constant."""
        return sorted(thresholds, key=lambda t: round(t.energy + self.threshold_shift(t), 6))

    @cached_property
    def unsplit(self) -> Hamiltonian:
        """Without its splits, which would need the hadrons."""
        return quark_hamiltonian(self.sector, self.model)

    @cached_property
    def hamiltonian(self) -> Hamiltonian:
        return replace(self.unsplit, splits=tuple(self.thresholds))

    @cached_property
    def freeing_energy(self) -> float:
        """The least that sets a quark free, which for a multiquark is one of a threshold's hadrons."""
        if self.sector.is_hadron:
            return freeing_energy(self.sector, self.model)
        if not any(term.form == "screened" for term in self.model.pair_terms):
            return inf
        pairs = [(split, hadron) for split in self.thresholds for hadron in split.hadrons if hadron.sector.is_hadron]
        limits = {sector: freeing_energy(sector, self.model) for sector in {hadron.sector for _, hadron in pairs}}
        return min(split.energy - self.library.energy(hadron) + limits[hadron.sector] for split, hadron in pairs)

    def check_confined(self, levels: Sequence[Solution]) -> None:
        """Refuse a meson's or baryon's levels that are only free quarks in the solver's basis."""
        for number, level in enumerate(levels if self.sector.is_hadron else (), start=1):
            if level.status.trustworthy and level.energy.value > self.freeing_energy:
                remedy = "ask for fewer levels" if number > 1 else "strengthen the model's confinement"
                raise freed(f"Level {number} of {self.sector}", self.mass_mev(self.freeing_energy), remedy)

    def check_window(self, top: float) -> None:
        if top > self.freeing_energy:
            raise freed(
                f"The mass {self.mass_mev(top):.0f} MeV", self.mass_mev(self.freeing_energy), "give a lower one"
            )

    def question(self, goal: Goal, levels: int = 1, by_gaussians: bool = True) -> Question:
        """Gaussians look at the distant rivals first, if they can. A network's verdict is otherwise its own."""
        h = self.hamiltonian

        def scout(candidates: list[Split]) -> list[Split]:
            return candidates if h.fields else GaussianSolver().promising_splits(h, candidates, goal.seed)

        can_freeze = by_gaussians and not (h.fields or h.orbital) and len(h.masses) in (4, 5)
        return Question(h, goal.precision, levels, scout=scout, can_freeze=can_freeze)

    def checking_solvers(self) -> dict[Role, Solver]:
        """Those that serve a verdict, whichever solver was chosen."""
        frozen = cache(lambda: ResonatingGroups(self.hamiltonian))

        def frozen_levels(hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
            with suppress(InputError):  # A model's hadrons may be too sharply shaped for channel functions.
                return frozen()(hamiltonian, goal, start)
            return []

        return {Role.INDEPENDENT: independent_levels, Role.FROZEN: frozen_levels}

    def goal(self, precision: float, task: str = "", **settings: Any) -> Goal:
        return self.reporting(Goal(precision, **settings), task)

    def reporting(self, goal: Goal, task: str = "") -> Goal:
        """With the solver's progress going to the listener."""

        def report(row: Progress) -> None:
            if self.listener:
                where = f"{task or self.sector}" + (f" in a {row.trap / MEV:.2g} MeV trap" if row.trap else "")
                self.listener(
                    Update(where, row.stage, row.step, self.mass_mev(row.energy), row.error / MEV, row.remaining / MEV)
                )

        return replace(goal, report=report)

    def _solve_hadron(self, levels: Levels) -> list[Solution]:
        """By the Gaussian solver, unless the model has terms that only the network can take."""
        own, name = self.in_sector(levels.sector), Hadron(levels.sector).name
        solver: Solver = GaussianSolver() if own.is_pairwise else NeuralSolver(Recipe(device=self.device))
        precision = own.hadron_precision if own.sector.is_hadron else MULTIQUARK_PRECISION
        goal = own.goal(ROUGH_PRECISION if levels.rough else precision, name, levels=levels.number)
        if own.sector.is_hadron:
            question = own.question(goal, levels.number)
            steps = policy.free_only(question)
            steps = (
                policy.cross_checked(question, steps) if self.model.has_users_code and not own.is_pairwise else steps
            )
            solutions = list(follow(steps, {Role.CHOSEN: solver} | own.checking_solvers(), goal).levels)
            if not own.sector.orbital:
                own.check_confined(solutions[:1])
            if solutions[-1].status is not Status.CONVERGED:
                raise SolverError(f"The hadron {own.sector} did not converge in {self.model.label}: check that model.")
            return solutions
        if self.model.suits_channel_functions(own.sector, levels.number):
            steps = policy.all_wells_first(own.question(goal))
            return list(follow(steps, {Role.CHOSEN: ResonatingGroups(own.hamiltonian)}, goal).levels)
        if levels.number > 1:
            return solver(own.hamiltonian, replace(goal, threshold=own.thresholds[0].energy, give_up_early=True))
        return list(
            follow(policy.trap_first(own.question(goal)), {Role.CHOSEN: solver} | own.checking_solvers(), goal).levels
        )

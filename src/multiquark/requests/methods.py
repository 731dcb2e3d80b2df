"""The methods: what each can do, its solver, and its way to a verdict. Only the solver in use is imported."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

from multiquark.errors import InputError
from multiquark.models import Model
from multiquark.symmetry.sector import Sector
from multiquark.units import HBAR_C, MEV
lazy from multiquark.analysis import policy
lazy from multiquark.analysis.evidence import Finding, Question
lazy from multiquark.hamiltonian import Hamiltonian
lazy from multiquark.solution import Goal, Solution, Solver, Start, Trial
lazy from multiquark.solvers.gaussian import GaussianSolver
lazy from multiquark.solvers.gaussian.resonating import ResonatingGroups
lazy from multiquark.solvers.gaussian.separated import separated_level as separated_gaussians
lazy from multiquark.solvers.neural import NeuralSolver, Recipe
lazy from multiquark.solvers.neural.devices import find_devices
lazy from multiquark.solvers.neural.separated import separated_level as separated_network
lazy from multiquark.solvers.packet import WavePacket
lazy from multiquark.solvers.papers.collocation import CollocationSolver
lazy from multiquark.solvers.papers.landscape import PAPER_RECIPE, PaperSolver

STARTS = ("random", "packet", "gaussian")
BOX_FM = 4.0
MAX_PERMUTATIONS = 48
"""Of identical quarks, for a network, which evaluates every one. Only five or six of a kind have more."""
GUIDE_PRECISION = 0.3 * MEV
"""A fit to a guide keeps less accuracy than this."""


@dataclass(frozen=True)
class Method(ABC):
    name: ClassVar[str]
    recipe: ClassVar[str | None] = None
    options: ClassVar[frozenset[str]] = frozenset()
    """Those that it takes, of the options that not every method does."""
    has_trap: ClassVar[bool] = True
    is_complex: ClassVar[bool] = False
    """Whether its amplitudes are, in place of having the components of L."""
    uses_network: ClassVar[bool] = True
    """For a system with pair terms only."""
    releases: ClassVar[bool] = True
    """Whether `solve` also brings an unbound system's energy down to its threshold."""

    device: str | None = None
    samples: int | None = None
    start: str = STARTS[0]
    """One of STARTS, or `run` for a saved one."""
    box_fm: float = BOX_FM

    @abstractmethod
    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        """`saved` is the wave function that the start `run` names."""

    def policy(self, question: Question, release: bool, start: Start | None) -> policy.Policy[Finding]:
        if not self.has_trap:
            return policy.free_only(question, start)
        if start or (release and not self.can_separate):
            return policy.free_first(question, start)
        return policy.brief_free_first(question) if release else policy.trap_first(question)

    @property
    def can_separate(self) -> bool:
        return False

    def separated(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """An unbound system's level, built from its hadrons; none where that fails."""
        return []

    def confirmation(self, hamiltonian: Hamiltonian) -> Method | None:
        """The method that solves a bound state once more."""
        return None

    def for_sector(self, sector: Sector, model: Model, levels: int) -> Method:
        """Itself, unless two baryons have a better way."""
        takes_channels = model.suits_channel_functions(sector, levels) and not self.uses_network
        return ChannelFunctions(self.device) if takes_channels else self

    def check(self, sector: Sector, model: Model, levels: int) -> None:
        """Refuse what this method cannot do."""
        if model.flux_tube and not sector.is_hadron:
            raise InputError(f"The flux tube is defined for baryons only: solve {sector.name} in a model without it.")
        if sector.permutations > MAX_PERMUTATIONS and (self.uses_network or not model.is_pairwise(sector.quarks)):
            raise InputError(
                f"{sector.name} has {sector.permutations} permutations of identical quarks, and a network takes at "
                f"most {MAX_PERMUTATIONS}: use the method gaussian, in a model of pair potentials."
            )

    def check_device(self) -> None:
        """Refuse a device that this machine lacks, before anything is solved."""
        if self.uses_network or self.device == "gpu":
            find_devices(self.device)


class Gaussians(Method):
    name = "gaussian"
    uses_network = False

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return GaussianSolver()

    @property
    def can_separate(self) -> bool:
        return True

    def separated(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        return [level] if (level := separated_gaussians(hamiltonian, goal)) else []

    def check(self, sector: Sector, model: Model, levels: int) -> None:
        super().check(sector, model, levels)
        if not model.is_pairwise(sector.quarks):
            raise InputError(
                f"The Gaussian solver needs pair potentials, and {model.name} has more: use the method vmc."
            )


class ChannelFunctions(Gaussians):
    """Gaussians for two baryons, which are frozen but for a few interior functions."""

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return ResonatingGroups(hamiltonian)

    def policy(self, question: Question, release: bool, start: Start | None) -> policy.Policy[Finding]:
        return policy.all_wells_first(question)


class Network(Method):
    name = "vmc"
    recipe: ClassVar[str] = "fast"
    options = frozenset({"recipe", "start", "samples", "device"})

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return NeuralSolver(self._recipe(Recipe()), partial(self._guide, hamiltonian, saved))

    @property
    def can_separate(self) -> bool:
        return self.start == "random"

    def separated(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        return [level] if (level := separated_network(self._recipe(Recipe()), hamiltonian, goal)) else []

    def _recipe(self, usual: Recipe) -> Recipe:
        return replace(usual, walkers=self.samples or usual.walkers, device=self.device)

    def _guide(self, own: Hamiltonian, saved: Trial | None, hamiltonian: Hamiltonian, goal: Goal) -> Trial | None:
        """What a new ground state is first fitted to."""
        if self.start == "packet":
            return WavePacket(hamiltonian)
        if self.start == "gaussian":  # Of the pair terms alone.
            rough = replace(goal, precision=GUIDE_PRECISION, levels=1)
            return GaussianSolver()(replace(hamiltonian, fields=()), rough)[0].wave_function
        return saved if hamiltonian is own else None  # A trap or a rival needs a start of its own.


class PaperNetwork(Network):
    recipe = "paper"
    is_complex = True
    has_trap = False

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return PaperSolver(self._recipe(PAPER_RECIPE), partial(self._guide, hamiltonian, saved))

    def check(self, sector: Sector, model: Model, levels: int) -> None:
        super().check(sector, model, levels)
        if levels > 1:
            raise InputError("The paper's recipe finds the ground state only: use the fast recipe for more states.")
        if sector.orbital > 1:
            raise InputError("The paper's network fixes the parity but not L, so it takes L = 0 or 1.")


class Auto(Method):
    """Gaussians wherever they can, and the network to confirm what they bind."""

    name = "auto"
    options = frozenset({"device"})
    uses_network = releases = False

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return (Network if hamiltonian.fields else Gaussians)(self.device).solver(hamiltonian)

    def policy(self, question: Question, release: bool, start: Start | None) -> policy.Policy[Finding]:
        return policy.sharpened(question, super().policy(question, release, start))

    def confirmation(self, hamiltonian: Hamiltonian) -> Method | None:
        return None if hamiltonian.fields else Network(self.device)


class Collocation(Method):
    name = "collocation"
    options = frozenset({"samples", "box", "device"})
    has_trap = False

    def solver(self, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
        return CollocationSolver(self.box_fm / HBAR_C, self.samples, self.device)

    def check(self, sector: Sector, model: Model, levels: int) -> None:
        super().check(sector, model, levels)
        if sector.orbital:
            raise InputError("Collocation takes L = 0 only: use vmc or gaussian.")


class PoleMethod(NamedTuple):
    uses_smatrix: bool
    uses_scaling: bool


SMATRIX = "smatrix"
POLE_METHODS = {SMATRIX: PoleMethod(True, False), "scaling": PoleMethod(False, True), "auto": PoleMethod(True, True)}
METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (Network, Gaussians, Auto, Collocation)}
RECIPES: dict[str, type[Method]] = {kind.recipe: kind for kind in (Network, PaperNetwork)}

"""The solver that some settings ask for. JAX and Numba each take a while to import, so only the one in use is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from multiquark.hamiltonian import Hamiltonian
from multiquark.solution import Goal, Solution, Solver, Trial
from multiquark.units import HBAR_C, MEV
from multiquark.workflows.options import Settings
lazy from multiquark.solvers.gaussian import GaussianSolver, apart
lazy from multiquark.solvers.neural import RECIPES, NeuralSolver, Recipe
lazy from multiquark.solvers.neural.apart import drawn_apart
lazy from multiquark.solvers.neural.collocation import CollocationSolver
lazy from multiquark.solvers.neural.devices import find_devices
lazy from multiquark.solvers.packet import WavePacket

GUIDE_PRECISION = 0.3 * MEV


def make_solver(method: str, device: str | None = None) -> Solver:
    """With its default settings."""
    if method == "vmc":
        return NeuralSolver(Recipe(device=device))
    return GaussianSolver()


def solver_for(settings: Settings, hamiltonian: Hamiltonian, saved: Trial | None = None) -> Solver:
    if settings.method == "gaussian" or (settings.method == "auto" and not hamiltonian.fields):
        return make_solver("gaussian")
    if settings.method == "collocation":
        return CollocationSolver(settings.box_fm / HBAR_C, settings.samples, settings.device)
    guides: dict[str, Callable[[Hamiltonian, Goal], Trial | None]] = {
        "packet": _packet,
        "gaussian": _gaussian,
        "run": partial(_saved, hamiltonian, saved),
    }
    return NeuralSolver(_recipe(settings), guides.get(settings.start))


def separator_for(settings: Settings) -> Callable[[Hamiltonian, Goal], Solution | None] | None:
    """What builds an unbound system's level from its hadrons, if the method has that."""
    if settings.method == "gaussian":
        return apart.drawn_apart
    if (settings.method, settings.recipe, settings.start) == ("vmc", "fast", "random"):
        return partial(drawn_apart, _recipe(settings))
    return None


def check_device(settings: Settings) -> None:
    """Refuse a device that this machine lacks, before anything is solved."""
    if settings.device == "gpu":
        find_devices(settings.device)


def _recipe(settings: Settings) -> Recipe:
    recipe = RECIPES[settings.recipe]
    return replace(recipe, walkers=settings.samples or recipe.walkers, device=settings.device)


def _packet(hamiltonian: Hamiltonian, goal: Goal) -> Trial:
    return WavePacket(hamiltonian)


def _gaussian(hamiltonian: Hamiltonian, goal: Goal) -> Trial:
    """Of the pair terms alone."""
    rough = replace(goal, precision=GUIDE_PRECISION, levels=1)
    return make_solver("gaussian")(replace(hamiltonian, fields=()), rough)[0].wave_function


def _saved(own: Hamiltonian, saved: Trial | None, hamiltonian: Hamiltonian, goal: Goal) -> Trial | None:
    """Only for the system as it is: a trap or a rival threshold needs a start of its own."""
    return saved if hamiltonian is own else None

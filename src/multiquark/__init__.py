"""Bound states and resonances of two to six quarks in quark models. Every command is a function of its name."""

# The cache notes when the source was read, and `threads` any later fork. `models` is also its command's function.
from multiquark import cache, models, threads  # noqa: F401
from multiquark.api import hadrons, load, report, resonances, scan, scatter, solve, thresholds
from multiquark.errors import InputError, MultiquarkError, SolverError, StorageError
from multiquark.models import FunctionTerm, Model, PairTerm, load_model
lazy from multiquark.results.resonances import Resonances as Resonances
lazy from multiquark.results.run import Run as Run
lazy from multiquark.results.scattering import Scattering as Scattering
lazy from multiquark.results.state import Failure as Failure
lazy from multiquark.results.state import State as State

__all__ = [
    "FunctionTerm",
    "InputError",
    "Model",
    "MultiquarkError",
    "PairTerm",
    "SolverError",
    "StorageError",
    "hadrons",
    "load",
    "load_model",
    "models",
    "report",
    "resonances",
    "scan",
    "scatter",
    "solve",
    "thresholds",
]

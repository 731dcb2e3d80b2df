"""Potentials: radial forms, and the quark models built from them."""

import sys
from types import ModuleType

from multiquark.models.built_in import BUILT_IN
from multiquark.models.loading import ModelSource, load_model, model_text
from multiquark.models.model import Model
from multiquark.models.radial import Cored, CutYukawa, Exponential, Gaussian, Power, Radial, Screened, Table
from multiquark.models.terms import FunctionTerm, PairTerm

__all__ = [
    "BUILT_IN",
    "Cored",
    "CutYukawa",
    "Exponential",
    "FunctionTerm",
    "Gaussian",
    "Model",
    "ModelSource",
    "PairTerm",
    "Power",
    "Radial",
    "Screened",
    "Table",
    "load_model",
    "model_text",
]


class _Command(ModuleType):
    """`multiquark.models` names both this package and the function of the `models` command."""

    def __call__(self, model: ModelSource | None = None) -> list[Model]:
        """The built-in models, or only the one named."""
        return list(map(load_model, BUILT_IN if model is None else [model]))


sys.modules[__name__].__class__ = _Command

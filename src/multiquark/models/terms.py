"""The terms of a quark model. They know no solver."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import pi
from typing import Any, Literal

lazy import numpy as np  # Importing the package loads no NumPy.

from multiquark.models.formulas import Formula, Scope
from multiquark.models.operators import Operator
from multiquark.models.radial import (
    Cored,
    CutYukawa,
    Exponential,
    Gaussian,
    Plain,
    Power,
    Radial,
    Screened,
    Table,
    smeared_delta,
)
from multiquark.symmetry.quarks import Quark, canonical, content_name

type Form = Literal[
    "power", "screened", "coulomb", "gaussian", "yukawa", "exponential", "table", "hyperfine", "pseudoscalar", "scalar"
]
REQUIRED = {
    "power": ("strength", "exponent"),
    "coulomb": ("strength",),
    "table": ("r", "values"),
    **dict.fromkeys(("screened", "gaussian", "yukawa", "exponential", "hyperfine"), ("strength", "range")),
    **dict.fromkeys(("pseudoscalar", "scalar"), ("strength", "mass", "cutoff")),
}
"""The fields that each form needs."""
NUMBERS = (
    "strength",
    "exponent",
    "range",
    "range_exponent",
    "core",
    "mass_exponent",
    "reduced_mass_exponent",
    "mass",
    "cutoff",
)
"""The fields that may be a formula, as may each factor in `pairs`."""

type Number = Any
"""A `Formula`, until `PairTerm.valued` makes it a float."""


@dataclass(frozen=True)
class PairTerm:
    """operator × strength × form(r) for every pair; docs/models.md has each field's formula."""

    name: str
    form: Form
    operator: tuple[Operator, ...] = ()
    strength: Number = 1.0
    exponent: Number = 0.0
    range: Number = 0.0
    range_exponent: Number = 0.0
    core: Number = 0.0
    mass_exponent: Number = 0.0
    reduced_mass_exponent: Number = 0.0
    pairs: Mapping[str, Number] = frozendict()
    r: tuple[float, ...] = ()
    values: tuple[float, ...] = ()
    mass: Number = 0.0
    cutoff: Number = 0.0

    def valued(self, scope: Scope) -> PairTerm:
        """With a number for each formula."""
        if not formulas_in(table := vars(self)):
            return self
        numbers = with_numbers(table, scope)
        return replace(self, **{key: numbers[key] for key in (*NUMBERS, "pairs")})

    def to_dict(self) -> dict[str, Any]:
        needed, default = ("form", *REQUIRED.get(self.form, ())), PairTerm(self.name, self.form)
        table = {key: _plain(getattr(self, key)) for key in vars(default)}
        return {key: value for key, value in table.items() if key in needed or value != getattr(default, key)}

    @classmethod
    def from_dict(cls, name: str, table: dict[str, Any]) -> PairTerm:
        frozen: dict[str, Any] = {key: _plain(value) for key, value in table.items()}
        frozen["pairs"] = frozendict(table.get("pairs", {}))
        return cls(name, **frozen)

    def acts_on(self, a: Quark, b: Quark) -> bool:
        return type(self) is not PairTerm or bool(self.strength * self._pair_factor(a, b))

    def radial(self, a: Quark, b: Quark, masses: Mapping[str, float]) -> Radial:
        product = masses[a.flavour] * masses[b.flavour]
        reduced = product / (masses[a.flavour] + masses[b.flavour])
        scale = self._pair_factor(a, b) * product**self.mass_exponent * reduced**self.reduced_mass_exponent
        plain = self._plain(self.strength * scale, self.range * (2 * reduced) ** -self.range_exponent, product)
        return Cored(plain, self.core) if self.core else plain

    def _plain(self, strength: float, reach: float, mass_product: float) -> Plain:
        match self.form:
            case "power" | "coulomb":
                return Power(strength, self.exponent if self.form == "power" else -1)
            case "gaussian":
                return Gaussian(strength, reach)
            case "yukawa" | "exponential":
                return Exponential(strength, reach, -1 if self.form == "yukawa" else 0)
            case "hyperfine":
                return smeared_delta(8 * pi * strength / (3 * mass_product), reach)
            case "screened":
                return Screened(strength, reach)
            case "pseudoscalar" | "scalar":
                strength *= self.cutoff**2 / (self.cutoff**2 - self.mass**2)
                if self.form == "scalar":
                    return CutYukawa(-strength, self.mass, self.cutoff, 1.0)
                strength *= self.mass**2 / (3 * mass_product)
                return CutYukawa(strength, self.mass, self.cutoff, (self.cutoff / self.mass) ** 2)
            case "table":
                return Table(strength, (reach or 1) * np.array(self.r, dtype=float), np.array(self.values, dtype=float))

    def _pair_factor(self, a: Quark, b: Quark) -> float:
        keys = (pair_key(a, b), pair_key(Quark(a.flavour), Quark(b.flavour)), "other")
        return next((self.pairs[key] for key in keys if key in self.pairs), 1.0)


def formulas_in(term: Mapping[str, Any]) -> dict[str, str]:
    """Those of a term's table, by their keys."""
    numbers = {key: term.get(key) for key in NUMBERS} | {f"pairs.{k}": v for k, v in term.get("pairs", {}).items()}
    return {key: value for key, value in numbers.items() if isinstance(value, str)}


def with_numbers(term: Mapping[str, Any], number: Callable[[Formula], Formula]) -> dict[str, Any]:
    """A term's table, with this function applied wherever a formula may stand."""
    pairs = {"pairs": {key: number(factor) for key, factor in term["pairs"].items()}} if "pairs" in term else {}
    return {key: number(value) if key in NUMBERS else value for key, value in term.items()} | pairs


def with_formulas(model: Mapping[str, Any], change: Callable[[Formula], Formula]) -> dict[str, Any]:
    """The same for a whole model's table."""
    plain = {key: {k: change(v) for k, v in model[key].items()} for key in ("masses", "parameters") if key in model}
    return {**model, **plain, "terms": {name: with_numbers(term, change) for name, term in model["terms"].items()}}


def _plain(value: Any) -> Any:
    """A list or an array as a tuple, and any mapping as a dict."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return dict(value) if isinstance(value, Mapping) else tuple(value) if isinstance(value, list) else value


def pair_key(a: Quark, b: Quark) -> str:
    """`cq` for two quarks or two antiquarks, and `cq~` for one of each, whichever it is."""
    return content_name(canonical([Quark(a.flavour), Quark(b.flavour)])) + "~" * (a.anti != b.anti)


@dataclass(frozen=True)
class FunctionTerm:
    """Σ operator × function(positions, quarks), over every set of `bodies` quarks, or once for all of them.

    The function is written in JAX. It takes positions of shape (bodies, 3) in 1/GeV, and names such as
    ("c", "q~"), and returns GeV. Only a term of two bodies can have an operator.
    """

    name: str
    function: Callable[[Any, tuple[str, ...]], Any]
    bodies: int | None = None
    operator: tuple[Operator, ...] = ()

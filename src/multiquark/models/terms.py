"""The terms of a quark model. They know no solver."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import pi
from typing import Any, Literal

lazy import numpy as np  # Importing the package loads no NumPy.

from multiquark.models.radial import Cored, Exponential, Gaussian, Plain, Power, Radial, Table, smeared_delta
from multiquark.symmetry.quarks import Quark, canonical, content_name

type Form = Literal["power", "coulomb", "gaussian", "yukawa", "exponential", "table", "hyperfine"]
type Operator = Literal["colour", "spin", "isospin"]
REQUIRED = {
    "power": ("strength", "exponent"),
    "coulomb": ("strength",),
    "table": ("r", "values"),
    **dict.fromkeys(("gaussian", "yukawa", "exponential", "hyperfine"), ("strength", "range")),
}
"""The fields that each form needs."""
OPERATOR_FACTORS = {"colour": -3 / 16, "spin": 1.0, "isospin": 4.0}
"""A term's operators are −(3/16) λ·λ (1 in a meson, 1/2 in a baryon), s·s, and τ·τ = 4 t·t."""


@dataclass(frozen=True)
class PairTerm:
    """operator × strength × form(r) for every pair; docs/models.md has each field's formula."""

    name: str
    form: Form
    operator: tuple[Operator, ...] = ()
    strength: float = 1.0
    exponent: float = 0.0
    range: float = 0.0
    range_exponent: float = 0.0
    core: float = 0.0
    mass_exponent: float = 0.0
    reduced_mass_exponent: float = 0.0
    pairs: Mapping[str, float] = frozendict()
    r: tuple[float, ...] = ()
    values: tuple[float, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        needed, default = ("form", *REQUIRED.get(self.form, ())), PairTerm(self.name, self.form)
        table = {key: _plain(getattr(self, key)) for key in vars(default)}
        return {key: value for key, value in table.items() if key in needed or value != getattr(default, key)}

    @classmethod
    def from_dict(cls, name: str, table: dict[str, Any]) -> PairTerm:
        frozen: dict[str, Any] = {key: _plain(value) for key, value in table.items()}
        frozen["pairs"] = frozendict(table.get("pairs", {}))
        return cls(name, **frozen)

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
            case "table":
                return Table(strength, np.array(self.r, dtype=float), np.array(self.values, dtype=float))

    def _pair_factor(self, a: Quark, b: Quark) -> float:
        keys = (pair_key(a, b), pair_key(Quark(a.flavour), Quark(b.flavour)), "other")
        return next((self.pairs[key] for key in keys if key in self.pairs), 1.0)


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

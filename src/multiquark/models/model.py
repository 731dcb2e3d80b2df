"""A quark model: masses, and a list of terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any
lazy import hashlib
lazy import json

from multiquark.models.terms import FunctionTerm, PairTerm
from multiquark.system import Quark


@dataclass(frozen=True)
class Model:
    name: str
    masses: dict[str, float]
    terms: tuple[PairTerm | FunctionTerm, ...]
    three_body: float = 0.0
    """C, in the constant −C/(m₁m₂m₃) of a baryon."""
    flux_tube: float = 0.0
    """σ/λ. Unless it is zero, a Y-shaped string replaces a baryon's pairwise linear term."""
    description: str = ""

    @property
    def pair_terms(self) -> list[PairTerm]:
        return [term for term in self.terms if isinstance(term, PairTerm)]

    @property
    def function_terms(self) -> list[FunctionTerm]:
        return [term for term in self.terms if isinstance(term, FunctionTerm)]

    @property
    def has_users_code(self) -> bool:
        """A function, or a subclass of a term. Nothing tells whether such code still does what it did."""
        return any(type(term) is not PairTerm for term in self.terms)

    def is_pairwise(self, quarks: Sequence[Quark]) -> bool:
        """Whether only radial forms act among these quarks, as the Gaussian solver needs."""
        acting = [term for term in self.function_terms if (term.bodies or 0) <= len(quarks)]
        return not acting and not (self.flux_tube and len(quarks) == 3)

    @property
    def has_long_range_force(self) -> bool:
        """Whether a power of the distance acts between colour singlets."""
        return any(
            t.form in ("power", "coulomb") and t.strength and "colour" not in t.operator for t in self.pair_terms
        )

    @property
    def string_tension(self) -> float:
        """λ, of the linear term."""
        return sum(term.strength for term in self.pair_terms if (term.form, term.exponent) == ("power", 1))

    def three_body_shift(self, quarks: Sequence[Quark]) -> float:
        return -self.three_body / prod(self.masses[quark.flavour] for quark in quarks) if len(quarks) == 3 else 0.0

    def to_dict(self) -> dict[str, Any]:
        """The table of a model file, without what is at its default. It cannot hold a `FunctionTerm`."""
        terms = {term.name: term.to_dict() for term in self.pair_terms}
        options = {key: getattr(self, key) for key in ("description", "three_body", "flux_tube") if getattr(self, key)}
        return {"name": self.name, **options, "masses": dict(self.masses), "terms": terms}

    @classmethod
    def from_dict(cls, table: dict[str, Any]) -> Model:
        terms = tuple(PairTerm.from_dict(name, term) for name, term in table["terms"].items())
        return cls(terms=terms, **{key: value for key, value in table.items() if key != "terms"})

    @property
    def digest(self) -> str:
        """A hash of the physics in `to_dict`, whatever the model is called."""
        physics = {key: value for key, value in self.to_dict().items() if key not in ("name", "description")}
        text = json.dumps(json.loads(json.dumps(physics, default=float), parse_int=float), sort_keys=True)  # 1 is 1.0.
        return hashlib.sha256(text.encode()).hexdigest()[:20]

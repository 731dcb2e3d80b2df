"""A quark model: masses, and a list of terms."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, InitVar, dataclass, field
from functools import cached_property
from math import prod
from typing import Any
lazy import hashlib
lazy import json

from multiquark.errors import InputError
from multiquark.models.built_in import built_in_table
from multiquark.models.formulas import Formula, Scope, spelling
from multiquark.models.terms import FunctionTerm, PairTerm, with_formulas
from multiquark.symmetry.quarks import Quark
from multiquark.symmetry.sector import Sector
lazy from multiquark.models.checks import checked, tidied  # Pydantic is slow to import.


@dataclass(frozen=True)
class Model:
    """It is checked when it is made, by the rules of a model file."""

    name: str
    masses: Mapping[str, float]
    terms: tuple[PairTerm | FunctionTerm, ...]
    three_body: float = 0.0
    """C, in the constant −C/(m₁m₂m₃) of a baryon."""
    flux_tube: float = 0.0
    """σ/λ. Unless it is zero, a Y-shaped string replaces a baryon's pairwise linear term."""
    description: str = ""
    _: KW_ONLY
    parameters: Mapping[str, Formula] = frozendict()
    """Named numbers and formulas, which the terms' formulas can use."""
    trusted: InitVar[bool] = False
    """Whether to skip the checks, for a table that has passed them or was stored with a result."""
    label: str = field(init=False, compare=False)
    """What results call it. Only a built-in model goes by its bare name; any other has a mark of its content."""

    def __post_init__(self, trusted: bool) -> None:
        if not trusted:
            vars(self).update(self._checked_fields())
        mark = os.urandom(8).hex() if self.has_users_code else self.digest  # No two functions count as the same.
        published = self._published_table()
        is_published = published is not None and _digest(published) == mark
        name = f"{self.name}-modified" if published and not is_published else self.name
        label = published["name"] if published and is_published else f"{name}#{mark[:8]}"
        vars(self).update(
            name=name, label=label, masses=frozendict(self.masses), parameters=frozendict(self.parameters)
        )

    def _checked_fields(self) -> dict[str, Any]:
        if not all(isinstance(term, PairTerm | FunctionTerm) for term in self.terms):
            raise InputError(f"A term of {self.name} is neither a PairTerm nor a FunctionTerm: make it one.")
        if len({str(term.name).lower() for term in self.terms}) < len(self.terms):
            raise InputError(f"Two terms of {self.name} have one name: give each its own.")
        plain = [term for term in self.pair_terms if type(term) is PairTerm]
        tables = {term.name: tidied(term.to_dict(), f"terms.{term.name}.") for term in plain}
        try:
            table = checked(tidied(self.to_dict() | {"terms": {}}) | {"terms": tables}, not self.has_users_code)
        except InputError as error:
            raise InputError(f"In the model {self.name}, {error}") from None
        terms = [PairTerm.from_dict(t.name, table["terms"][t.name]) if t.name in tables else t for t in self.terms]
        return table | {"terms": tuple(terms)}

    def _published_table(self) -> dict[str, Any] | None:
        """That of the built-in model whose name this one has."""
        with suppress(InputError):
            return built_in_table(self.name)
        return None

    @property
    def is_built_in(self) -> bool:
        return "#" not in self.label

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

    def suits_channel_functions(self, sector: Sector, levels: int) -> bool:
        """Whether this is the ground level of two baryons, which Gaussians find best with the baryons frozen."""
        return sector.is_dibaryon and not sector.orbital and levels == 1 and self.is_pairwise(sector.quarks)

    @property
    def string_tension(self) -> float:
        """λ, of the linear term."""
        return float(sum(term.strength for term in self.linear_terms))

    @property
    def linear_terms(self) -> list[PairTerm]:
        quark = Quark(next(iter(self.masses)))  # Confinement is the same for every pair.
        return [term for term in self.terms_of(quark, quark) if (term.form, term.exponent) == ("power", 1)]

    def terms_of(self, a: Quark, b: Quark) -> list[PairTerm]:
        """The pair terms, with the numbers that their formulas have for this pair."""
        scope = Scope(self.parameters, self.masses, a.flavour + b.flavour)
        return [term.valued(scope) for term in self.pair_terms]

    def rest_mass(self, quarks: Sequence[Quark]) -> float:
        return sum(self.masses[quark.flavour] for quark in quarks)

    def three_body_shift(self, quarks: Sequence[Quark]) -> float:
        return -self.three_body / prod(self.masses[quark.flavour] for quark in quarks) if len(quarks) == 3 else 0.0

    def to_dict(self) -> dict[str, Any]:
        """The table of a model file, without what is at its default. It cannot hold a `FunctionTerm`."""
        terms = {term.name: term.to_dict() for term in self.pair_terms}
        options = {key: getattr(self, key) for key in ("description", "three_body", "flux_tube") if getattr(self, key)}
        parameters = {"parameters": dict(self.parameters)} if self.parameters else {}
        return {"name": self.name, **options, "masses": dict(self.masses), **parameters, "terms": terms}

    @classmethod
    def from_dict(cls, table: dict[str, Any]) -> Model:
        """From a table that is known to be sound."""
        terms = tuple(PairTerm.from_dict(name, term) for name, term in table["terms"].items())
        return cls(terms=terms, trusted=True, **{key: value for key, value in table.items() if key != "terms"})

    @cached_property
    def digest(self) -> str:
        """A hash of the physics in `to_dict`, whatever the model is called."""
        return _digest(self.to_dict())


def _digest(table: dict[str, Any]) -> str:
    physics = {
        key: value for key, value in with_formulas(table, spelling).items() if key not in ("name", "description")
    }
    text = json.dumps(json.loads(json.dumps(physics, default=float), parse_int=float), sort_keys=True)  # 1 is 1.0.
    return hashlib.sha256(text.encode()).hexdigest()[:20]

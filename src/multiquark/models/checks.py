"""What a model may say, in a file or in Python. Every message starts with the key at fault."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import fields
from itertools import combinations_with_replacement, pairwise
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, ValidationInfo

from multiquark.errors import InputError, suggestion
from multiquark.models.confinement import check_confinement, check_long_distance
from multiquark.models.formula_checks import (
    check_dimensions,
    check_parameters,
    check_symmetry,
    check_use,
    dimension_fault,
)
from multiquark.models.formulas import Scope, simplified
from multiquark.models.operators import FLAVOUR_OPERATORS, Operator
from multiquark.models.terms import REQUIRED, Form, PairTerm, formulas_in, pair_key, with_formulas
from multiquark.symmetry.parsing import read_quarks
from multiquark.symmetry.quarks import FLAVOURS, LIGHT_NAMES

ANY_FORM = ("form", "operator", "strength", "core", "mass_exponent", "reduced_mass_exponent", "pairs")
RESERVED_NAMES = ("rest", "kinetic", "trap", "three_body")
HEAVIEST = {"q": 20.0, "s": 20.0}
"""GeV. Any other flavour may weigh 200, more than the top quark."""


def _evaluated(value: object, info: ValidationInfo) -> object:
    """The context is the scope of one pair of flavours."""
    return info.context(value) if isinstance(value, str) and info.context else value


def _mass(value: object) -> object:
    if isinstance(value, str) and (fault := dimension_fault(Scope(), value, 1)):
        raise InputError(fault)
    return Scope()(value) if isinstance(value, str) else value


FORMULA = BeforeValidator(_evaluated)
type Exponent = Annotated[float, Field(ge=-4, le=4), FORMULA]
type Size = Annotated[float, Field(ge=-1e4, le=1e4)]
type BosonMass = Annotated[float, Field(ge=0.02, le=100), FORMULA]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Term(_Table):
    form: Form
    operator: list[Operator] = []
    strength: Annotated[Size, FORMULA] = 1.0
    exponent: Annotated[float, Field(ge=-1, le=2), FORMULA] = 0.0
    range: Annotated[float, Field(ge=0.01, le=50), FORMULA] = 0.0
    range_exponent: Exponent = 0.0
    core: Annotated[float, Field(ge=0, le=50), FORMULA] = 0.0
    mass_exponent: Exponent = 0.0
    reduced_mass_exponent: Exponent = 0.0
    mass: BosonMass = 0.0
    cutoff: BosonMass = 0.0
    pairs: dict[str, Annotated[Size, FORMULA]] = {}
    r: list[Annotated[float, Field(ge=0, le=500)]] = []
    values: list[Size] = []


class _Head(_Table):
    """All but the terms, whose formulas need it."""

    name: Annotated[str, Field(min_length=1, max_length=80)]
    description: str = ""
    three_body: Annotated[float, Field(ge=-1, le=1)] = 0.0
    flux_tube: Annotated[float, Field(ge=0, le=2)] = 0.0
    masses: Annotated[dict[str, Annotated[FiniteFloat, Field(ge=0.01), BeforeValidator(_mass)]], Field(min_length=1)]
    parameters: Annotated[dict[str, Any], Field(max_length=100)] = {}
    terms: Annotated[dict[str, Any], Field(max_length=32)]


class _Terms(_Table):
    terms: dict[str, _Term]


def tidied(table: dict[str, Any], path: str = "") -> dict[str, Any]:
    """With keys and keywords in one spelling, and operators as a list. A true is refused: it would count as 1."""
    tidy: dict[str, Any] = {}
    for typed, value in table.items():
        if not isinstance(typed, str) or ("Q" in typed and path.endswith(("masses.", "pairs."))):
            raise InputError(f"{path}{typed} names no one flavour: write c or b for a heavy quark, and q for u or d.")
        key = typed.strip().lower() if path.endswith("pairs.") else re.sub("[- ]", "_", typed.strip().lower())
        if path == "parameters.":  # Λ and λ are two things.
            key = unicodedata.normalize("NFKC", typed.strip())
        if key in tidy:
            raise InputError(f"{path}{key} is given twice: keep one.")
        if value is True or (value is False and path != "terms."):
            raise InputError(f"{path}{key} cannot be {str(value).lower()}: give its value.")
        if key == "operator" and isinstance(value, str | list | tuple):
            words = value.replace(",", " ").split() if isinstance(value, str) else value
            value = [
                str(word).strip().lower().replace("color", "colour").replace("flavor", "flavour") for word in words
            ]
        elif key == "form" and isinstance(value, str):
            value = value.strip().lower()
        tidy[key] = tidied(value, f"{path}{key}.") if isinstance(value, dict) else value
    return tidy


def checked(table: dict[str, Any], whole: bool = True) -> dict[str, Any]:
    """A tidied table, with its values in their proper types. If it is not the `whole` model, it need not confine."""
    table = _validated(_Head, table, None)
    masses, parameters, typed = table["masses"], table.get("parameters", {}), table["terms"]
    _check_masses(masses)
    check_parameters(parameters, masses)
    by_pair = {}
    for flavours in map("".join, combinations_with_replacement(masses, 2)):
        scope = Scope(parameters, masses, flavours)
        numbers = _validated(_Terms, {"terms": typed}, scope)["terms"]
        for name, term in numbers.items():
            _check_keys(name, term)
            check_dimensions(name, typed[name], term, scope)
            check_symmetry(name, typed[name], scope, Scope(parameters, masses, flavours[::-1]))
        by_pair[flavours] = [PairTerm.from_dict(name, term) for name, term in numbers.items()]
        if not any(map(formulas_in, typed.values())):
            break
    check_use(parameters, typed)
    check_long_distance(list(by_pair.values()))
    if whole:
        check_confinement(list(by_pair.values()), table.get("flux_tube", 0.0))
    terms = {name: _as_typed(name, term, typed[name], masses) for name, term in numbers.items()}
    return with_formulas(table | {"terms": terms}, simplified)


def _validated(schema: type[_Table], table: dict[str, Any], scope: Scope | None) -> dict[str, Any]:
    try:
        return schema.model_validate(table, context=scope).model_dump(exclude_unset=True)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda fault: fault["type"] == "extra_forbidden")
        raise InputError(_explained(fault)) from None


def _as_typed(name: str, numbers: dict[str, Any], typed: dict[str, Any], flavours: Iterable[str]) -> dict[str, Any]:
    formulas = formulas_in(typed)
    pairs = {key: formulas.get(f"pairs.{key}", factor) for key, factor in numbers.get("pairs", {}).items()}
    term = {key: formulas.get(key, value) for key, value in numbers.items()}
    return term | {"pairs": _pair_factors(name, pairs, [*flavours, *FLAVOURS])}


def _explained(fault: Any) -> str:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "missing":
        return f"{key} is missing: add it" + ("." if "." in key else ', or say extends = "AL1".')
    if fault["type"] == "model_type":
        return f"{key} cannot be {str(fault['input']).lower()[:30]}: give it a form and a strength, or leave it out."
    if fault["type"] == "extra_forbidden":
        known = [*_Head.model_fields, "extends"] if len(fault["loc"]) == 1 else list(_Term.model_fields)
        return f"{key} is not a known key: {suggestion(fault['loc'][-1], known)}."
    remedy = fault["msg"].removeprefix("Value error, ").replace("Input", "it")
    if fault["type"] in ("greater_than_equal", "less_than_equal") and not key.endswith("exponent"):
        remedy += " in powers of GeV, so give its unit if that is MeV or fm"
    return f"{key} cannot be {str(fault['input'])[:30]!r}: {remedy}."


def _check_masses(masses: dict[str, float]) -> None:
    for flavour, mass in masses.items():
        if flavour in tuple(LIGHT_NAMES):
            raise InputError(f"masses.{flavour} cannot be set: u and d share one mass, masses.q.")
        if not re.fullmatch("[b-z]", flavour):  # With an a, `bar` and `anti` could be read as quarks.
            raise InputError(f"masses.{flavour} is not a flavour: name one by a single letter from b to z.")
        if mass >= HEAVIEST.get(flavour, 200.0):
            raise InputError(
                f"masses.{flavour} = {mass:g} looks like MeV: masses are in GeV, so write {mass / 1000:g}."
            )


def _check_keys(name: str, term: dict[str, Any]) -> None:
    form, required = term["form"], REQUIRED[term["form"]]
    if name in RESERVED_NAMES:
        raise InputError(f"terms.{name} has the name of another part of the energy: rename it.")
    if missing := [key for key in required if key not in term]:
        raise InputError(f"terms.{name}.{missing[0]} is missing: a {form} term needs {' and '.join(required)}.")
    allowed = {
        *ANY_FORM,
        *required,
        *(["range_exponent"] if "range" in required else []),
        *["range"] * (form == "table"),
    }
    if unused := [field.name for field in fields(PairTerm) if field.name in term.keys() - allowed]:
        raise InputError(f"terms.{name}.{unused[0]} has no meaning in a {form} term: remove it, or change the form.")
    if len(set(term.get("operator", []))) < len(term.get("operator", [])):
        raise InputError(f"terms.{name}.operator names one operator twice: list each once.")
    if len(flavoured := [kind for kind in term.get("operator", []) if kind in FLAVOUR_OPERATORS]) > 1:
        raise InputError(f"terms.{name}.operator has both {flavoured[0]} and {flavoured[1]}: give each its own term.")
    if "cutoff" in required and term["cutoff"] < 1.001 * term["mass"]:
        raise InputError(f"terms.{name}.cutoff must lie above the boson's mass: raise it, or check their units.")
    if form == "table" and not 2 <= len(term["r"]) == len(term["values"]):
        raise InputError(f"terms.{name}.values must hold one number for each r, and two at least.")
    if any(a >= b for a, b in pairwise(term.get("r", []))):
        raise InputError(f"terms.{name}.r must rise from each point to the next: sort the table.")


def _pair_factors(name: str, pairs: dict[str, Any], flavours: Iterable[str]) -> dict[str, Any]:
    factors: dict[str, Any] = {}
    for typed, factor in pairs.items():
        try:
            a, b = (None, None) if typed == "other" else read_quarks(typed, flavours)
        except ValueError:
            raise InputError(f'terms.{name}.pairs.{typed} is not a pair: write one as cq or "cq~", or other.') from None
        if a and b and {a.flavour, b.flavour} & set(LIGHT_NAMES):
            raise InputError(f"terms.{name}.pairs.{typed} names u or d: write q, and use the isospin operator.")
        key = pair_key(a, b) if a and b else typed
        if factors.setdefault(key, factor) != factor:
            raise InputError(f"terms.{name}.pairs.{typed} is the same pair as {key}: keep one.")
    return factors

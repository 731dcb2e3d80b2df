"""What a model may say, in a file or in Python. Every message starts with the key at fault."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import fields
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from multiquark.errors import InputError, one_of
from multiquark.models.radial import NEGLIGIBLE
from multiquark.models.terms import REQUIRED, Form, Operator, PairTerm, pair_key
from multiquark.symmetry.parsing import read_quarks
from multiquark.symmetry.quarks import FLAVOURS, LIGHT_NAMES

ANY_FORM = ("form", "operator", "strength", "core", "mass_exponent", "reduced_mass_exponent", "pairs")
RESERVED_NAMES = ("rest", "kinetic", "trap", "three_body")
HEAVIEST = {"q": 20.0, "s": 20.0}
"""GeV. Any other flavour may weigh 200, more than the top quark."""

type Exponent = Annotated[float, Field(ge=-4, le=4)]
type Size = Annotated[float, Field(ge=-1e4, le=1e4)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Term(_Table):
    form: Form
    operator: list[Operator] = []
    strength: Size = 1.0
    exponent: Annotated[float, Field(ge=-1, le=2)] = 0.0
    range: Annotated[float, Field(ge=0.01, le=50)] = 0.0
    range_exponent: Exponent = 0.0
    core: Annotated[float, Field(ge=0, le=50)] = 0.0
    mass_exponent: Exponent = 0.0
    reduced_mass_exponent: Exponent = 0.0
    pairs: dict[str, Size] = {}
    r: list[Annotated[float, Field(ge=0, le=500)]] = []
    values: list[Size] = []


class _File(_Table):
    name: Annotated[str, Field(min_length=1, max_length=80)]
    description: str = ""
    three_body: Annotated[float, Field(ge=-1, le=1)] = 0.0
    flux_tube: Annotated[float, Field(ge=0, le=2)] = 0.0
    masses: dict[str, Annotated[FiniteFloat, Field(ge=0.01)]]
    terms: Annotated[dict[str, _Term], Field(max_length=32)]


def tidied(table: dict[str, Any], path: str = "") -> dict[str, Any]:
    """With keys and keywords in one spelling, and operators as a list. A true is refused: it would count as 1."""
    tidy: dict[str, Any] = {}
    for typed, value in table.items():
        if not isinstance(typed, str) or ("Q" in typed and path.endswith(("masses.", "pairs."))):
            raise InputError(f"{path}{typed} names no one flavour: write c or b for a heavy quark, and q for u or d.")
        key = typed.strip().lower() if path.endswith("pairs.") else re.sub("[- ]", "_", typed.strip().lower())
        if key in tidy:
            raise InputError(f"{path}{key} is given twice: keep one.")
        if value is True or (value is False and path != "terms."):
            raise InputError(f"{path}{key} cannot be {str(value).lower()}: give its value.")
        if key == "operator" and isinstance(value, str | list | tuple):
            words = value.replace(",", " ").split() if isinstance(value, str) else value
            value = [str(word).strip().lower().replace("color", "colour") for word in words]
        elif key == "form" and isinstance(value, str):
            value = value.strip().lower()
        tidy[key] = tidied(value, f"{path}{key}.") if isinstance(value, dict) else value
    return tidy


def checked(table: dict[str, Any], whole: bool = True) -> dict[str, Any]:
    """A tidied table, with its values in their proper types. If it is not the `whole` model, it need not confine."""
    try:
        table = _File.model_validate(table).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(
            _explained(max(error.errors(), key=lambda fault: fault["type"] == "extra_forbidden"))
        ) from None
    _check_masses(table["masses"])
    for name, term in table["terms"].items():
        _check_keys(name, term)
        term["pairs"] = _pair_factors(name, term.get("pairs", {}), table["masses"])
    terms = [PairTerm.from_dict(name, term) for name, term in table["terms"].items()]
    for term in terms:
        _check_long_distance(term)
    if whole:
        _check_confinement(terms, table.get("flux_tube", 0.0))
    return table


def _explained(fault: Any) -> str:
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "missing":
        return f"{key} is missing: add it" + ("." if "." in key else ', or say extends = "AL1".')
    if fault["type"] == "model_type":
        return f"{key} cannot be {str(fault['input']).lower()[:30]}: give it a form and a strength, or leave it out."
    if fault["type"] == "extra_forbidden":
        known = [*_File.model_fields, "extends"] if len(fault["loc"]) == 1 else list(_Term.model_fields)
        return f"{key} is not a known key: {suggestion(fault['loc'][-1], known)}."
    return f"{key} cannot be {str(fault['input'])[:30]!r}: {fault['msg'].replace('Input', 'it')}."


def suggestion(key: str, known: Iterable[str]) -> str:
    return f"use {one_of(difflib.get_close_matches(key, list(known), 1, 0.75) or known)}"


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
    if missing := [flavour for flavour in FLAVOURS if flavour not in masses]:
        raise InputError(f'masses.{missing[0]} is missing: give it in GeV, or say extends = "AL1".')


def _check_keys(name: str, term: dict[str, Any]) -> None:
    form, required = term["form"], REQUIRED[term["form"]]
    if name in RESERVED_NAMES:
        raise InputError(f"terms.{name} has the name of another part of the energy: rename it.")
    if missing := [key for key in required if key not in term]:
        raise InputError(f"terms.{name}.{missing[0]} is missing: a {form} term needs {' and '.join(required)}.")
    allowed = {*ANY_FORM, *required, *(["range_exponent"] if "range" in required else [])}
    if unused := [field.name for field in fields(PairTerm) if field.name in term.keys() - allowed]:
        raise InputError(f"terms.{name}.{unused[0]} has no meaning in a {form} term: remove it, or change the form.")
    if len(set(term.get("operator", []))) < len(term.get("operator", [])):
        raise InputError(f"terms.{name}.operator names one operator twice: list each once.")
    if form == "table" and not 2 <= len(term["r"]) == len(term["values"]):
        raise InputError(f"terms.{name}.values must hold one number for each r, and two at least.")
    if any(a >= b for a, b in pairwise(term.get("r", []))):
        raise InputError(f"terms.{name}.r must rise from each point to the next: sort the table.")


def _pair_factors(name: str, pairs: dict[str, float], flavours: Iterable[str]) -> dict[str, float]:
    factors: dict[str, float] = {}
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


def _check_long_distance(term: PairTerm) -> None:
    """A term that does not vanish far away must cancel between colour singlets, or there are no thresholds."""
    if not term.strength:
        return
    if term.form == "power" and term.exponent > 0:
        if term.operator != ("colour",):
            raise InputError(f'terms.{term.name}.operator must be ["colour"], for a term that grows with distance.')
        if uneven := [key for key in ("pairs", "mass_exponent", "reduced_mass_exponent") if getattr(term, key)]:
            raise InputError(
                f"terms.{term.name}.{uneven[0]} makes confinement differ between pairs, which leaves the energy of "
                "two hadrons with no lower bound: remove it."
            )
    level = abs(term.values[-1]) > NEGLIGIBLE if term.form == "table" else term.form == "power" and term.exponent == 0
    if level and "colour" not in term.operator:
        remedy = "end its values with 0" if term.form == "table" else "choose a form that falls off"
        raise InputError(
            f"terms.{term.name} would act between hadrons at any distance: add colour to its operator, or {remedy}."
        )


def _check_confinement(terms: list[PairTerm], flux_tube: float) -> None:
    growing = [term for term in terms if term.form == "power" and term.exponent > 0]
    if not growing:
        raise InputError(
            'terms has none that confines: add one with form = "power", operator = ["colour"], and a positive '
            "strength and exponent."
        )
    steepest = max(growing, key=lambda term: (term.strength != 0, term.exponent))
    if sum(term.strength for term in growing if term.exponent == steepest.exponent) <= 0:
        raise InputError(f"terms.{steepest.name}.strength must be positive, or the potential does not confine.")
    if flux_tube and {(term.exponent, term.core) for term in growing if term.strength} != {(1, 0)}:
        raise InputError("flux_tube replaces linear confinement, which this model lacks: remove it.")

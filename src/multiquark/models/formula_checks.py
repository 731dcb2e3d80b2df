"""The slips that a model's formulas can hide: a wrong unit, a misspelt parameter, or masses in one order."""

from collections.abc import Mapping
from math import isclose, isfinite
from typing import Any

from multiquark.errors import InputError, suggestion
from multiquark.models.built_in import BUILT_IN, built_in_table
from multiquark.models.formulas import FUNCTIONS, PAIR_NAMES, UNITS, Scope, names_in
from multiquark.models.terms import formulas_in

DIMENSIONS = {"range": -1, "core": -1, "mass": 1, "cutoff": 1}
"""As powers of GeV."""
STRENGTH_DIMENSIONS = {
    **dict.fromkeys(("coulomb", "yukawa", "hyperfine", "pseudoscalar", "scalar"), 0),
    **dict.fromkeys(("power", "screened", "gaussian", "exponential"), 1),
}
"""A power adds its exponent."""


def check_parameters(parameters: Mapping[str, Any], masses: Mapping[str, float]) -> None:
    reserved = {*FUNCTIONS, *PAIR_NAMES, "pi", *(f"m_{flavour}" for flavour in masses)}
    for name, value in parameters.items():
        if not name.isidentifier():
            raise InputError(f"parameters.{name[:30]} is no name: use letters, digits and _, with a letter first.")
        if name in reserved or name.lower() in map(str.lower, UNITS):
            raise InputError(f"parameters.{name} already means a mass, a unit or a function: rename it.")
        if not (isinstance(value, str) or (isinstance(value, int | float) and isfinite(value))):
            raise InputError(f"parameters.{name} cannot be {str(value)[:30]!r}: give a number or a formula.")
    for name, value in parameters.items():
        try:
            names_in(value)
        except InputError as error:
            raise InputError(f"parameters.{name} cannot be {value[:30]!r}: {error}.") from None
    for name, value in parameters.items():
        try:
            Scope(parameters, masses, 2 * next(iter(masses)))(value)
        except InputError as error:
            raise InputError(f"parameters.{name} cannot be {value[:30]!r}: {error}.") from None


def check_use(parameters: Mapping[str, Any], terms: Mapping[str, Mapping[str, Any]]) -> None:
    """An unused parameter is most likely a misspelt one. Those of built-in models may outlive their terms."""
    formulas = [*parameters.values(), *(formula for term in terms.values() for formula in formulas_in(term).values())]
    used = sorted({name for formula in formulas for name in names_in(formula)} & parameters.keys())
    for name in (name for name in parameters if name not in used):
        if not any(name in (built_in_table(model) or {}).get("parameters", ()) for model in BUILT_IN):
            raise InputError(
                f"parameters.{name} is in no formula: remove it{f', or {suggestion(name, used)}' if used else ''}."
            )


def dimension_fault(scope: Scope, formula: str, wanted: float) -> str | None:
    """What is wrong with its units, where it has them."""
    if (found := scope.dimension(formula)) is None or isclose(found, wanted, abs_tol=1e-2):
        return None
    names = {-1: "a length", 0: "a pure number", 1: "an energy"}
    has, needs = (names.get(power, f"in GeV^{power:g}") for power in (found, wanted))  # type: ignore[call-overload]
    return f"its units make it {has}, and it must be {needs}"


def check_dimensions(name: str, typed: Mapping[str, Any], numbers: Mapping[str, Any], scope: Scope) -> None:
    """Exponents of the masses take those in GeV, which leaves a field's own dimension open."""
    wanted = {key: power for key, power in DIMENSIONS.items() if key != "range" or not numbers.get("range_exponent")}
    scales = [
        numbers.get("mass_exponent"),
        numbers.get("reduced_mass_exponent"),
        formulas_in({"pairs": typed.get("pairs", {})}),
    ]
    if numbers["form"] in STRENGTH_DIMENSIONS and not any(scales):
        wanted["strength"] = STRENGTH_DIMENSIONS[numbers["form"]] + numbers.get("exponent", 0)
    for key, formula in formulas_in(typed).items():
        if key in wanted and (fault := dimension_fault(scope, formula, wanted[key])):
            raise InputError(f"terms.{name}.{key} cannot be {formula[:30]!r}: {fault}.")


def check_symmetry(name: str, typed: Mapping[str, Any], scope: Scope, reverse: Scope) -> None:
    for key, formula in formulas_in(typed).items():
        try:
            is_symmetric = isclose(scope(formula), reverse(formula), rel_tol=1e-9, abs_tol=1e-12)
        except InputError:
            is_symmetric = False
        if not is_symmetric:
            raise InputError(f"terms.{name}.{key} changes when m_i and m_j change places: make it symmetric in them.")

"""The rules under which a model has hadrons and thresholds. They take the terms' numbers for each pair of flavours."""

from collections.abc import Sequence

from multiquark.errors import InputError
from multiquark.models.radial import NEGLIGIBLE
from multiquark.models.terms import NUMBERS, PairTerm

type TermsByPair = Sequence[Sequence[PairTerm]]


def _grows(term: PairTerm) -> bool:
    return bool(term.form == "power" and term.exponent > 0)


def _uneven_keys(versions: Sequence[PairTerm]) -> list[str]:
    """Those by which a term differs between pairs."""
    keys = ("pairs", "mass_exponent", "reduced_mass_exponent", "range_exponent")
    varying = [key for key in NUMBERS if len({round(getattr(term, key), 12) for term in versions}) > 1]
    return [key for key in keys if getattr(versions[0], key)] + varying


def check_long_distance(by_pair: TermsByPair) -> None:
    """A term that does not vanish far away must cancel between colour singlets, or there are no thresholds."""
    for versions in zip(*by_pair, strict=True):
        for term in (term for term in versions if term.strength):
            if _grows(term) and term.operator != ("colour",):
                raise InputError(f'terms.{term.name}.operator must be ["colour"], for a term that grows with distance.')
            if _grows(term) and (uneven := _uneven_keys(versions)):
                raise InputError(
                    f"terms.{term.name}.{uneven[0]} makes confinement differ between pairs, which leaves the energy of "
                    "two hadrons with no lower bound: remove it."
                )
            _check_level(term)


def _check_level(term: PairTerm) -> None:
    is_level = term.form == "screened" or (term.form, term.exponent) == ("power", 0)
    is_level = abs(term.values[-1]) > NEGLIGIBLE if term.form == "table" else is_level
    remedy = "end its values with 0" if term.form == "table" else "choose a form that falls off"
    if {"exchange", "flavour"} & set(term.operator) and (is_level or term.form in ("power", "coulomb")):
        raise InputError(f"terms.{term.name} would exchange flavours at any distance: {remedy} within a range.")
    if is_level and "colour" not in term.operator:
        raise InputError(
            f"terms.{term.name} would act between hadrons at any distance: add colour to its operator, or {remedy}."
        )


def check_confinement(by_pair: TermsByPair, flux_tube: float) -> None:
    for terms in by_pair:
        growing = list(filter(_grows, terms))
        screened = [term for term in terms if (term.form, term.operator) == ("screened", ("colour",))]
        if not (confining := growing if any(term.strength for term in growing) else screened or growing):
            raise InputError(
                'terms has none that confines: add one with form = "power" or "screened", operator = ["colour"], and '
                "a positive strength."
            )
        steepest = max(confining, key=lambda term: (term.strength != 0, term.exponent))
        if sum(term.strength for term in confining if term.exponent == steepest.exponent) <= 0:
            raise InputError(f"terms.{steepest.name}.strength must be positive, or the potential does not confine.")
        if flux_tube and {(term.exponent, term.core) for term in confining if term.strength} != {(1, 0)}:
            raise InputError("flux_tube replaces linear confinement, which this model lacks: remove it.")

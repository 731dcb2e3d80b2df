"""Quarks and quantum numbers, as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product

from multiquark.errors import InputError, one_of
from multiquark.symmetry.quarks import (
    FLAVOURS,
    LIGHT_NAMES,
    MAX_QUARKS,
    Quark,
    canonical,
    content_name,
    is_colourless,
    isospins,
    spins,
)
from multiquark.symmetry.sector import MAX_ORBITAL, WAVES, Sector

type QuantumNumber = Fraction | int | float | str

SIGN_NAMES = {"+": ("+", "+1", "1", "even", "plus", "positive"), "-": ("-", "-1", "odd", "minus", "negative")}


def parse_sector(
    name: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    flavours: Iterable[str] = FLAVOURS,
) -> Sector:
    """The system that a user means by a name, in any spelling, and its quantum numbers."""
    label, quarks, allowed = _read_content(name, flavours)
    chosen = _choose(label, {"isospin": isospin, "spin": spin}, allowed)
    return Sector(quarks, chosen["isospin"], chosen["spin"])


def sectors_named(name: str, flavours: Iterable[str] = FLAVOURS) -> list[Sector]:
    """One for each isospin and spin that a name allows."""
    _, quarks, allowed = _read_content(name, flavours)
    return [Sector(quarks, *numbers) for numbers in product(allowed["isospin"], allowed["spin"])]


def _read_content(name: str, flavours: Iterable[str]) -> tuple[str, tuple[Quark, ...], dict[str, list[Fraction]]]:
    """A name for messages, the quarks, and the quantum numbers possible."""
    typed = read_quarks(name, flavours)
    quarks = canonical([Quark("q" if letter in LIGHT_NAMES else letter, anti) for letter, anti in typed])
    _check_content(quarks)
    if missing := [quark.flavour for quark in quarks if quark.flavour not in flavours]:
        raise InputError(
            f"This model has no {missing[0]} quark: add masses.{missing[0]} to it, or use only {one_of(flavours)}."
        )
    lowest = _lowest_isospin(typed)
    allowed = {"isospin": [value for value in isospins(quarks) if value >= lowest], "spin": spins(quarks)}
    return content_name(typed if lowest else quarks), quarks, allowed


_LATEX_BAR = re.compile(r"\\(?:bar|overline)\s*(?:\{([a-z\s]+)\}|([a-z]))")
_SEPARATORS = re.compile(r"\\[ ,;!]|[\s,;$(){}\[\]]")
_QUARK = re.compile(r"(anti[-_]?)?([a-z])(~|[-_]?bar|[\u0303-\u0305\u223c])?[-_]?")


def read_quarks(name: str, flavours: Iterable[str]) -> list[Quark]:
    """The quarks as typed, with u and d still told apart."""
    if not isinstance(name, str):
        raise InputError(f"A system is named by text such as 'bbqqb~', not by {name!r}.")
    if "Q" in name:
        raise InputError("Q stands for either heavy quark, so write c or b, or lower-case q for a light quark.")
    text = unicodedata.normalize("NFKD", name).lower()
    text = _LATEX_BAR.sub(lambda bar: re.sub("[a-z]", r"\g<0>~", bar[1] or bar[2]), text)
    text = _SEPARATORS.sub("", text)
    quarks, position, added = [], 0, sorted(set(flavours) - set(FLAVOURS))
    while position < len(text):
        match = _QUARK.match(text, position)
        if match is None or (match[1] and match[3]) or match[2] not in (*LIGHT_NAMES, *FLAVOURS, *added):
            raise InputError(
                f"Cannot read {text[position : position + 12]!r} in {name[:40]!r}: the flavours are q (or u, d), "
                f"{', '.join(['s', 'c', *added])} and b, and one ~ after a letter makes an antiquark, as in bbqqb~."
            )
        quarks.append(Quark(match[2], bool(match[1] or match[3])))
        position = match.end()
    return quarks


def _check_content(quarks: Sequence[Quark]) -> None:
    if not 2 <= len(quarks) <= MAX_QUARKS:
        raise InputError(
            f"A system has 2 to {MAX_QUARKS} quarks and antiquarks, such as cc~ or bbqqb~, not {len(quarks)}."
        )
    if not is_colourless(quarks):
        raise InputError(
            f"{content_name(quarks)} has no colour singlet: quarks minus antiquarks must be a multiple of 3, "
            "as in qq~, qqq, qqq~q~, qqqqq~, qqqq~q~q~ or qqqqqq."
        )


def _lowest_isospin(typed: Sequence[Quark]) -> Fraction:
    """The smallest |I₃| of the named u and d quarks together with the unnamed light ones."""
    twice = sum({"u": 1, "d": -1}.get(letter, 0) * (-1 if anti else 1) for letter, anti in typed)
    return Fraction(max(abs(twice) - sum(letter in "qn" for letter, _ in typed), 0), 2)


def _choose(
    label: str, given: dict[str, QuantumNumber | None], allowed: dict[str, list[Fraction]]
) -> dict[str, Fraction]:
    """Each quantum number as given, or its only possible value."""
    chosen = {kind: values[0] for kind, values in allowed.items() if len(values) == 1}
    for kind, value in given.items():
        if value is not None:
            number = read_number(value)
            if number is None or number not in allowed[kind]:
                shown = repr(str(value)[:20]) if number is None else " ".join(str(value).split())[:20]
                raise InputError(f"{label} cannot have {kind} {shown}: it can be {one_of(allowed[kind])}.")
            chosen[kind] = number
    if missing := [f"its {kind} ({one_of(allowed[kind])})" for kind in allowed if kind not in chosen]:
        raise InputError(f"{label} needs {' and '.join(missing)}.")
    return chosen


def read_number(value: QuantumNumber) -> Fraction | None:
    """5/2, 2.5, 2,5, 2½ or a spreadsheet's 2 1/2 as a fraction."""
    text = unicodedata.normalize("NFKC", str(value).replace("½", ".5")).replace("\u2044", "/").replace(",", ".")
    text = re.sub(r"(?<=\d) +1/2\s*$", ".5", text)
    decimal = r"[+-]?(?:\d{1,9}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][+-]?\d\d?)?"
    match = re.fullmatch(rf"\s*({decimal})\s*(?:/\s*([1-9]\d{{0,8}})\s*)?", text)
    return Fraction(match[1]) / int(match[2] or 1) if match else None


def read_orbital(orbital: QuantumNumber) -> int:
    text = str(orbital).strip().upper()
    for value in range(MAX_ORBITAL + 1):
        if text == WAVES[value] or read_number(text) == value:
            return value
    raise InputError(f"The orbital momentum cannot be {text[:20]}: it can be {one_of(range(MAX_ORBITAL + 1))}.")


def read_sign(typed: object, kind: str = "charge parity") -> str:
    text = re.sub("[−–]", "-", str(typed).strip().lower()).removesuffix(".0")
    for sign, names in SIGN_NAMES.items():
        if text in names:
            return sign
    raise InputError(f"The {kind} cannot be {str(typed)[:20]!r}: give + or -.")


def with_charge_parity(sector: Sector, sign: str | None) -> Sector:
    if sign and sign not in sector.charge_parities:
        cause = f"it has C = {sector.charge_parities}" if sector.charge_parities else "it is not its own antiparticle"
        raise InputError(f"{sector} cannot have the charge parity {sign}, since {cause}: leave that out.")
    return sector.with_charge_parity(sign)

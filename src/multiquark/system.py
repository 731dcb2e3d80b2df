"""Quarks and quantum numbers: what a user names, and how it splits into hadrons."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product
from math import factorial, prod
from typing import NamedTuple

from multiquark.errors import InputError, one_of

FLAVOURS = "bcsq"
"""Heaviest first, which is their order in a canonical name. A model's added flavours come before them."""
LIGHT_NAMES = "udn"
"""Other ways to type q."""
MAX_QUARKS = 6
WAVES = "SPDFGHI"
"""The letter of each orbital momentum."""

type QuantumNumber = Fraction | int | float | str
type Cluster = tuple[int, ...]
"""The places of some quarks in a system's canonical name."""


class Quark(NamedTuple):
    flavour: str
    anti: bool = False

    def __str__(self) -> str:
        return self.flavour + "~" * self.anti

    @property
    def rank(self) -> tuple[bool, int, str]:
        """The canonical order: quarks before antiquarks, heavier first."""
        return self.anti, FLAVOURS.find(self.flavour), self.flavour


@dataclass(frozen=True)
class System:
    """Quarks in canonical order, with total isospin I, quark spin S and orbital momentum L."""

    quarks: tuple[Quark, ...]
    isospin: Fraction
    spin: Fraction
    orbital: int = 0

    @property
    def name(self) -> str:
        return content_name(self.quarks)

    @property
    def parity(self) -> str:
        """(−1)^L, and a factor −1 for each antiquark."""
        return "+-"[(self.orbital + sum(quark.anti for quark in self.quarks)) % 2]

    @property
    def is_hadron(self) -> bool:
        """A meson or baryon, which cannot split into colour singlets."""
        return len(self.quarks) <= 3

    @property
    def permutations(self) -> int:
        """The number of permutations of identical quarks."""
        return prod(map(factorial, Counter(self.quarks).values()))

    def conjugate(self) -> System:
        return replace(self, quarks=canonical([Quark(quark.flavour, not quark.anti) for quark in self.quarks]))

    def __str__(self) -> str:
        orbital = f", L = {self.orbital}" if self.orbital else ""
        return f"{self.name} (I = {self.isospin}, S = {self.spin}{orbital})"


def canonical(quarks: Sequence[Quark]) -> tuple[Quark, ...]:
    return tuple(sorted(quarks, key=lambda quark: quark.rank))


def content_name(quarks: Sequence[Quark]) -> str:
    return "".join(map(str, quarks))


def light_places(quarks: Sequence[Quark]) -> Cluster:
    """Where the quarks that carry isospin are."""
    return tuple(place for place, quark in enumerate(quarks) if quark.flavour == "q")


def spins(quarks: Sequence[Quark]) -> list[Fraction]:
    return _totals(len(quarks))


def isospins(quarks: Sequence[Quark]) -> list[Fraction]:
    return _totals(len(light_places(quarks)))


def _totals(doublets: int) -> list[Fraction]:
    return [Fraction(twice, 2) for twice in range(doublets % 2, doublets + 1, 2)]


def is_colourless(quarks: Sequence[Quark]) -> bool:
    return sum(-1 if quark.anti else 1 for quark in quarks) % 3 == 0


def partitions(quarks: Sequence[Quark]) -> list[tuple[Cluster, ...]]:
    """The ways to split into two or more colour singlets, one for each set of cluster contents."""
    distinct: dict[tuple[str, ...], tuple[Cluster, ...]] = {}
    for clusters in _singlet_partitions(quarks, tuple(range(len(quarks)))):
        contents = sorted(content_name([quarks[place] for place in cluster]) for cluster in clusters)
        distinct.setdefault(tuple(contents), tuple(sorted(clusters, key=len)))
    return [clusters for clusters in distinct.values() if len(clusters) > 1]


def _singlet_partitions(quarks: Sequence[Quark], places: Cluster) -> Iterator[tuple[Cluster, ...]]:
    if not places:
        yield ()
    for size in range(1, len(places)):
        for partners in combinations(places[1:], size):
            cluster = (places[0], *partners)
            if is_colourless([quarks[place] for place in cluster]):
                rest = tuple(place for place in places if place not in cluster)
                yield from ((cluster, *others) for others in _singlet_partitions(quarks, rest))


def parse_system(
    name: str,
    isospin: QuantumNumber | None = None,
    spin: QuantumNumber | None = None,
    flavours: Iterable[str] = FLAVOURS,
) -> System:
    """The system that a user means by a name, in any spelling, and its quantum numbers."""
    label, quarks, allowed = _read_content(name, flavours)
    chosen = _choose(label, {"isospin": isospin, "spin": spin}, allowed)
    return System(quarks, chosen["isospin"], chosen["spin"])


def systems_named(name: str, flavours: Iterable[str] = FLAVOURS) -> list[System]:
    """One for each isospin and spin that a name allows."""
    _, quarks, allowed = _read_content(name, flavours)
    return [System(quarks, *numbers) for numbers in product(allowed["isospin"], allowed["spin"])]


def _read_content(name: str, flavours: Iterable[str]) -> tuple[str, tuple[Quark, ...], dict[str, list[Fraction]]]:
    """A name for messages, the quarks, and the quantum numbers possible."""
    typed = read_quarks(name, flavours)
    quarks = canonical([Quark("q" if letter in LIGHT_NAMES else letter, anti) for letter, anti in typed])
    _check_content(quarks)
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

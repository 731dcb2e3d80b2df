"""Quarks, the totals that they can couple to, and how they split into colour singlets."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

FLAVOURS = "bcsq"
"""Heaviest first, which is their order in a canonical name. A model's added flavours come before them."""
LIGHT_NAMES = "udn"
"""Other ways to type q."""
MAX_QUARKS = 6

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

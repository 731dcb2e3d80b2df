"""The mesons and baryons that a quark content can form."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np

from multiquark.symmetry.channels import Channels
from multiquark.symmetry.names import hadron_name
from multiquark.symmetry.quarks import FLAVOURS, Quark, canonical, isospins, spins
from multiquark.symmetry.sector import WAVES, Sector


@dataclass(frozen=True)
class Hadron:
    """One level of a sector."""

    sector: Sector
    level: int = 0

    @property
    def name(self) -> str:
        sector = self.sector
        if not sector.is_hadron:
            return f"T[{sector}]" + "'" * self.level
        if sector.orbital != lowest_orbital(sector):
            return f"{hadron_name(sector)}({self.level + 1}{WAVES[sector.orbital]})"
        if self.level < low_levels(sector):
            return hadron_name(sector) + "'" * self.level
        return f"{hadron_name(sector)}({self.level - low_levels(sector) + 2}{WAVES[sector.orbital]})"

    @property
    def is_excited(self) -> bool:
        """In space, and so not among the `ground_states`."""
        sector = self.sector
        return sector.is_hadron and (sector.orbital != lowest_orbital(sector) or self.level >= low_levels(sector))

    def conjugate(self) -> Hadron:
        return Hadron(self.sector.conjugate(), self.level)


@cache
def _s_wave_levels(sector: Sector) -> int:
    """The number of antisymmetric channels, which a symmetric spatial state needs."""
    channels = Channels(sector)
    return round(float(np.mean([np.trace(channels.permutation(p)) for p in channels.identical_permutations()])))


def lowest_orbital(sector: Sector) -> int:
    """0, or 1 where the Pauli principle leaves no S-wave state."""
    return 0 if _s_wave_levels(sector) else 1


def low_levels(sector: Sector) -> int:
    """How many levels lie below the first spatial excitation: two for Ξc and Ξc′."""
    return max(_s_wave_levels(sector), 1)


def ground_states(quarks: tuple[Quark, ...]) -> Iterator[Hadron]:
    """The low levels of two or three quarks, for every isospin and spin."""
    for isospin, spin in product(isospins(quarks), spins(quarks)):
        sector = Sector(quarks, isospin, spin)
        sector = replace(sector, orbital=lowest_orbital(sector))
        yield from (Hadron(sector, level) for level in range(low_levels(sector)))


def excitations(hadron: Hadron) -> list[Hadron]:
    """The first orbital and radial excitations of a ground state."""
    sector = hadron.sector
    orbital = [Hadron(replace(sector, orbital=L)) for L in (sector.orbital - 1, sector.orbital + 1) if L >= 0]
    return [*orbital, Hadron(sector, low_levels(sector))]


def all_hadrons(flavours: Iterable[str] = FLAVOURS) -> list[Hadron]:
    """Every meson, then every baryon, from light to heavy; antiparticles are left out."""
    kinds = canonical(list(map(Quark, flavours)))
    mesons = [(a, b._replace(anti=True)) for a, b in combinations_with_replacement(kinds, 2)]
    baryons = list(combinations_with_replacement(kinds, 3))
    return [*ground_states(quarks) for quarks in mesons[::-1] + baryons[::-1]]

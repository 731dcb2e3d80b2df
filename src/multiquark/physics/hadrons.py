"""The mesons and baryons that a quark content can form."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from multiquark.channels import Channels
from multiquark.physics.names import hadron_name
from multiquark.system import FLAVOURS, WAVES, Quark, System, canonical, isospins, spins


@dataclass(frozen=True)
class Hadron:
    """One level of a system."""

    system: System
    level: int = 0

    @property
    def name(self) -> str:
        system = self.system
        if not system.is_hadron:
            return f"T[{system}]"
        if system.orbital != lowest_orbital(system):
            return f"{hadron_name(system)}({self.level + 1}{WAVES[system.orbital]})"
        if self.level < low_levels(system):
            return hadron_name(system) + "'" * self.level
        return f"{hadron_name(system)}({self.level - low_levels(system) + 2}{WAVES[system.orbital]})"


class Level(NamedTuple):
    """What a threshold needs of a hadron."""

    energy: float
    """An upper bound, without the rest masses."""
    error: float
    """Its distance from convergence."""
    size: float
    """⟨x²⟩."""


type Spectrum = Callable[[Hadron], Level]


@cache
def _s_wave_levels(system: System) -> int:
    """The number of antisymmetric channels, which a symmetric spatial state needs."""
    channels = Channels(system)
    return round(float(np.mean([np.trace(channels.permutation(p)) for p in channels.identical_permutations()])))


def lowest_orbital(system: System) -> int:
    """0, or 1 where the Pauli principle leaves no S-wave state."""
    return 0 if _s_wave_levels(system) else 1


def low_levels(system: System) -> int:
    """How many levels lie below the first spatial excitation: two for Ξc and Ξc′."""
    return max(_s_wave_levels(system), 1)


def ground_states(quarks: tuple[Quark, ...]) -> Iterator[Hadron]:
    """The low levels of two or three quarks, for every isospin and spin."""
    for isospin, spin in product(isospins(quarks), spins(quarks)):
        system = System(quarks, isospin, spin)
        system = replace(system, orbital=lowest_orbital(system))
        yield from (Hadron(system, level) for level in range(low_levels(system)))


def excitations(hadron: Hadron) -> list[Hadron]:
    """The first orbital and radial excitations of a ground state."""
    system = hadron.system
    orbital = [Hadron(replace(system, orbital=L)) for L in (system.orbital - 1, system.orbital + 1) if L >= 0]
    return [*orbital, Hadron(system, low_levels(system))]


def all_hadrons(flavours: Iterable[str] = FLAVOURS) -> list[Hadron]:
    """Every meson, then every baryon, from light to heavy; antiparticles are left out."""
    kinds = canonical(list(map(Quark, flavours)))
    mesons = [(a, b._replace(anti=True)) for a, b in combinations_with_replacement(kinds, 2)]
    baryons = list(combinations_with_replacement(kinds, 3))
    return [*ground_states(quarks) for quarks in mesons[::-1] + baryons[::-1]]

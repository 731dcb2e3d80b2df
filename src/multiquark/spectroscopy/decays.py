"""What a bound state can decay into, by given masses and the conservation laws. No widths."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Literal, NamedTuple

from multiquark.spectroscopy.library import Library
from multiquark.spectroscopy.thresholds import binding, low_thresholds
from multiquark.symmetry.hadron import Hadron, ground_states
from multiquark.symmetry.quarks import Quark, isospins, partitions, spins
from multiquark.symmetry.sector import Sector
from multiquark.symmetry.selection import decay_wave

PION = Hadron(Sector((Quark("q"), Quark("q", anti=True)), Fraction(1), Fraction(0)))

type Kind = Literal["two-hadron", "pion", "radiative", "annihilation", "weak"]
type Mass = Callable[[Hadron], float]


class Decay(NamedTuple):
    kind: Kind
    products: tuple[str, ...] = ()
    wave: int | None = None
    """The lowest orbital momentum between the two hadrons, or of the pion."""
    release: float | None = None
    """The energy set free."""


def open_decays(
    sector: Sector, constituents: Sequence[Hadron], energy: float, mass: Mass, library: Library
) -> list[Decay]:
    """For a state of this energy, rest masses included, whose lowest threshold has these hadrons."""
    lighter = [hadrons for hadrons in _final_states(sector) if sum(map(mass, hadrons)) < energy]
    decays = [
        Decay("two-hadron", _names(hadrons), wave, energy - sum(map(mass, hadrons)))
        for hadrons in lighter
        if len(hadrons) == 2 and (wave := decay_wave(sector, *hadrons)) is not None
    ]
    decays += _emissions(constituents, energy, mass, "q" in library.model.masses)
    if lighter and not decays:  # A photon can carry off any quantum numbers.
        lightest = min(lighter, key=lambda hadrons: sum(map(mass, hadrons)))
        decays.append(Decay("radiative", (*_names(lightest), "gamma"), None, energy - sum(map(mass, lightest))))
    annihilations = [Decay("annihilation", (f"{flavour}{flavour}~",)) for flavour in hidden_flavours(sector)]
    if not decays and not annihilations:  # Only then is it worth solving the other sectors.
        decays += _lower_multiquarks(sector, energy, mass, library)
    decays = sorted(set(decays), key=lambda decay: (decay.kind != "two-hadron", decay.kind, -(decay.release or 0)))
    return decays + annihilations or [Decay("weak")]


def hidden_flavours(sector: Sector) -> list[str]:
    """Those of which it holds both a quark and an antiquark."""
    return sorted({quark.flavour for quark in sector.quarks if quark._replace(anti=not quark.anti) in sector.quarks})


def _names(hadrons: Sequence[Hadron]) -> tuple[str, ...]:
    return tuple(hadron.name for hadron in hadrons)


def _final_states(sector: Sector) -> list[tuple[Hadron, ...]]:
    """Every set of low-lying mesons and baryons with the system's quarks."""
    found: dict[tuple[str, ...], tuple[Hadron, ...]] = {}
    for clusters in partitions(sector.quarks):
        if max(map(len, clusters)) <= 3:
            for hadrons in product(*(ground_states(tuple(sector.quarks[i] for i in c)) for c in clusters)):
                found.setdefault(tuple(sorted(_names(hadrons))), hadrons)
    return list(found.values())


def _emissions(constituents: Sequence[Hadron], energy: float, mass: Mass, has_pions: bool) -> Iterator[Decay]:
    """One constituent falls to a lower level, and the others look on."""
    for place, parent in enumerate(constituents):
        for daughter in ground_states(parent.sector.quarks) if parent.sector.is_hadron else ():
            hadrons = [*constituents[:place], daughter, *constituents[place + 1 :]]
            release = energy - sum(map(mass, hadrons))
            if release > 0 and any(parent.sector.total_spins + daughter.sector.total_spins):  # No photon links 0 to 0.
                yield Decay("radiative", (*_names(hadrons), "gamma"), None, release)
            if has_pions and release > mass(PION) and (wave := decay_wave(parent.sector, daughter, PION)) is not None:
                yield Decay("pion", (*_names(hadrons), PION.name), wave, release - mass(PION))


def _lower_multiquarks(sector: Sector, energy: float, mass: Mass, library: Library) -> Iterator[Decay]:
    """By a photon, to the bound ground level of another sector of the same quarks; between two zero spins, by two."""
    quarks = sector.quarks
    for numbers in product(isospins(quarks), spins(quarks), range(sector.orbital + 1)):
        if (other := Sector(quarks, *numbers)) == sector:
            continue
        needed = sum(map(mass, low_thresholds(other, library)[0].hadrons)) - energy
        if depth := binding(Hadron(other), library, least=max(needed, 0.0)):
            photons = ["gamma"] * (1 if any(sector.total_spins + other.total_spins) else 2)
            yield Decay("radiative", (Hadron(other).name, *photons), None, depth - needed)

"""What a bound state can decay into, by the model's own masses and the conservation laws. No widths."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Literal, NamedTuple

from multiquark.physics.hadrons import Hadron, ground_states
from multiquark.system import Quark, System, partitions

PION = Hadron(System((Quark("q"), Quark("q", anti=True)), Fraction(1), Fraction(0)))
HIGHEST_WAVE = 6

type Kind = Literal["two-hadron", "pion", "radiative", "annihilation", "weak"]
type Mass = Callable[[Hadron], float]


class Decay(NamedTuple):
    kind: Kind
    products: tuple[str, ...] = ()
    wave: int | None = None
    """The lowest orbital momentum between the two hadrons, or of the pion."""
    release: float | None = None
    """The energy set free."""


def open_decays(system: System, constituents: Sequence[Hadron], energy: float, mass: Mass) -> list[Decay]:
    """For a state of this energy, rest masses included, whose lowest threshold has these hadrons."""
    lighter = [hadrons for hadrons in _final_states(system) if sum(map(mass, hadrons)) < energy]
    decays = [
        Decay("two-hadron", _names(hadrons), wave, energy - sum(map(mass, hadrons)))
        for hadrons in lighter
        if len(hadrons) == 2 and (wave := lowest_wave(system, *hadrons)) is not None
    ]
    decays += _emissions(constituents, energy, mass)
    if lighter and not decays:  # A photon can carry off any quantum numbers.
        lightest = min(lighter, key=lambda hadrons: sum(map(mass, hadrons)))
        decays.append(Decay("radiative", (*_names(lightest), "gamma"), None, energy - sum(map(mass, lightest))))
    pairs = {quark.flavour for quark in system.quarks if quark._replace(anti=not quark.anti) in system.quarks}
    annihilations = [Decay("annihilation", (f"{flavour}{flavour}~",)) for flavour in sorted(pairs)]
    decays = sorted(set(decays), key=lambda decay: (decay.kind != "two-hadron", decay.kind, -(decay.release or 0)))
    return decays + annihilations or [Decay("weak")]


def _names(hadrons: Sequence[Hadron]) -> tuple[str, ...]:
    return tuple(hadron.name for hadron in hadrons)


def _final_states(system: System) -> list[tuple[Hadron, ...]]:
    """Every set of low-lying mesons and baryons with the system's quarks."""
    found: dict[tuple[str, ...], tuple[Hadron, ...]] = {}
    for clusters in partitions(system.quarks):
        if max(map(len, clusters)) <= 3:
            for hadrons in product(*(ground_states(tuple(system.quarks[i] for i in c)) for c in clusters)):
                found.setdefault(tuple(sorted(_names(hadrons))), hadrons)
    return list(found.values())


def _emissions(constituents: Sequence[Hadron], energy: float, mass: Mass) -> Iterator[Decay]:
    """One constituent falls to a lower level, and the others look on."""
    for place, parent in enumerate(constituents):
        for daughter in ground_states(parent.system.quarks) if parent.system.is_hadron else ():
            hadrons = [*constituents[:place], daughter, *constituents[place + 1 :]]
            release = energy - sum(map(mass, hadrons))
            if release > 0 and any(_spins(parent.system) + _spins(daughter.system)):  # No photon links two zero spins.
                yield Decay("radiative", (*_names(hadrons), "gamma"), None, release)
            if release > mass(PION) and (wave := lowest_wave(parent.system, daughter, PION)) is not None:
                yield Decay("pion", (*_names(hadrons), PION.name), wave, release - mass(PION))


def lowest_wave(parent: System, a: Hadron, b: Hadron) -> int | None:
    """The lowest l of a strong decay into a and b that keeps I, J, parity, G parity and their statistics."""
    first, second = a.system, b.system
    g_parities = prod(map(_g_parity, (parent, first, second)))
    if parent.isospin not in _sums(first.isospin, second.isospin) or g_parities < 0:
        return None
    for wave in range(HIGHEST_WAVE + 1):
        if (wave + [parent.parity, first.parity, second.parity].count("-")) % 2:
            continue
        for total in {s for pair in product(_spins(first), _spins(second)) for s in _sums(*pair)}:
            # Exchanging identical bosons or fermions gives (−1)^(l + s + I − 2 I_a) = 1 alike.
            symmetric = a != b or (wave + total + parent.isospin - 2 * first.isospin) % 2 == 0
            if symmetric and set(_spins(parent)) & set(_sums(total, Fraction(wave))):
                return wave
    return None


def _sums(a: Fraction, b: Fraction) -> list[Fraction]:
    return [abs(a - b) + step for step in range(int(2 * min(a, b)) + 1)]


def _spins(system: System) -> list[Fraction]:
    """The values of J, which the central forces leave degenerate."""
    return _sums(system.spin, Fraction(system.orbital))


def _g_parity(system: System) -> int:
    """(−1)^(L + S + I) for a meson that is its own antiparticle's multiplet, else 0."""
    hidden = len(system.quarks) == 2 and system.quarks[0].flavour == system.quarks[1].flavour
    return 1 - 2 * int((system.orbital + system.spin + system.isospin) % 2) if hidden else 0

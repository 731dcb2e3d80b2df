"""The selection rules: in which waves some hadrons can have a sector's quantum numbers.

Thresholds and continua keep L and S each, as central forces do. Decays keep only J.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import prod
from typing import NamedTuple

from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.sector import SIGNS, WAVES, Sector, coupled


class Coupling(NamedTuple):
    """Two hadrons in a relative wave, with their total orbital momentum and quark spin."""

    wave: int
    orbital: int
    spin: Fraction


def relative_waves(a: int, b: int, orbital: int) -> list[int]:
    """The waves that join two clusters' own orbital momenta to this total, with its natural parity."""
    return [wave for wave in range((orbital + a + b) % 2, orbital + a + b + 1, 2) if orbital in coupled(a, b, wave)]


def can_couple(sector: Sector, hadrons: Sequence[Hadron]) -> bool:
    """Whether their isospins and quark spins can add up to the sector's."""
    isospins, spins = zip(*((hadron.sector.isospin, hadron.sector.spin) for hadron in hadrons), strict=True)
    return sector.isospin in coupled(*isospins) and sector.spin in coupled(*spins)


def threshold_wave(sector: Sector, hadrons: Sequence[Hadron]) -> int | None:
    """The lowest relative orbital momentum with the sector's I, S, L, parity and C; None if there is none."""
    if not can_couple(sector, hadrons):
        return None
    if len(hadrons) == 3:
        return _three_body_wave(sector, hadrons)
    a, b = hadrons
    found = _couplings(sector, a, b, relative_waves(a.sector.orbital, b.sector.orbital, sector.orbital))
    return next((c.wave for c in found if (c.orbital, c.spin) == (sector.orbital, sector.spin)), None)


def decay_wave(parent: Sector, a: Hadron, b: Hadron) -> int | None:
    """The lowest wave of a strong decay into a and b, which keeps I, parity, C and any of the parent's J."""
    odd = [parent.parity, a.sector.parity, b.sector.parity].count("-") % 2
    found = _couplings(parent, a, b, range(odd, len(WAVES), 2))
    return next((c.wave for c in found if set(parent.total_spins) & set(coupled(c.orbital, c.spin))), None)


def exchange_sign(hadron: Hadron, isospin: Fraction, spin: Fraction) -> int:
    """What exchanging two of these in space must give, with this total isospin and spin; for bosons and
    fermions alike."""
    return 1 - 2 * (int(spin + isospin - 2 * hadron.sector.isospin) % 2)


def _couplings(sector: Sector, a: Hadron, b: Hadron, waves: Sequence[int]) -> Iterator[Coupling]:
    """Those in these waves that isospin, statistics and charge parity allow."""
    first, second = a.sector, b.sector
    if sector.isospin not in coupled(first.isospin, second.isospin) or not _keeps_g_parity(sector, (a, b)):
        return
    for wave, inner, spin in product(waves, coupled(first.orbital, second.orbital), coupled(first.spin, second.spin)):
        exchange = int(wave + inner + spin)  # Exchanging the two in space and spin gives (−1) to this power.
        if a == b and exchange_sign(a, sector.isospin, spin) != (-1) ** int(wave + inner):
            continue
        if a != b and a == b.conjugate() and SIGNS[exchange % 2] not in sector.charge_parities:
            continue
        yield from (Coupling(wave, int(orbital), spin) for orbital in coupled(inner, wave))


def _keeps_g_parity(sector: Sector, hadrons: Sequence[Hadron]) -> bool:
    """G = C (−1)^I multiplies, where the sector and all the hadrons have one."""
    return prod(map(_g_parity, [sector, *(hadron.sector for hadron in hadrons)])) >= 0


def _g_parity(sector: Sector) -> int:
    signs = sector.charge_parities
    return 1 - 2 * ((SIGNS.index(signs) + int(sector.isospin)) % 2) if len(signs) == 1 else 0


def _three_body_wave(sector: Sector, mesons: Sequence[Hadron]) -> int | None:
    """The orbital quanta between three mesons. They can have any exchange symmetry, with two P waves if need be."""
    if not _keeps_g_parity(sector, mesons):
        return None
    inner = [meson.sector.orbital for meson in mesons]
    waves = range((sector.orbital + sum(inner)) % 2, len(WAVES), 2)
    wave = next((wave for wave in waves if sector.orbital in coupled(wave, *inner)), None)
    return 1 if wave == 0 and not _symmetric_multiplets(sector, mesons) else wave


def _symmetric_multiplets(sector: Sector, mesons: Sequence[Hadron]) -> int:
    """How often the sector's (I, S) occurs with identical mesons symmetric, by counting states of given I₃ and S₃."""
    weights = Counter([(Fraction(0), Fraction(0))])
    for meson, count in Counter(mesons).items():
        single = product(_projections(meson.sector.isospin), _projections(meson.sector.spin))
        states = list(combinations_with_replacement(single, count))
        weights = Counter(
            (i + sum(state[0] for state in chosen), s + sum(state[1] for state in chosen))
            for i, s in weights.elements()
            for chosen in states
        )
    i, s = sector.isospin, sector.spin
    return weights[i, s] - weights[i + 1, s] - weights[i, s + 1] + weights[i + 1, s + 1]


def _projections(total: Fraction) -> list[Fraction]:
    return [total - step for step in range(int(2 * total) + 1)]

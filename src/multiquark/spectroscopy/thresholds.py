"""The ways in which a system can fall apart. A threshold that is missed or too high would fake binding."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from multiquark.hamiltonian import Split
from multiquark.spectroscopy.library import Library
from multiquark.symmetry.channels import Channels
from multiquark.symmetry.hadron import Hadron, excitations, ground_states
from multiquark.symmetry.quarks import Cluster, Quark, isospins, partitions, spins
from multiquark.symmetry.sector import MAX_ORBITAL, Sector
from multiquark.symmetry.selection import can_couple, threshold_wave

MAX_LEVELS = 6
"""Of one hadron with one orbital momentum."""
ROUNDING = 1e-9

type Hadrons = tuple[Hadron, ...]


def low_thresholds(sector: Sector, library: Library) -> list[Split]:
    """The lowest threshold of each set of isospins and spins, lowest first. These are what a solver needs."""

    def lowest(grounds: Hadrons) -> list[Hadrons]:
        """Where statistics or charge parity forbids the ground states, one of them has to be excited."""
        if threshold_wave(sector, grounds) is not None:
            return [grounds]
        places = [k for k, hadron in enumerate(grounds) if hadron.sector.is_hadron][::-1]
        return [(*grounds[:k], excited, *grounds[k + 1 :]) for k in places for excited in excitations(grounds[k])]

    return _thresholds(sector, library, lowest)


def all_thresholds(sector: Sector, library: Library, ceiling: float) -> tuple[list[Split], float]:
    """Every threshold up to an energy, and that energy: the ceiling, or less if hadrons that we cannot solve set in.

    Those lie past a ladder's last rung. A baryon's ends at its lowest D wave, since the levels of unnatural parity,
    which no solver here can take, begin in the same oscillator shell and above it.
    """
    limits, library = [ceiling], replace(library, rough_baryons=True)

    def under_ceiling(grounds: Hadrons) -> Iterator[Hadrons]:
        spare = ceiling - sum(map(library.energy, grounds))
        if spare < 0:
            return iter(())
        ladders = [list(_ladder(ground, library.energy(ground) + spare, library)) for ground in grounds]
        for ground, ladder in zip(grounds, ladders, strict=True):
            last = [h for h in ladder if h.sector.orbital == _highest_orbital(h.sector) or h.level == MAX_LEVELS - 1]
            limits.extend(ceiling - spare - library.energy(ground) + library.energy(hadron) for hadron in last)
        return product(*ladders)

    found = _thresholds(sector, library, under_ceiling)
    return [threshold for threshold in found if threshold.energy <= min(limits) + ROUNDING], min(limits)


def _highest_orbital(sector: Sector) -> int:
    return 4 if len(sector.quarks) == 2 else MAX_ORBITAL


def _ladder(ground: Hadron, ceiling: float, library: Library) -> Iterator[Hadron]:
    """The levels of a hadron's isospin and spin that may lie under an energy; of a tetraquark, its bound ones."""
    sector = ground.sector
    for orbital in range(_highest_orbital(sector) + 1) if sector.is_hadron else [sector.orbital]:
        for level in range(MAX_LEVELS):
            hadron = Hadron(replace(sector, orbital=orbital), level)
            if (
                hadron != ground
                and (hadron.is_excited or not sector.is_hadron)
                and not library.may_lie_under(hadron, ceiling)
            ):
                if orbital and not level:  # A higher orbital momentum lies higher still.
                    return
                break
            if not sector.is_hadron and binding(hadron, library) is None:
                break
            yield hadron


def _thresholds(sector: Sector, library: Library, choices: Callable[[Hadrons], Iterable[Hadrons]]) -> list[Split]:
    """From the `choices` of levels for each set of ground states, those that the selection rules allow."""
    found: dict[frozenset[tuple[Hadron, int]], Split] = {}
    channels = Channels(sector)
    for clusters in partitions(sector.quarks):
        contents = [tuple(sector.quarks[place] for place in cluster) for cluster in clusters]
        for grounds in product(*map(_candidates, contents)):
            if not can_couple(sector, grounds):
                continue
            if not all(hadron.sector.is_hadron or binding(hadron, library) for hadron in grounds):
                continue
            for hadrons in choices(grounds):
                # With a charge parity, D Dbar* and D* Dbar are one channel.
                twin = [hadron.conjugate() for hadron in hadrons] if sector.charge_parity else hadrons
                key, twin_key = (frozenset(Counter(each).items()) for each in (hadrons, twin))
                if not {key, twin_key} & found.keys() and (wave := threshold_wave(sector, hadrons)) is not None:
                    found[key] = _split(channels, clusters, hadrons, wave, library)
    return sorted(found.values(), key=lambda threshold: (round(threshold.energy, 6), threshold.name))


def _candidates(quarks: tuple[Quark, ...]) -> list[Hadron]:
    """What a cluster can be: a meson or baryon in a low level, or a tetraquark, should it prove bound."""
    if len(quarks) < 4:
        return list(ground_states(quarks))
    return [Hadron(Sector(quarks, *numbers)) for numbers in product(isospins(quarks), spins(quarks), (0, 1))]


def _split(channels: Channels, clusters: tuple[Cluster, ...], hadrons: Hadrons, wave: int, library: Library) -> Split:
    sectors = [hadron.sector for hadron in hadrons]
    projector = reduce(np.matmul, map(channels.hadron_projector, clusters, sectors, strict=True))
    space = channels.product_space(clusters, sectors) if len(clusters) == 2 else None
    return with_hadrons(Split(clusters, projector, wave=wave, space=space), hadrons, library)


def with_hadrons(split: Split, hadrons: Sequence[Hadron], library: Library) -> Split:
    """The channel with its clusters in these levels, and all that the library knows of them."""
    solutions = list(map(library.solution, hadrons))
    return replace(
        split,
        hadrons=tuple(hadrons),
        excited=tuple(
            c for c, hadron in zip(split.clusters, hadrons, strict=True) for _ in range(hadron.sector.orbital)
        ),
        levels=tuple(hadron.level for hadron in hadrons),
        states=tuple(solution.wave_function.arrays() for solution in solutions),
        energy=sum(map(library.energy, hadrons)),
        error=sum(map(library.error, hadrons)),
        size=sum(map(library.size, hadrons)),
        radius=max(float(solution.square_distances.max()) for solution in solutions) ** 0.5,
    )


def binding(multiquark: Hadron, library: Library, least: float = 0.0) -> float | None:
    """How far a level lies under its sector's lowest threshold, if that is more than `least`."""
    threshold = low_thresholds(multiquark.sector, library)[0].energy
    if least and not library.may_lie_under(multiquark, threshold - least):
        return None
    return depth if (depth := threshold - library.energy(multiquark)) > least else None

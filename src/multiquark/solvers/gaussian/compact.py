"""Gaussians for compact states among the continua: those that are best for all levels of a strong trap at once."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import fresh, grown
from multiquark.solvers.packet import packets

STRONG_TRAP = 0.15
"""In units of the clusters' own frequency."""


def compact_bases(
    held: Hamiltonian,
    channels: Sequence[Split],
    top: float,
    sizes: Sequence[int],
    rng: np.random.Generator,
    report: Callable[[int], None],
) -> list[Basis]:
    """One of each size at most, for the trapped levels under an energy. `report` is told the functions so far."""
    free = max(1, sum(ceil((top - channel.energy) / (2 * held.trap) - channel.wave / 2) for channel in channels))
    share = min(1, (free + 4) / 16)  # A few levels need only a part of the functions.
    sizes, shapes, integrals = [ceil(share * size) for size in sizes], packets(held), Integrals(held)
    levels = min(free, max(1, sizes[0] // 3))
    bases = [fresh(shapes, held, max(2 * levels, sizes[0] // 3), rng).normalised(held.orbital)]
    for size in sizes:
        for basis in grown(integrals, bases[-1], shapes, held, levels, size, rng):
            report(basis.size)
        bases.append(basis)
    return bases[1:]

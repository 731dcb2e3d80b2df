"""What Gaussians may miss of a level because a force is too sharp for them, although their elements are exact.

That depends on the states that a pair can have, and so on its mass and all its forces. A doubtful pair is therefore
solved alone, in a dense series of Gaussians and by direct integration.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import e, inf

import numpy as np

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.models import Power
from multiquark.models.radial import confines, is_users_form
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.radial import corners, geometric_series, grid, radial_levels
from multiquark.solvers.gaussian.spectrum import diagonalise
from multiquark.units import MEV

TOLERANCE = 2e-6
"""On a pair's level. Smooth forces leave about this much."""
HARD = 20.0
"""Of 2μb²|V(0)|, for a Gaussian force of range b. Above this it is a wall, whose edge a basis may miss."""
LEVEL_WEIGHTS = (1.0, 0.2, 0.1)
"""Of the errors of a pair's first levels. Nodes take large coefficients, whose penalty alone is over the tolerance."""
SHORTFALL = 10.0
"""A grown basis is sparser than a trial's. In separable three-body problems it stalls about this many errors short."""
LOOSE_TRAP = 0.01
"""ω of a well that holds a pair where nothing else does."""


def unresolved_energy(h: Hamiltonian, precision: float = inf) -> float:
    """What Gaussians may miss of a level, however many there are, beyond the tolerance for each pair."""
    doubtful = [term for term in h.terms if _needs_a_trial(h, term)]
    has_tables = any(len(corners(term.radial)) for term in doubtful)
    error = 0.0
    for pair in dict.fromkeys(term.pair for term in doubtful):
        problems = [_Pair.of(own, bool(h.splits) and has_tables) for own in h.pair_alone(pair)]
        error += max(*(_missed(problem) - TOLERANCE for problem in problems), 0.0)
    if SHORTFALL * error > precision:
        names = " or ".join(dict.fromkeys(term.name for term in doubtful))
        raise InputError(
            f"The term {names} varies too sharply for Gaussians to do better than {SHORTFALL * error / MEV:.2g} MeV, "
            "so smooth it or widen its range."
        )
    return error


def _needs_a_trial(h: Hamiltonian, term: Term) -> bool:
    """A table, a user's own form, or a wall."""
    radial = term.radial
    if len(corners(radial)) or is_users_form(radial):
        return True
    if radial.tail:
        return False
    height = e * abs(radial(np.array(radial.range))) * np.abs(term.matrix).max()
    return bool(2 * h.reduced_mass(term.pair[:1], term.pair[1:]) * radial.range**2 * height > HARD)


@dataclass(frozen=True)
class _Pair:
    """Two particles in one channel. They are remembered by their potential's values, since a user's form may give
    others the next time."""

    masses: tuple[float, ...]
    values: bytes
    separable: bool
    hamiltonian: Hamiltonian = field(compare=False)

    @classmethod
    def of(cls, h: Hamiltonian, separable: bool) -> _Pair:
        r = grid(term.radial for term in h.terms)
        return cls(h.masses, np.array([r, *(t.matrix.item() * t.radial(r) for t in h.terms)]).tobytes(), separable, h)

    def trials(self) -> Iterator[Hamiltonian]:
        """Colours that repel are held by the other quarks, so their confinement is turned round.

        Between two hadrons nothing confines, and a table may hold them in a well far out.
        """
        h = self.hamiltonian
        others = [term for term in h.terms if not confines(term.radial)]
        confining = [replace(term, matrix=np.abs(term.matrix)) for term in h.terms if confines(term.radial)]
        yield replace(h, terms=(*others, *confining), trap=LOOSE_TRAP)
        if self.separable:
            yield replace(h, terms=tuple(others), trap=LOOSE_TRAP)


@lru_cache(maxsize=256)
def _missed(pair: _Pair) -> float:
    """What a trial misses with the powers alone, in a stiff well, is no fault of the other terms."""
    trials = list(pair.trials())
    if (error := max(map(_error, trials))) <= TOLERANCE:
        return error
    powers = [replace(h, terms=tuple(term for term in h.terms if isinstance(term.radial, Power))) for h in trials]
    return max(error - max(map(_error, powers)), 0.0)


def _error(h: Hamiltonian) -> float:
    """Of the lowest levels in a dense series of Gaussians, which spans all but the ends of the states."""
    mass, count = h.reduced_mass((0,), (1,)), len(LEVEL_WEIGHTS)

    def potential(r: np.ndarray) -> np.ndarray:
        return np.sum([term.matrix.item() * term.radial(r) for term in h.potential], axis=0)

    exact = radial_levels(mass, potential, [term.radial for term in h.terms], count)
    inner, outer = exact.r[np.searchsorted(np.cumsum((exact.shares**2).mean(axis=1)), [1e-9, 1 - 1e-9])]
    stiffness = geometric_series(inner / 3, outer, 1.2) ** -2 / mass
    basis = Basis(stiffness[:, None, None], *np.ones((2, len(stiffness), 1))).normalised(0)
    spectrum = diagonalise(Integrals(h).within(basis), count)
    return float(np.abs((spectrum.shift + 1 / spectrum.inverses - exact.energies) * LEVEL_WEIGHTS).max())

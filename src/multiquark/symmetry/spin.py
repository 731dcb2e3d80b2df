"""SU(2) multiplets of doublets, for spin and isospin alike."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from multiquark.symmetry.space import Matrix, Space


def spin_space(doublet: Sequence[bool], total: Fraction, projection: Fraction | None = None) -> Space:
    """The states with this total, coupled from left to right; `doublet` says who takes part.

    By default they have the highest projection.
    """
    states = _coupled(sum(doublet), float(total), float(total if projection is None else projection))
    return Space(np.reshape(states, (len(states), *(2 if member else 1 for member in doublet))))


def _coupled(count: int, j: float, m: float) -> list[np.ndarray]:
    """Every |j m⟩ of `count` doublets, from the Clebsch–Gordan coefficients of (j ∓ ½) ⊗ ½."""
    if not 0 <= j <= count / 2:
        return []
    if count == 0:
        return [np.array([float(m == 0)])]
    states = []
    for parent in (j - 0.5, j + 0.5):
        plus, minus = (np.sqrt(max(parent + sign * m + 0.5, 0) / max(2 * parent + 1, 1)) for sign in (1, -1))
        up, down = (plus, minus) if parent < j else (-minus, plus)
        lower, upper = _coupled(count - 1, parent, m - 0.5), _coupled(count - 1, parent, m + 0.5)
        states += [np.stack([up * a, down * b], axis=-1).ravel() for a, b in zip(lower, upper, strict=True)]
    return states


def spin_spin(space: Space, i: int, j: int) -> Matrix:
    """s_i · s_j = P_ij / 2 − 1/4, where P_ij exchanges the two spins; zero unless both are doublets."""
    if space.states.shape[1 + i] == 1 or space.states.shape[1 + j] == 1:
        return 0 * space.identity
    return space.exchange(i, j) / 2 - space.identity / 4

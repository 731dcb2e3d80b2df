"""Colour singlets of quarks and antiquarks, and λ·λ among them."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from multiquark.symmetry.space import Matrix, Space


def colour_space(anti: Sequence[bool]) -> Space:
    """The singlets: products of δ and ε tensors, orthonormalised in turn."""
    basis: list[np.ndarray] = []
    for tensor in _invariant_tensors(anti):
        rest = tensor - sum(np.vdot(state, tensor) * state for state in basis)
        if np.linalg.norm(rest) > 1e-8:
            basis.append(rest / np.linalg.norm(rest))
    return Space(np.array(basis))


def _invariant_tensors(anti: Sequence[bool]) -> Iterator[np.ndarray]:
    """A δ for each quark–antiquark pair and an ε for each remaining three (ε ε̄ is a sum of δ δ δ)."""
    kinds = ([place for place, bar in enumerate(anti) if bar == kind] for kind in (False, True))
    few, many = sorted(kinds, key=len)
    colours = np.indices((3,) * len(anti))
    for order in permutations(many):
        tensor = np.ones(colours.shape[1:])
        for i, j in zip(few, order, strict=False):
            tensor *= colours[i] == colours[j]
        for start in range(len(few), len(many), 3):
            a, b, c = colours[list(order[start : start + 3])]
            tensor *= (a - b) * (b - c) * (c - a) / 2
        yield tensor


def colour_colour(space: Space, anti: Sequence[bool], i: int, j: int) -> Matrix:
    """λ_i·λ_j = 2 P_ij − 2/3 for two quarks or two antiquarks, and 2/3 − 2 |δ⟩⟨δ| for one of each."""
    if anti[i] == anti[j]:
        return 2 * space.exchange(i, j) - 2 / 3 * space.identity
    return 2 / 3 * space.identity - 2 * space.contraction(i, j)

"""An orthonormal set of states of a few particles, each with a small index: its colour, spin or isospin."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from jaxtyping import Float

type Matrix = Float[np.ndarray, "channels channels"]
type Tensors = Float[np.ndarray, "channels ..."]


@dataclass(frozen=True, eq=False)
class Space:
    """`states[k]` is a tensor with one index per particle, of length 1 where a particle carries none."""

    states: Tensors

    @property
    def identity(self) -> Matrix:
        return np.eye(len(self.states))

    def overlap(self, images: Tensors) -> Matrix:
        """The matrix of the operator that takes `states` to `images`."""
        return self.states.reshape(len(images), -1) @ images.reshape(len(images), -1).T

    def permutation(self, order: Sequence[int]) -> Matrix:
        """The matrix of χ(s₁ … sₙ) → χ(s_order[1] … s_order[n])."""
        return self.overlap(self.states.transpose(0, *(1 + np.argsort(order))))

    def exchange(self, i: int, j: int) -> Matrix:
        return self.overlap(self.states.swapaxes(1 + i, 1 + j))

    def products(self, places: Sequence[Sequence[int]], first: Space, second: Space) -> np.ndarray:
        """The overlaps with each product of two spaces' states, which hold the particles at these places."""
        states = self.states.transpose(0, *(1 + place for own in places for place in own))
        a, b = (space.states.reshape(len(space.states), -1) for space in (first, second))
        return np.asarray(a @ states.reshape(len(states), a.shape[1], -1) @ b.T)

    def contraction(self, i: int, j: int) -> Matrix:
        """|δ⟩⟨δ|, where δ joins the indices of particles i and j."""
        traces = np.trace(self.states, axis1=1 + i, axis2=1 + j).reshape(len(self.states), -1)
        return traces @ traces.T

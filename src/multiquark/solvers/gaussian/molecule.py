"""A state made of channel functions, and of any interior Gaussians: its wave function and its observables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.models import Power
from multiquark.solution import Amplitudes, Arrays, Estimate
from multiquark.solvers.gaussian.basis import Basis
from multiquark.solvers.gaussian.blocks import Block, block_elements
from multiquark.solvers.gaussian.legs import Harmonics, polynomial
from multiquark.solvers.gaussian.operators import named_parts, summands


class Piece(NamedTuple):
    """Σ over products and widths of mixture × a Gaussian × x^wave exp(−½ frequency x²), before it is antisymmetrised.

    A product is a Gaussian for each cluster. The distance x, if it has quanta, is the last of its vectors. An interior
    Gaussian is a product that has only the frequency 0.
    """

    stiffness: Float[np.ndarray, "products n n"]
    direction: Float[np.ndarray, "products vectors n"]
    vector: Float[np.ndarray, "products own"]
    harmonics: np.ndarray
    space: Float[np.ndarray, "channels own"]
    gap: Float[np.ndarray, " n"]
    frequencies: Float[np.ndarray, " widths"]
    mixture: Float[np.ndarray, "products widths"]

    @classmethod
    def plain(cls, h: Hamiltonian, basis: Basis, coefficients: np.ndarray) -> Piece:
        functions = basis.stiffness, basis.direction[:, None], basis.vector, np.array(Harmonics.single(h.orbital))
        return cls(*functions, np.eye(h.channels), np.zeros(len(h.jacobi)), np.zeros(1), coefficients[:, None])

    @property
    def angular(self) -> Harmonics:
        return Harmonics(*map(tuple, self.harmonics.tolist()))

    def __call__(self, x: Float[np.ndarray, "points n 3"]) -> Float[np.ndarray, "points orbital own"]:
        inner = np.exp((x @ x.mT).reshape(len(x), -1) @ self.stiffness.reshape(len(self.vector), -1).T / -2)
        weights = inner * (np.exp(np.outer(((self.gap @ x) ** 2).sum(axis=1), -self.frequencies / 2)) @ self.mixture.T)
        if not self.harmonics[0].any():
            return np.asarray((weights @ self.vector)[:, None])
        return np.asarray((weights[..., None] * polynomial(self.angular, self.direction @ x[:, None])).mT @ self.vector)

    @property
    def block(self) -> Block:
        """With one combination, which is the piece itself."""
        products, widths = np.indices(self.mixture.shape).reshape(2, -1)
        stiffness = self.stiffness[products] + self.frequencies[widths, None, None] * np.outer(self.gap, self.gap)
        basis = Basis(stiffness, self.direction[products], self.vector[products])
        return Block(basis, self.angular, self.space, self.mixture.reshape(-1, 1))


@dataclass(frozen=True, eq=False)
class MolecularState:
    hamiltonian: Hamiltonian
    pieces: Sequence[Piece]

    def __call__(self, x: Float[np.ndarray, "points jacobi 3"]) -> Amplitudes:
        h, total = self.hamiltonian, np.zeros(1)
        for piece in self.pieces:
            spaces = h.channel_images(piece.space.T).swapaxes(0, 1)
            total = total + sum(piece(turn @ x) @ space for turn, space in zip(h.turns, spaces, strict=True))
        return total / len(h.group)

    def arrays(self) -> Arrays:
        own = {f"{name}{k}": field for k, piece in enumerate(self.pieces) for name, field in piece._asdict().items()}
        return {"kind": np.array("molecular")} | own

    @classmethod
    def restore(cls, hamiltonian: Hamiltonian, arrays: Arrays) -> MolecularState:
        count = sum(name.startswith("mixture") for name in arrays)
        return cls(hamiltonian, [Piece(*(arrays[f"{name}{k}"] for name in Piece._fields)) for k in range(count)])

    def observables(self) -> tuple[dict[str, Estimate], Float[np.ndarray, " pairs"]]:
        """The parts of the energy, whose sum is an upper bound, and each pair's ⟨r²⟩; all by exact integrals."""
        h, one = self.hamiltonian, np.eye(self.hamiltonian.channels)
        squares = [Term(str(orbit), pair, one, Power(1 / len(orbit), 2)) for orbit in h.pair_orbits for pair in orbit]
        named, blocks = named_parts([*h.potential, *squares]), [piece.block for piece in self.pieces]
        operator = summands(h, list(named.values()))
        # The plain Gaussians go last, and on the left, where their many channels cost least.
        sums = np.sum(
            [
                (1 if a is b else 2) * block_elements(operator, a, b)[..., 0, 0]
                for a, b in combinations_with_replacement(blocks[::-1], 2)
            ],
            axis=0,
        )
        means = dict(zip(named, (sums[:, 0] / sums[:, 1]).tolist(), strict=True))
        distances = {term.pair: means[term.name] for term in squares}
        parts = ["kinetic", *dict.fromkeys(term.name for term in h.potential)]
        return {name: Estimate(means[name], 0.0) for name in parts}, np.array([distances[pair] for pair in h.pairs])

"""What the papers' wave functions share: they see plain pair distances, and have no cusps."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from multiquark.hamiltonian import Hamiltonian
from multiquark.montecarlo.moves import Moves
from multiquark.solvers.neural.compilation import Program
from multiquark.solvers.neural.measurement import BURN_IN
from multiquark.solvers.neural.network import Network, Parameters, Walkers, single
from multiquark.solvers.neural.sampler import Swept, log_density, metropolis
from multiquark.solvers.neural.walk import Batch, Points, Walk


def pair_images(hamiltonian: Hamiltonian) -> Any:
    """Which pair each one becomes under each permutation."""
    h = hamiltonian
    places = [
        [h.pairs.index((min(p.order[i], p.order[j]), max(p.order[i], p.order[j]))) for p in h.group] for i, j in h.pairs
    ]
    return np.array(places, dtype=np.int32)


class CusplessWalk(Walk):
    """It measures on a density with the factor Σ 1/r_ij, which its `series` divides out again.

    Without cusps the local energy diverges as 1/r_ij. A measurement that misses those rare samples reads too high,
    with too small an error. In this density they are common, and their weighted energies are bounded.
    """

    favours_close_pairs = False

    def for_measuring(self, states: Sequence[Parameters]) -> Walk:
        walk = copy(self)
        walk.favours_close_pairs, walk.proposal = True, self.proposal.with_nudges()
        walk.advance(states, BURN_IN)
        return walk

    def series(self, states: Sequence[Parameters], sweeps: int, sampled: int = 1) -> Iterator[Batch]:
        for batch in super().series(states, sweeps, sampled):
            root = np.sqrt(_closeness(single(self.hamiltonian.pair_forms), batch.x)) if self.favours_close_pairs else 1
            yield batch.reweighted(root)

    def _sweep(self, states: list[Parameters], x: Points, moves: Moves, part: slice) -> Swept:
        if not self.favours_close_pairs:
            return super()._sweep(states, x, moves, part)
        return _close_sweep(self.ansatz, states, x, moves, single(self.hamiltonian.pair_forms))


def _closeness(pair_forms: Any, x: Any) -> Any:
    """Σ 1/r_ij for each walker, in NumPy or JAX."""
    squares = (x.__array_namespace__().tensordot(pair_forms, x, 1) ** 2).sum(axis=1)
    return ((squares + 1e-12) ** -0.5).sum(axis=0)


@Program
def _close_sweep(ansatz: Network, states: list[Parameters], x: Walkers, moves: Moves, pair_forms: Array) -> Swept:
    return metropolis(lambda y, _: log_density(ansatz, states, y) + jnp.log(_closeness(pair_forms, y)), x, moves)

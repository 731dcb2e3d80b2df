"""Interior Gaussians for what two clusters do to each other: the way in which each distorts the other.

Let Φ be a channel's frozen clusters, held in contact, and V the force between them. To first order they gain the
admixture (E₀ − H)⁻¹ V Φ. A basis is fitted to that, by raising rᵀ (H − E₀)⁻¹ r with r = ⟨basis|V|Φ⟩. A basis that is
optimised for a level would spend most of its functions on the clusters' own shapes, which the channel functions have.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from multiquark.hamiltonian import Split
from multiquark.solvers.gaussian.basis import Basis, Integrals, summed
from multiquark.solvers.gaussian.border import Border
from multiquark.solvers.gaussian.clusters import Clusters, Sizes
from multiquark.solvers.gaussian.continuum import Family
from multiquark.solvers.gaussian.growth import ITERATIONS, distorted, grown
from multiquark.solvers.gaussian.spectrum import Matrices
from multiquark.solvers.packet import packets

SOURCE = Sizes(3, 3)
"""The clusters in Φ only shape the basis, so rough ones will do."""
START, SPREAD = 12, (1.5, 4.0)
"""The first basis has so many random functions, about as wide as Φ at these multiples of its frequency."""


class Response(Integrals):
    """H − E₀ with r rᵀ in place of the overlap, so that the lowest level is 1/rᵀ (H − E₀)⁻¹ r."""

    def __init__(self, family: Family, frequency: float, floor: float, first: Basis) -> None:
        """For a family of one channel. E₀ is the `floor`, and r is scaled so that `first` has the level 1."""
        super().__init__(h := family.hamiltonian)
        force = Integrals(h, family.first.terms_between(h.terms), kinetic=0.0)
        self._source, self._floor, self._scale = Border(force, family.block(np.array([frequency]))), floor, 1.0
        energy, strength = self.within(first)
        self.strength = float(np.trace(np.linalg.solve(energy + 1e-9 * np.eye(first.size), strength)))
        self._scale = 1 / max(self.strength, 1e-30)

    def differentiable(self, basis: Basis) -> tuple[Matrices, Callable[[Matrices], Basis]]:
        matrices, plain = self._with_images(basis, images := self.images(basis))
        (source, _), by_source = self._source(images)

        def derivatives(weights: Matrices) -> Basis:
            on_source = 2 * self._scale * weights[1] @ source
            own = plain(np.array([weights[0], -self._floor * weights[0]]))
            return summed([own, by_source(np.array([on_source, 0 * on_source]))])

        return np.array([matrices[0] - self._floor * matrices[1], self._scale * source @ source.T]), derivatives


def iterations_for(size: int) -> int:
    """A small basis only has to show how much a larger one adds, so it is optimised less."""
    return min(ITERATIONS, 12 + 3 * size // 2)


def response_bases(
    clusters: Clusters, channel: Split, frequency: float, floor: float, sizes: Sequence[int], rng: np.random.Generator
) -> Iterator[Basis]:
    """One of each size in turn, for clusters held at this frequency. There are none if no force acts between them."""
    h, family = clusters.hamiltonian, Family.of(clusters, [channel], SOURCE)
    basis = family.nearest_gaussians(frequency * np.array(SPREAD))
    basis = basis.take(rng.integers(basis.size, size=min(START, sizes[0])))
    basis = Basis(distorted(basis.stiffness, rng), basis.direction, rng.normal(size=basis.vector.shape))
    response = Response(family, frequency, floor, basis := basis.normalised(h.orbital))
    shapes = packets(replace(h, splits=(replace(channel, states=()),)) if not channel.quanta else h, every_split=False)
    for size in sizes if response.strength > 1e-20 else ():
        *_, basis = grown(response, basis, shapes, h, 1, size, rng, iterations_for(size))
        yield basis

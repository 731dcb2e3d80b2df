"""H and the overlap among antisymmetrised channel functions, and between those and any interior Gaussians.

A permutation that exchanges no particle between the clusters gives the *direct* part: the threshold, the free motion
and a local potential. Only the potential needs integrals, and colour makes it vanish unless bosons act. The other
permutations give the *exchange* part, whose range is that of the clusters' overlap.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from jaxtyping import Float
from scipy.linalg import block_diag

from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.blocks import Block, block_elements, symmetric_matrix
from multiquark.solvers.gaussian.continuum import Family, Frequencies
from multiquark.solvers.gaussian.spectrum import Matrices

type Square = Float[np.ndarray, "functions functions"]


def free_elements(frequencies: Frequencies, wave: int) -> Matrices:
    """Those of −½∇² and the overlaps, among the Gaussians of one series."""
    products, sums = np.outer(frequencies, frequencies), frequencies[:, None] + frequencies
    overlap = (2 * np.sqrt(products) / sums) ** (1.5 + wave)
    return np.array([(1.5 + wave) * products / sums * overlap, overlap])


class Coupling:
    """The functions are in the order (family, channel, width), and each has norm 1 at a large distance."""

    def __init__(
        self,
        families: Sequence[Family],
        series: Sequence[Frequencies],
        report: Callable[[int], None] = lambda done: None,
    ) -> None:
        self.families, self.hamiltonian, self.report = families, families[0].hamiltonian, report
        self.integrals = Integrals(self.hamiltonian)
        self.channels = [channel for family in families for channel in family.channels]
        self.thresholds = np.concatenate([family.thresholds().real for family in families])
        self.series = [own for family, own in zip(families, series, strict=True) for _ in family.channels]
        self.blocks = list(map(self.normalised_block, families, series, strict=True))

    def normalised_block(self, family: Family, frequencies: Frequencies) -> Block:
        block = family.block(frequencies)
        return block._replace(combinations=block.combinations / np.repeat(family.norms**0.5, len(frequencies)))

    @cached_property
    def slices(self) -> list[slice]:
        """Where each channel's functions are."""
        ends = np.cumsum([len(own) for own in self.series])
        return [slice(end - len(own), end) for end, own in zip(ends, self.series, strict=True)]

    @cached_property
    def free(self) -> Matrices:
        """Of clusters that neither feel each other nor exchange particles."""
        own = [free_elements(f, channel.wave) for f, channel in zip(self.series, self.channels, strict=True)]
        energies = (
            kinetic + threshold * overlap for (kinetic, overlap), threshold in zip(own, self.thresholds, strict=True)
        )
        return np.array([block_diag(*energies), block_diag(*(overlap for _, overlap in own))])

    @cached_property
    def orthonormal_series(self) -> Square:
        """The inverse square root of the free overlaps."""
        spectra = [np.linalg.eigh(self.free[1][own, own]) for own in self.slices]
        return block_diag(*(axes / np.sqrt(norms) @ axes.T for norms, axes in spectra))

    @cached_property
    def exchange(self) -> Matrices:
        """An exchange term is local in no permutation, and moves the centre of a cluster that holds it."""
        h, blocks = self.hamiltonian, self.blocks
        is_local = not any(term.exchanges for term in h.terms)

        def between(a: int, b: int) -> Matrices:
            direct = self.families[a].direct_permutations(self.families[b]) if is_local else []
            others = sorted(set(range(len(h.group))) - set(direct))
            return block_elements(self.integrals.summands, blocks[a], blocks[b], others)[0]

        matrices = symmetric_matrix(blocks, between, self.report)
        return matrices if is_local else matrices - self._free_and_direct

    @property
    def _free_and_direct(self) -> Matrices:
        return self.free + np.array([self.direct, 0 * self.direct])

    @cached_property
    def direct(self) -> Square:
        return self.potential_among(self.blocks)

    def potential_among(self, blocks: Sequence[Block]) -> Square:
        """The elements of the local potential, for one block of each family."""
        h, forces = self.hamiltonian, dict[object, Integrals]()

        def between(a: int, b: int) -> Matrices:
            left, right = self.families[a], self.families[b]
            if (key := right.first.clusters) not in forces:
                forces[key] = Integrals(h, right.first.terms_between(h.local_terms), kinetic=0.0)
            direct = left.direct_permutations(right)
            return block_elements(forces[key].summands, blocks[a], blocks[b], permutations=direct, overlaps=False)[0]

        return np.asarray(symmetric_matrix(blocks, between)[0])

    @cached_property
    def matrices(self) -> Matrices:
        return self._free_and_direct + self.exchange

    def with_interior(self, interior: Basis | None) -> Matrices:
        """With these Gaussians after the channel functions."""
        if interior is None or not interior.size:
            return self.matrices
        plain = Block.plain(self.hamiltonian, interior)
        cross = np.concatenate([block_elements(self.integrals.summands, plain, own)[0] for own in self.blocks], axis=2)
        return np.block([[self.matrices, cross.mT], [cross, self.integrals.within(interior)]])

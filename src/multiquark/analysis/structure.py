"""What a state looks like, from samples of any wave function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float

from multiquark.analysis.trap import EXCITATION
from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.montecarlo.moves import Moves, Proposal, attempt
from multiquark.montecarlo.statistics import estimate
from multiquark.solution import Estimate, Solution, Trial
from multiquark.symmetry.quarks import Cluster
from multiquark.symmetry.sector import Sector

WALKERS, BURN_IN, SWEEPS = 256, 50, 100
SIZE_SHARE = 0.25
"""An energy that is δE too high has an admixture √(δE/gap) of higher levels. If all of it changed the size, a radius
would move by about that share. It spreads over many modes, and a radius gets about this much of it."""


def pair_kinds(sector: Sector, pairs: Sequence[Pair]) -> dict[str, list[int]]:
    """The places of the pairs of each kind, such as `bq` or `qb~`."""
    kinds: dict[str, list[int]] = {}
    for place, (i, j) in enumerate(pairs):
        kinds.setdefault(f"{sector.quarks[i]}{sector.quarks[j]}", []).append(place)
    return kinds


def radius(solution: Solution, places: Sequence[int], binding: float) -> Estimate:
    """The rms distance of some pairs. Its error is that of sampling, and of a wave function that is not converged.

    The gap is a hadron's excitation, or the binding for that part of the distance which lies between the hadrons.
    """
    squares, errors = solution.square_distances, solution.square_distance_errors
    square = squares[list(places)].mean()
    noise = 0.0 if errors is None else errors[list(places)].mean() / (2 * square)
    softness = 1 / EXCITATION + (square / squares.max()) ** 2 / binding
    return Estimate(
        square**0.5, square**0.5 * float(np.hypot(noise, SIZE_SHARE * (solution.remaining * softness) ** 0.5))
    )


@dataclass(frozen=True, eq=False)
class Samples:
    """Points drawn from Σ Ψ², sweep by sweep."""

    hamiltonian: Hamiltonian
    x: Float[np.ndarray, "points jacobi 3"]
    wave_function: Trial

    @classmethod
    def draw(cls, hamiltonian: Hamiltonian, wave_function: Trial, seed: int) -> Samples:
        def log_density(x: np.ndarray) -> Float[np.ndarray, " points"]:
            return np.log(_density(wave_function(np.moveaxis(x, -1, 0))) + 1e-300)

        rng, proposal = np.random.default_rng(seed), Proposal.of(hamiltonian, 7)
        x = rng.normal(size=(len(hamiltonian.jacobi), 3, WALKERS))
        density, points = log_density(x), []
        for sweep in range(BURN_IN + SWEEPS):
            accepted = []
            for move in zip(*proposal.draw(x.shape, rng), strict=True):
                x, density, moved = attempt(Moves(*move), x, density, log_density)
                accepted.append(moved)
            if sweep < BURN_IN:
                proposal = proposal.tuned(np.array(accepted))
            else:
                points.append(np.moveaxis(x, -1, 0))
        return cls(hamiltonian, np.concatenate(points), wave_function)

    @cached_property
    def directions(self) -> Float[np.ndarray, "points orbital channels"]:
        """Ψ/|Ψ|."""
        amplitudes = self._amplitudes(self.x)
        return amplitudes / np.sqrt(_density(amplitudes))[:, None, None]

    @property
    def distances(self) -> Float[np.ndarray, "points pairs"]:
        return np.linalg.norm(self.hamiltonian.pair_forms @ self.x, axis=-1)

    def mean(self, values: Float[np.ndarray, " points"]) -> Estimate:
        return estimate(values.reshape(-1, WALKERS))

    def local(self, matrices: np.ndarray) -> Float[np.ndarray, " points"]:
        """Ψ·MΨ / Ψ·Ψ, for one channel matrix or one at each point."""
        return (self.directions @ matrices * self.directions).sum(axis=(1, 2))

    def local_terms(self, terms: Sequence[Term]) -> Float[np.ndarray, " points"]:
        distances, pairs = self.distances, self.hamiltonian.pairs
        values = [term.radial(distances[:, pairs.index(term.pair)]) * self._local_matrix(term) for term in terms]
        return sum(values, np.zeros(len(self.x)))

    def _local_matrix(self, term: Term) -> Float[np.ndarray, " points"]:
        if not term.exchanges:
            return self.local(term.matrix)
        here, there = self._amplitudes(self.x), self._amplitudes(self.hamiltonian.exchange(term.pair) @ self.x)
        return np.asarray((here @ term.matrix * there).sum(axis=(1, 2)) / _density(here))

    def _amplitudes(self, points: np.ndarray) -> Float[np.ndarray, "points orbital channels"]:
        return np.concatenate([self.wave_function(x) for x in np.split(points, SWEEPS)])

    def split_weights(self) -> list[Estimate]:
        """The weight of each split's channels, where its clusters are the tightest way to group the particles.

        Two-hadron channels of different groupings are not orthogonal, so each point goes to the grouping with the
        smallest Σ (r_ij / number of a particle's partners), and only that grouping's orthogonal projectors apply.
        """
        h = self.hamiltonian
        images = [
            [(_grouping(s.clusters, p.order), p.matrix @ s.projector @ p.matrix.T) for p in h.group] for s in h.splits
        ]
        groupings = list(dict.fromkeys(grouping for split in images for grouping, _ in split))
        strings = [
            [sum((i in c and j in c) / (len(c) - 1) for c in grouping) for i, j in h.pairs] for grouping in groupings
        ]
        tightest = np.argmin(self.distances @ np.transpose(strings), axis=1)
        weights = []
        for split in images:
            values = np.zeros(len(self.x))
            for grouping in dict(split):
                # Identical clusters reach one grouping with their quantum numbers exchanged.
                projectors = np.unique(np.round([m for g, m in split if g == grouping], 8) + 0.0, axis=0)
                values += (tightest == groupings.index(grouping)) * self.local(projectors.sum(axis=0))
            weights.append(self.mean(values))
        return weights


def _density(amplitudes: np.ndarray) -> Float[np.ndarray, " points"]:
    return (amplitudes**2).sum(axis=(1, 2))


def _grouping(clusters: Sequence[Cluster], order: Sequence[int]) -> frozenset[frozenset[int]]:
    return frozenset(frozenset(order[i] for i in cluster) for cluster in clusters)

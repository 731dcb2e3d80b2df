"""Channel functions: a level of each cluster, times a series of Gaussians in the distance between them.

With x the mass-weighted distance and l the wave, such a Gaussian is x^l exp(−½ f x²), normalised. f is its frequency.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Complex, Float

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.blocks import Block, block_elements
from multiquark.solvers.gaussian.clusters import ROUGH, ClusterLevels, Clusters, Sizes, constant_between
from multiquark.solvers.gaussian.legs import Harmonics
from multiquark.solvers.gaussian.molecule import Piece
from multiquark.solvers.gaussian.resolution import unresolved_energy
from multiquark.solvers.packet import packets

MARGIN, PRECISION = 0.12, 1e-3
"""In units of the clusters' own frequency: how far above a window a channel still counts, and the most that a sharp
force may cost a pole."""
MAX_CHANNELS = 40
WEAK_TRAP = 0.02
"""In that unit: the trap in which a channel's attraction is measured."""
TILT = 0.2
"""Of a starting Gaussian, in units of its own widths. Under 1/2 it stays normalisable."""

type Frequencies = Float[np.ndarray, " widths"]


@dataclass(frozen=True, eq=False)
class Family:
    """Channels that differ only in their clusters' levels, and so share their Gaussians."""

    hamiltonian: Hamiltonian
    channels: Sequence[Split]
    solved: tuple[ClusterLevels, ClusterLevels]

    @classmethod
    def of(cls, clusters: Clusters, channels: Sequence[Split], sizes: Sizes) -> Family:
        first, counts = channels[0], np.max([channel.levels for channel in channels], axis=0) + 1
        if (
            min(map(len, first.clusters)) > 1
            and len({clusters.alone(first, k, first.orbitals[k]) for k in (0, 1)}) == 1
        ):
            counts[:] = counts.max()  # The group may exchange the two, so they need one basis.
        a, b = (clusters.levels(first, k, first.orbitals[k], int(counts[k]), sizes) for k in (0, 1))
        return cls(clusters.hamiltonian, channels, (a, b))

    @property
    def first(self) -> Split:
        return self.channels[0]

    @property
    def reduced_mass(self) -> float:
        return self.hamiltonian.reduced_mass(*self.first.clusters)

    @property
    def extent(self) -> float:
        """Of the largest cluster."""
        return max(float(each.extents[c.levels[k]]) for k, each in enumerate(self.solved) for c in self.channels)

    @property
    def ground_extent(self) -> float:
        return max(float(each.extents[0]) for each in self.solved)

    def thresholds(self, angle: float = 0.0) -> Complex[np.ndarray, " channels"]:
        first, second = (cluster_levels.rotated(angle)[0] for cluster_levels in self.solved)
        constant = constant_between(self.hamiltonian, self.first)
        return np.array([first[c.levels[0]] + second[c.levels[1]] + constant for c in self.channels])

    def coefficients(self, angle: float = 0.0) -> Complex[np.ndarray, "first*second channels"]:
        first, second = (cluster_levels.rotated(angle)[1] for cluster_levels in self.solved)
        return np.transpose([np.kron(first[:, c.levels[0]], second[:, c.levels[1]]) for c in self.channels])

    @cached_property
    def harmonics(self) -> Harmonics:
        """Of the first cluster, the second and their distance; without any that has no quanta."""
        (a, b), wave, inner = self.first.orbitals, self.first.wave, self.first.inner_orbital
        totals = (a, abs(wave - self.hamiltonian.orbital) if inner is None else inner, self.hamiltonian.orbital)
        kept = [(order, total) for order, total in zip((a, b, wave), totals, strict=True) if order]
        return Harmonics(*zip(*kept, strict=True)) if kept else Harmonics.single(0)

    @cached_property
    def frames(self) -> tuple[np.ndarray, ...]:
        """The forms of each cluster's own Jacobi vectors, and that of x."""
        h, clusters = self.hamiltonian, self.first.clusters
        # Taken from the masses here, since a meson may share its basis with its antiparticle.
        alone = [Hamiltonian(tuple(h.masses[i] for i in cluster), (), ()) for cluster in clusters]
        inner = [own.jacobi.reshape(-1, len(c)) @ h.positions[list(c)] for own, c in zip(alone, clusters, strict=True)]
        return *inner, h.separation(*clusters) / np.linalg.norm(h.separation(*clusters))

    def block(self, frequencies: Frequencies, angles: Sequence[float] | None = None) -> Block:
        """The Gaussians are in the order (first cluster, second, width), and the functions in (channel, width)."""
        *picks, widths = np.indices((*(each.basis.size for each in self.solved), len(frequencies))).reshape(3, -1)
        (*inner, gap), f = self.frames, frequencies[widths]
        parts = [each.basis.take(pick) for each, pick in zip(self.solved, picks, strict=True)]
        stiffness = f[:, None, None] * np.outer(gap, gap)
        for frame, part in zip(inner, parts, strict=True):
            stiffness += frame.T @ part.stiffness @ frame
        vectors = [part.direction @ frame for frame, part in zip(inner, parts, strict=True)]
        vectors.append(np.outer(np.sqrt(2 * f), gap))
        legs = [own for own, order in zip(vectors, (*self.first.orbitals, self.first.wave), strict=True) if order]
        vector = np.einsum("k,ka,kb->kab", (2 * f) ** 0.75, parts[0].vector, parts[1].vector).reshape(len(f), -1)
        basis = Basis(stiffness, np.stack(legs or vectors[2:], axis=1), vector)
        coefficients = self.coefficients() if angles is None else np.array(list(map(self.coefficients, angles)))
        space = self.first.products.reshape(self.hamiltonian.channels, -1)
        return Block(basis, self.harmonics, space, np.kron(coefficients, np.eye(len(frequencies))))

    def piece(self, frequencies: Frequencies, amplitudes: Float[np.ndarray, "channels widths"]) -> Piece:
        """The sum of its functions with these amplitudes."""
        (stiffness, direction, vector), _, space, _ = self.block(np.ones(1))
        gap, scales = self.frames[2], frequencies ** (0.75 + self.first.wave / 2)
        functions = stiffness - np.outer(gap, gap), direction, vector, np.array(self.harmonics), space
        return Piece(*functions, gap, frequencies, self.coefficients().real @ amplitudes * scales)

    def nearest_gaussians(self, frequencies: Frequencies) -> Basis:
        """Plain ones that span about the same functions, for an optimisation to start from.

        Where two legs couple to a scalar p·q, that is the difference of two Gaussians, tilted by ± p q.
        """
        basis, orbital = self.block(frequencies).in_all_channels, self.hamiltonian.orbital
        legs = basis.direction
        legs = legs / np.sqrt(np.einsum("kva,kab,kvb->kv", legs, np.linalg.inv(basis.stiffness), legs))[..., None]
        plain = basis._replace(direction=legs[:, -1])
        if legs.shape[1] > 1:
            outer = TILT * legs[:, 0, :, None] * legs[:, -1, None]
            first, second = (plain._replace(stiffness=plain.stiffness + sign * (outer + outer.mT)) for sign in (1, -1))
            plain = first.join(second)
        return plain.normalised(orbital)

    def direct_permutations(self, other: Family) -> list[int]:
        """Those that take these clusters to the other's, and so exchange no particle between them."""
        wanted, clusters = set(map(frozenset, other.first.clusters)), self.first.clusters
        images = [{frozenset(p.order[i] for i in cluster) for cluster in clusters} for p in self.hamiltonian.group]
        return [place for place, image in enumerate(images) if image == wanted]

    @cached_property
    def norms(self) -> Float[np.ndarray, " channels"]:
        """What antisymmetry leaves of each channel's, at a large distance."""
        return np.diag(self.overlaps_at_infinity(self))

    def overlaps_at_infinity(self, other: Family) -> Float[np.ndarray, "channels others"]:
        ours, theirs = ((f.first.wave, sorted(f.first.orbitals)) for f in (self, other))
        if ours != theirs or not (direct := self.direct_permutations(other)):
            return np.zeros((len(self.channels), len(other.channels)))
        left, right = (family.block(np.ones(1)) for family in (self, other))
        integrals = Integrals(self.hamiltonian, [], kinetic=0.0)
        return block_elements(integrals.summands, left, right, permutations=direct)[0, 1]


def in_families(channels: Sequence[Split]) -> list[list[Split]]:
    found: dict[object, list[Split]] = {}
    for channel in channels:
        found.setdefault((channel.multiplets, channel.orbitals, channel.wave, channel.inner_orbital), []).append(
            channel
        )
    return list(found.values())


def natural_frequency(hamiltonian: Hamiltonian, window: tuple[float, float]) -> float:
    """The lowest clusters' mean oscillator frequency; for two points, the window's energies."""
    inner = np.linalg.eigvalsh(packets(hamiltonian, every_split=False)[0].inner)
    return float(inner[inner > 1e-9].mean()) if inner[-1] > 1e-9 else float(np.abs(window).max())


def open_channels(clusters: Clusters, top: float, unit: float, closed: float = 0.0) -> list[Split]:
    """Those that open under an energy or a little above it. `unit` is the natural frequency.

    S waves of clusters that are not excited couple strongly. They count up to `closed` units above that energy.
    """
    h, ceiling = clusters.hamiltonian, top + MARGIN * unit
    unresolved_energy(h, PRECISION * unit)
    channels, known = clusters.channels(ceiling), min((s.energy for s in clusters.two_cluster_splits()), default=0.0)
    if known and (channels[0].energy if channels else ceiling) > known + MARGIN * unit / 2:
        raise InputError("This model's hadrons are too sharply shaped for channel functions, so use solve.")
    grounds = [replace(s, states=()) for s in h.splits if len(s.hadrons) == 2 and not (s.quanta or s.is_excited)]
    listed = {(channel.multiplets, channel.levels) for channel in channels if not channel.quanta}
    higher = [s for s in grounds if s.energy < top + closed * unit and (s.multiplets, s.levels) not in listed]
    return distinct(clusters, channels + [replace(s, inner_orbital=0) for s in higher if max(map(len, s.clusters)) < 4])


def distinct(clusters: Clusters, channels: Sequence[Split]) -> list[Split]:
    """Without those that the symmetries remove, or make equal to an earlier one."""
    if not (families := [Family.of(clusters, members, ROUGH) for members in in_families(channels)]):
        return []
    overlap, kept = np.block([[a.overlaps_at_infinity(b) for b in families] for a in families]), []
    for place, channel in enumerate(channel for family in families for channel in family.channels):
        # A channel that survives keeps a norm of at least 1/|group|, and one that repeats only the bases' difference.
        if overlap[place, place] * len(clusters.hamiltonian.group) > 0.02:
            kept.append(channel)
            overlap = overlap - np.outer(overlap[place], overlap[place]) / overlap[place, place]
    return sorted(kept, key=lambda channel: channel.energy)

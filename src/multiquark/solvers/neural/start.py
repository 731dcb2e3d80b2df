"""The ansatz's tables and its first parameters, which follow from the Hamiltonian's terms and splits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import NamedTuple, Self

import jax
import numpy as np
from jax import Array
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Pair
from multiquark.models import Screened
from multiquark.solvers.neural.ansatz import BUMP_WIDTHS, GAP_CORE, Ansatz, Heads
from multiquark.solvers.neural.contact import ContactAnsatz, needs_contact, pair_factor
from multiquark.solvers.neural.network import Constraints, Parameters, signs, single
from multiquark.solvers.packet import Packet, inner_pairs, packets, pair_variances

STARTING_BINDING = 0.015
"""About the deepest binding of a molecule in AL1: near enough for the hadrons to feel each other."""
SECOND_HEAD_EXCESS = 0.1
"""The k-th further head of the lowest split starts k² times this nearer to a compact state."""
WIDENING = 0.3
"""Each node flattens a hadron's first envelope by this share, so that it reaches the outer lobe. Found by trial."""
SCREENED_GROWTH = 0.6
"""Over a hadron's size, screened confinement rises about as this power of r."""
LONGEST_RANGE = 2.2
"""Of a pair's correlations, where its terms have no shorter one: about the range of a light pair's spin force."""
LEAST_PEAK = 0.02
"""With this γ a pair's rounded distance is r + b exp(−r/b), within 1%."""
SLOWEST_DECAY = 0.01
"""The envelope keeps falling at least this fast, so that Ψ stays normalisable."""

type Gap = frozenset[frozenset[int]]


class Head(NamedTuple):
    packet: Packet
    excess: float
    """How far it lies above the lowest, which makes it tighter."""


@dataclass(frozen=True, eq=False)
class HeadLayout:
    """The heads, and the distances that the network sees."""

    hamiltonian: Hamiltonian
    heads: list[Head]
    gaps: list[Gap]

    @classmethod
    def of(cls, hamiltonian: Hamiltonian, lowest_heads: int) -> Self:
        """Several heads for the lowest split, and one for each other."""
        shapes = packets(hamiltonian, every_split=False)[:5]
        heads = [Head(packet, abs(packet.split.energy - shapes[0].split.energy)) for packet in shapes]
        heads += [Head(shapes[0], SECOND_HEAD_EXCESS * k**2) for k in range(1, lowest_heads)]
        gaps = [_gap(gap, p.order) for packet in shapes for gap in packet.gaps for p in hamiltonian.group]
        return cls(hamiltonian, heads, list(dict.fromkeys(gaps)))

    @property
    def distances(self) -> list[Gap]:
        return [_gap(((i,), (j,))) for i, j in self.hamiltonian.pairs] + self.gaps

    def forms(self) -> Float[np.ndarray, "distances jacobi"]:
        return np.array([self.hamiltonian.separation(*sorted(tuple(sorted(c)) for c in d)) for d in self.distances])

    @property
    def power(self) -> float:
        """A potential that grows as r^p makes ln Ψ fall as r^(1 + p/2); any other, as r."""
        tails = [term.radial.tail for term in self.hamiltonian.terms]
        screened = [SCREENED_GROWTH for term in self.hamiltonian.terms if isinstance(term.radial, Screened)]
        return 1 + max([0.0, *screened] + [tail.exponent for tail in tails if tail and tail.strength]) / 2

    def ansatz(self) -> Heads:
        h, distances = self.hamiltonian, self.distances
        images = np.array([[distances.index(_gap(d, p.order)) for p in h.group] for d in distances])
        pairs = len(h.pairs)
        envelope_images = np.vstack([images[:pairs], images[:pairs] + pairs, images + 2 * pairs])
        turns = np.array([h.rearrangement(p.order) for p in h.group])
        scalars, constants = self._scalars(turns)
        kind = self._with_contact() if needs_contact(h) else self._with_cusps()
        return kind(
            forms=single(self.forms()),
            images=jax.device_put(images.astype(np.int32)),
            envelope_images=jax.device_put(envelope_images.astype(np.int32)),
            envelope_sources=jax.device_put(np.argsort(envelope_images, axis=0).T.astype(np.int32)),
            signs=signs(p.matrix for p in h.group),
            power=single(self.power),
            orbits=single([[pair in orbit for pair in h.pairs] for orbit in h.pair_orbits]),
            well=single(-h.trap / 2 * h.pair_weights)[None],
            scalars=scalars,
            constants=constants,
            turns=single(turns.transpose(1, 0, 2)),
            orbital=h.orbital,
        )

    def _with_cusps(self) -> Callable[..., Heads]:
        h = self.hamiltonian
        cores, cusps = zip(*(_cusp(h, pair) for pair in h.pairs), strict=True)
        ranges = [min([LONGEST_RANGE] + [t.radial.range for t in h.terms if t.pair == pair]) for pair in h.pairs]
        return partial(
            Ansatz,
            ranges=single(ranges),
            cores=single(cores),
            peaks=single([max([LEAST_PEAK, *np.linalg.eigvalsh(cusp)], key=abs) for cusp in cusps]),
            operators=single(np.moveaxis(self.operators(), 2, 0).reshape(h.channels, -1)),
            cusps=single(np.hstack(cusps)),
        )

    def _with_contact(self) -> Callable[..., Heads]:
        """The mean of u is that in the first head's channels."""
        h, vector = self.hamiltonian, self.heads[0].packet.vector
        axes, lengths, weights, shells, cores, ranges = map(
            np.array, zip(*(pair_factor(h, pair) for pair in h.pairs), strict=True)
        )
        shares = np.einsum("pca,ab,pcb->pc", axes, h.symmetrised(np.outer(vector, vector)), axes)
        means = np.einsum("pc,pck->pk", shares, weights)
        return partial(
            ContactAnsatz,
            cores=single(cores),
            peaks=single(np.full(len(cores), LEAST_PEAK)),
            operators=single(np.einsum("pca,opab,pcb->pco", axes, self.operators(), axes, optimize=True)),
            ranges=single(ranges),
            axes=single(axes),
            shells=single(shells.T),
            lengths=single(lengths),
            weights=single(weights - means[:, None]),
            means=single(means),
        )

    def operators(self) -> Float[np.ndarray, "operators pairs channels channels"]:
        """The distinct matrices of each pair's terms, padded with zeros to one number."""
        h = self.hamiltonian
        distinct = [{t.matrix.tobytes(): t.matrix for t in h.terms if t.pair == pair}.values() for pair in h.pairs]
        return np.array(list(zip_longest(*distinct, fillvalue=np.zeros((h.channels, h.channels)))))

    def _scalars(self, turns: np.ndarray) -> tuple[Array, Array] | tuple[None, None]:
        if not any(head.packet.scalar for head in self.heads):
            return None, None
        weights = np.zeros((len(self.heads), len(turns), len(self.hamiltonian.pairs)))
        for k, head in enumerate(self.heads):
            if head.packet.scalar:
                u, w = (_unit(form, self.stiffness(head)) for form in head.packet.scalar)
                weights[k] = [self.as_pairs(np.outer(u @ turn, w @ turn)) for turn in turns]
        return single(weights), single([not head.packet.scalar for head in self.heads])[:, None, None]

    def as_pairs(self, matrix: np.ndarray) -> Float[np.ndarray, " pairs"]:
        """The c with xᵀ matrix x = Σ c r_ij²."""
        squares = np.array([np.outer(form, form).ravel() for form in self.hamiltonian.pair_forms])
        return np.linalg.lstsq(squares.T, (matrix + matrix.T).ravel() / 2)[0]

    def binding(self, head: Head) -> float:
        """How far a head's clusters start from coming apart."""
        return STARTING_BINDING + head.excess

    def stiffness(self, head: Head) -> np.ndarray:
        """A Gaussian of about the head's size."""
        return head.packet.stiffness(1.5 * self.binding(head))

    def envelope(self, head: Head) -> tuple[np.ndarray, np.ndarray, float]:
        """A head's weights, which of them may change, and the bias that gives all heads about one norm."""
        h, pairs, packet = self.hamiltonian, len(self.hamiltonian.pairs), head.packet
        weights, free = np.zeros((2, 2 * pairs + len(self.distances)))
        squares = 3 * pair_variances(self.forms(), self.stiffness(head))
        widths = np.maximum(self.as_pairs(packet.inner), 0) * (1 if packet.gaps else 1 + 3 * min(head.excess, 0.2))
        free[pairs : 2 * pairs], bias = 1, 0.0
        for place in map(h.pairs.index, inner_pairs(packet.split)):
            # exp(−a (r² + 1)^(power/2)) has the Gaussian's slope at the rms distance.
            a = max(widths[place] * (squares[place] + 1) ** (1 - self.power / 2) / self.power, SLOWEST_DECAY)
            # Without confinement q falls alike, and it suits the cusp better.
            leading = place if self.power > 1 else 2 * pairs + place
            weights[leading], free[[leading, 2 * pairs + place]] = -a, 1
            bias += a * (squares[place] + 1) ** (self.power / 2)
        for gap in packet.gaps:
            place = self.distances.index(_gap(gap))
            decay = np.sqrt(2 * h.reduced_mass(*gap) * self.binding(head))
            weights[2 * pairs + place], free[2 * pairs + place] = -decay, 1
            bias += decay * np.sqrt(squares[place] + GAP_CORE**2)
        return weights, free, bias + 0.75 * np.linalg.slogdet(self.stiffness(head))[1]

    def constraints(self) -> Constraints:
        weights, free, _ = map(np.array, zip(*map(self.envelope, self.heads), strict=True))
        ceiling = np.where(weights < 0, -SLOWEST_DECAY, np.inf)
        if self.hamiltonian.trap:  # The trap's own Gaussian keeps the clusters together.
            ceiling[:, 3 * len(self.hamiltonian.pairs) :] = np.inf
        return Constraints(single(free), single(ceiling))

    def parameters(self, width: int, level: int, rng: np.random.Generator) -> Parameters:
        """A random hidden layer, and output weights near zero, so that Ψ starts as the packets."""
        h, inputs, heads = self.hamiltonian, len(self.distances), len(self.heads)
        envelope, _, biases = map(np.array, zip(*map(self.envelope, self.heads), strict=True))
        output = 1e-3 * rng.normal(size=(heads * (1 + h.channels), width + inputs + 1))
        output[:heads, -1] = biases + np.log(0.5) * (np.arange(heads) > 0)
        output[heads:, -1] += self._vectors(level, rng).ravel()
        hidden = np.hstack([rng.normal(size=(width, inputs)) / inputs**0.5, 0.5 * rng.normal(size=(width, 1))])
        if level and not h.splits:
            # A baryon's levels spread over its modes, so it has fewer nodes along any one line.
            nodes = level / len(h.jacobi) ** 2
            envelope, hidden = envelope / (1 + WIDENING * nodes), self._resolving(hidden[:, :-1], nodes, rng)
        correlation = np.zeros((len(self.operators()), (len(BUMP_WIDTHS) + 1) * len(h.pair_orbits)))
        tables = {"hidden": hidden, "output": output, "envelope": envelope, "correlation": correlation}
        if h.orbital:
            directions = np.array([_unit(head.packet.direction, self.stiffness(head)) for head in self.heads])
            tables["direction"] = directions + 0.2 * rng.normal(size=directions.shape) * np.arange(heads)[:, None]
        return {name: single(table) for name, table in tables.items()}

    def _resolving(self, weights: np.ndarray, nodes: float, rng: np.random.Generator) -> np.ndarray:
        """A hidden layer that can draw so many nodes: each unit switches at a random point of the level, over about
        the distance between two nodes. In a linear potential the level's size grows as nodes^(2/3).
        """
        x = self.walkers(len(weights), rng) * (1 + nodes) ** (2 / 3)
        s = np.linalg.norm(np.tensordot(self.forms(), x, 1), axis=1).T + 2  # As in `Features.inputs`.
        slopes = (1 + nodes) * s.mean(axis=1) / s.mean()  # The inputs are logarithms, which flatten as 1/s.
        weights = weights * (slopes / np.linalg.norm(weights, axis=1))[:, None]
        return np.column_stack([weights, -(weights * 1.5 * np.log(s / 6)).sum(axis=1)])

    def _vectors(self, level: int, rng: np.random.Generator) -> Float[np.ndarray, "heads channels"]:
        """The heads of other splits start at zero. With a guessed sign they would shrink, and never be sampled again.

        An excited level starts with some of every other channel, and with its tighter heads opposed. A single hadron
        needs that node; a molecule gets one from being kept orthogonal, and a second would be slow to leave.
        """
        lowest = self.heads[0].packet
        vectors = np.array([lowest.vector * (head.packet is lowest) for head in self.heads])
        vectors[1:] *= (-0.2 if lowest.gaps else -1.5) if level else 0.2
        others = rng.normal(size=vectors.shape) / vectors.shape[1] ** 0.5
        return vectors + (0.5 if level else 0.0) * (others - np.outer(others @ lowest.vector, lowest.vector))

    def walkers(self, count: int, rng: np.random.Generator) -> Float[np.ndarray, "jacobi 3 walkers"]:
        spread = np.linalg.cholesky(np.linalg.inv(2 * self.stiffness(self.heads[0])))
        return single(np.tensordot(spread, rng.normal(size=(len(spread), 3, count)), 1))


def _gap(clusters: Iterable[Iterable[int]], order: tuple[int, ...] | None = None) -> Gap:
    return frozenset(frozenset(order[i] if order else i for i in cluster) for cluster in clusters)


def _unit(form: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    """The form, scaled so that its vector has an rms length of 1."""
    return form / np.sqrt(3 * pair_variances(form[None], stiffness))


def _cusp(hamiltonian: Hamiltonian, pair: Pair) -> tuple[float, np.ndarray]:
    """b and Γ for a pair with V → −K/r. Γ = μbK / (1 − μbK) gives Kato's cusp, Ψ′ = −μKΨ, in every channel."""
    terms = [term for term in hamiltonian.terms if term.pair == pair]
    mass, identity = hamiltonian.reduced_mass(pair[:1], pair[1:]), np.eye(hamiltonian.channels)
    core = 0.2 / max(mass * sum(abs(term.radial.cusp) for term in terms), 0.2)
    strength = mass * core * sum((term.radial.cusp * term.matrix for term in terms), 0 * identity)
    return core, np.linalg.solve(identity - strength, strength)

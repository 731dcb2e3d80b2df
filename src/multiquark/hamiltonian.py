"""What a solver takes: H = −½∇² + Σ (channel matrix × function of positions), with its symmetry.

Nothing in `Hamiltonian` refers to quarks, so it can describe an atom too. Its energies leave out the
rest masses. Coordinates x are mass-weighted orthogonal Jacobi vectors, and any vector between particles
is a linear form w·x in them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
lazy import jax
lazy from jaxtyping import Float

from multiquark.errors import InputError, one_of
from multiquark.models import FunctionTerm, Model, PairTerm, Power, Radial
from multiquark.models.flux_tube import FluxTube
from multiquark.models.operators import OPERATOR_FACTORS, flavour_parts
from multiquark.symmetry.channels import Channels
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.quarks import Cluster
from multiquark.symmetry.sector import WAVES, Sector
from multiquark.symmetry.space import Matrix
from multiquark.threads import refuse_inherited_jax

DENSE_GROUP = 48
"""Up to this many permutations keep their whole matrices, which are quicker to apply."""

type Pair = tuple[int, int]
type Form = Float[np.ndarray, " jacobi"]


@dataclass(frozen=True, eq=False)
class Term:
    """matrix × radial(r_ij). Terms of one name are reported as one part of the energy."""

    name: str
    pair: Pair
    matrix: Matrix
    radial: Radial
    exchanges: bool = False
    """Whether it also exchanges the two particles' positions."""


@dataclass(frozen=True, eq=False)
class Field:
    """matrix × function(positions), for any JAX function of an array of shape (particles, 3)."""

    name: str
    matrix: Matrix
    function: Callable[[Any], Any] | FluxTube
    pair: Pair | None = None
    """If it depends on the distance of two particles alone."""

    def values(self, positions: Float[np.ndarray, "points particles 3"]) -> Float[np.ndarray, " points"]:
        """In float32, as the network has them."""
        refuse_inherited_jax()
        has_cpu = "cpu" in (jax.config.values["jax_platforms"] or "cpu")  # A GPU may not be the solve's to use.
        with jax.enable_x64(False), jax.default_device("cpu" if has_cpu else None):
            return np.asarray(jax.vmap(lambda each: self.function(each))(positions.astype(np.float32)), dtype=float)


@dataclass(frozen=True, eq=False)
class Permutation:
    """A symmetry Ψ(r₁ … rₙ) = matrix · Ψ(r_order[1] … r_order[n])."""

    order: tuple[int, ...]
    matrix: Matrix


@dataclass(frozen=True, eq=False)
class ProductPermutation:
    """One whose matrix is kept as its Kronecker factors. The 720 of six light quarks would otherwise fill 1 GB."""

    order: tuple[int, ...]
    factors: tuple[Matrix, ...]

    @property
    def matrix(self) -> Matrix:
        return reduce(np.kron, self.factors)


@dataclass(frozen=True, eq=False)
class Split:
    """A channel into which a system can fall apart: its clusters, each in one level, and their relative wave.

    A solver takes its starting shapes from these. Only the first two fields are needed for that.
    """

    clusters: tuple[Cluster, ...]
    projector: Matrix
    """Onto the channels that these clusters have when far apart."""
    energy: float = 0.0
    """The threshold, as an upper bound."""
    excited: tuple[Cluster, ...] = ()
    """The clusters that have one unit of orbital momentum inside."""
    wave: int = 0
    """The orbital momentum between the first two clusters."""
    levels: tuple[int, ...] = (0, 0)
    """Which level each cluster is in, among those of its orbital momentum."""
    states: tuple[dict[str, np.ndarray], ...] = ()
    """Each cluster's own wave function as its `arrays()`, where that has been solved."""
    error: float = 0.0
    """How far the converged threshold may lie below."""
    size: float = 0.0
    """The clusters' own ⟨x²⟩."""
    radius: float = 0.0
    """The largest rms distance inside a cluster."""
    hadrons: tuple[Hadron, ...] = ()
    """What the clusters are, in a quark model."""
    space: Float[np.ndarray, "channels first second"] | None = None
    """The projector's range, as products of two clusters' own channels. It is needed if both have several."""
    inner_orbital: int | None = None
    """The sum of the two clusters' own orbital momenta, where the total leaves a choice."""

    @property
    def name(self) -> str:
        return " ".join(hadron.name for hadron in self.hadrons)

    @property
    def is_excited(self) -> bool:
        return any(hadron.is_excited for hadron in self.hadrons)

    @property
    def wave_letter(self) -> str:
        return WAVES[self.wave]

    @property
    def orbitals(self) -> tuple[int, ...]:
        """The orbital momentum inside each cluster."""
        return tuple(map(self.excited.count, self.clusters))

    @property
    def products(self) -> Float[np.ndarray, "channels first second"]:
        """`space`; or without it, with all of the projector's range given to the larger cluster."""
        if self.space is not None:
            return self.space
        weights, vectors = np.linalg.eigh(self.projector)
        return np.expand_dims(vectors[:, weights > 0.5], 1 + (len(self.clusters[0]) > len(self.clusters[1])))

    def terms_between(self, terms: Sequence[Term]) -> list[Term]:
        """Those that act from one of its two clusters to the other."""
        return [term for term in terms if len(set(term.pair) & set(self.clusters[0])) == 1]

    @property
    def quanta(self) -> int:
        return len(self.excited) + self.wave

    @property
    def multiplets(self) -> tuple[tuple[Cluster, ...], bytes]:
        """Equal for channels that differ only in their spatial states, as those of Ξc and Ξc′ do."""
        return self.clusters, self.projector.tobytes()


@dataclass(frozen=True, eq=False)
class Hamiltonian:
    masses: tuple[float, ...]
    """The first may be infinite."""
    terms: tuple[Term, ...]
    group: tuple[Permutation | ProductPermutation, ...]
    """Every permutation of identical particles, the identity included."""
    splits: tuple[Split, ...] = ()
    """A solver starts from the first, which is usually the lowest; none for a system that cannot fall apart."""
    orbital: int = 0
    """L; the parity is the natural one, (−1)^L."""
    trap: float = 0.0
    """ω of a harmonic well, ½ ω² x², around the centre of mass."""
    fields: tuple[Field, ...] = ()
    """Further terms, which only the network can take."""

    @cached_property
    def channels(self) -> int:
        return len(self.group[0].matrix)

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(combinations(range(len(self.masses)), 2))

    @cached_property
    def pair_orbits(self) -> list[tuple[Pair, ...]]:
        """The sets of pairs that the group interchanges."""
        images = [[sorted((p.order[i], p.order[j])) for p in self.group] for i, j in self.pairs]
        return sorted({tuple(sorted({(i, j) for i, j in orbit})) for orbit in images})

    def trapped(self, frequency: float) -> Hamiltonian:
        return replace(self, trap=frequency)

    def with_symmetry(self, order: tuple[int, ...], matrix: Matrix) -> Hamiltonian:
        """Restricted to the states that one more exchange of particles leaves unchanged."""
        more = [Permutation(tuple(order[i] for i in p.order), matrix @ p.matrix) for p in self.group]
        return replace(self, group=(*self.group, *more))

    @cached_property
    def pair_weights(self) -> Float[np.ndarray, " pairs"]:
        """m_i m_j / M, so that x² = Σ weight × r_ij²."""
        shares = self._centre(tuple(range(len(self.masses))))
        return np.array([shares[i] * self.masses[j] for i, j in self.pairs])

    @cached_property
    def potential(self) -> tuple[Term, ...]:
        """The terms, and the trap as further terms."""
        springs = self.trap**2 / 2 * self.pair_weights
        wells = zip(self.pairs, springs, strict=True) if self.trap else ()
        return self.terms + tuple(Term("trap", pair, np.eye(self.channels), Power(k, 2)) for pair, k in wells)

    @property
    def local_terms(self) -> list[Term]:
        return [term for term in self.terms if not term.exchanges]

    def pair_axes(self, pair: Pair, *more: Matrix) -> Matrix:
        """Columns in which all of a pair's terms are diagonal, and these matrices too.

        They commute, so a sum with unrelated weights has the eigenvectors of them all.
        """
        matrices = [*more, *(term.matrix for term in self.terms if term.pair == pair)]
        return np.linalg.eigh(np.tensordot(np.exp(-np.arange(len(matrices)) / 7), matrices, 1))[1]

    def pair_alone(self, pair: Pair, symmetric: bool = False) -> list[Hamiltonian]:
        """Two of the particles in an S wave, in each channel in which their own terms differ.

        With `symmetric`, only in the channels that an exchange of the two allows, if they are identical.
        """
        terms, order = [term for term in self.terms if term.pair == pair], _transposition(len(self.masses), pair)
        swap = next((p.matrix for p in self.group if symmetric and p.order == order), np.eye(self.channels))
        matrices, axes = np.array([swap, *(term.matrix for term in terms)]), self.pair_axes(pair, swap)
        rows = np.unique((axes * (matrices @ axes)).sum(axis=1).T.round(12), axis=0)
        masses, group = (self.masses[pair[0]], self.masses[pair[1]]), (Permutation((0, 1), np.eye(1)),)

        def local(term: Term, factor: float) -> Term:
            return Term(term.name, (0, 1), np.full((1, 1), factor), term.radial)

        return [
            Hamiltonian(masses, tuple(map(local, terms, row[1:], strict=True)), group) for row in rows if row[0] > 0
        ]

    def reduced_mass(self, a: Cluster, b: Cluster) -> float:
        return 1 / sum(1 / sum(self.masses[i] for i in cluster) for cluster in (a, b))

    def _centre(self, cluster: Cluster) -> Float[np.ndarray, " particles"]:
        """The weights of the particles in a cluster's centre of mass."""
        masses = np.array([mass if i in cluster else 0.0 for i, mass in enumerate(self.masses)])
        weights = np.isinf(masses) if np.isinf(masses).any() else masses
        return weights / weights.sum()

    @cached_property
    def jacobi(self) -> Float[np.ndarray, "jacobi particles"]:
        """x_k = √μ_k (r_(k+1) − centre of the first k particles)."""
        steps = [((k,), tuple(range(k))) for k in range(1, len(self.masses))]
        return np.array([self.reduced_mass(a, b) ** 0.5 * (self._centre(a) - self._centre(b)) for a, b in steps])

    @cached_property
    def positions(self) -> Float[np.ndarray, "particles jacobi"]:
        """The forms of the particles' own positions, about the centre of mass."""
        forms = np.linalg.pinv(self.jacobi)
        return forms - self._centre(tuple(range(len(self.masses)))) @ forms

    def separation(self, a: Cluster, b: Cluster) -> Form:
        """w, such that w·x is the vector from the centre of b to the centre of a."""
        return (self._centre(a) - self._centre(b)) @ self.positions

    @cached_property
    def pair_forms(self) -> Float[np.ndarray, "pairs jacobi"]:
        return np.array([self.separation((i,), (j,)) for i, j in self.pairs])

    @cached_property
    def gap_forms(self) -> list[Form]:
        """From each cluster of the first split to the rest, with its images under the group."""
        clusters, places = self.splits[0].clusters if self.splits else (), range(len(self.masses))
        moving = clusters[:1] if len(clusters) == 2 else clusters
        images = sorted({tuple(sorted(p.order[i] for i in cluster)) for cluster in moving for p in self.group})
        return [self.separation(image, tuple(i for i in places if i not in image)) for image in images]

    def rearrangement(self, order: Sequence[int]) -> Float[np.ndarray, "jacobi jacobi"]:
        """The map of x that puts particle i where order[i] was; orthogonal if their masses are equal."""
        return self.jacobi @ self.positions[list(order)]

    def exchange(self, pair: Pair) -> Float[np.ndarray, "jacobi jacobi"]:
        """The map of x that exchanges two particles' positions."""
        return self.rearrangement(_transposition(len(self.masses), pair))

    @cached_property
    def turns(self) -> Float[np.ndarray, "group jacobi jacobi"]:
        return np.array([self.rearrangement(p.order) for p in self.group])

    @cached_property
    def _factors(self) -> list[np.ndarray]:
        """Of the group's matrices, each stacked over the group."""
        products = [p.factors for p in self.group if isinstance(p, ProductPermutation)]
        factors = products if len(products) == len(self.group) else [(p.matrix,) for p in self.group]
        return [np.array(stack) for stack in zip(*factors, strict=True)]

    def channel_images(self, vectors: np.ndarray, inverse: bool = False) -> Float[np.ndarray, "size group channels"]:
        """U_P χ for each permutation, or U_Pᵀ χ. There may be one χ for all of them, or one for each."""
        images = vectors.reshape(len(vectors), -1, self.channels).transpose(1, 2, 0)
        for factor in self._factors:  # Each acts on the slowest index, which then becomes the fastest.
            images = images.reshape(len(images), factor.shape[1], -1).mT @ (factor if inverse else factor.mT)
        return images.reshape(len(self.group), len(vectors), -1).swapaxes(0, 1)

    def symmetrised(self, operator: Matrix) -> Matrix:
        """The average of a channel operator over the group, which has the same expectation value."""
        return sum((p.matrix @ operator @ p.matrix.T for p in self.group), 0 * operator) / len(self.group)


def _transposition(count: int, pair: Pair) -> tuple[int, ...]:
    return tuple(sum(pair) - place if place in pair else place for place in range(count))


def quark_hamiltonian(sector: Sector, model: Model, splits: Sequence[Split] = ()) -> Hamiltonian:
    """A model's Hamiltonian in one sector."""
    channels = Channels(sector)
    quarks, pairs = sector.quarks, list(combinations(range(len(sector.quarks)), 2))
    valued = {(i, j): model.terms_of(quarks[i], quarks[j]) for i, j in pairs}
    terms = [*_terms(valued[pair][k], channels, pair, model) for k in range(len(model.pair_terms)) for pair in pairs]
    fields = [*_fields(term, channels) for term in model.function_terms]
    products = [ProductPermutation(order, channels.factors(order)) for order in channels.identical_permutations()]
    group = [p if len(products) > DENSE_GROUP else Permutation(p.order, p.matrix) for p in products]
    if model.flux_tube and len(quarks) == 3:
        linear = model.linear_terms[0].name
        fields.append(Field(linear, _operator(channels, ()), FluxTube(model.string_tension, model.flux_tube)))
    masses = tuple(model.masses[quark.flavour] for quark in quarks)
    h = Hamiltonian(masses, tuple(terms), tuple(group), tuple(splits), sector.orbital, fields=tuple(fields))
    if not sector.charge_parity:
        return h
    order, conjugation = channels.conjugation()
    return h.with_symmetry(order, conjugation if sector.charge_parity == "+" else -conjugation)


def _operator(channels: Channels, kinds: Sequence[str], i: int = 0, j: int = 1) -> Matrix:
    return channels.pair_operator(kinds, i, j) * prod(OPERATOR_FACTORS[kind] for kind in kinds)


def _terms(term: PairTerm, channels: Channels, pair: Pair, model: Model) -> Iterator[Term]:
    """Those that do not vanish. On an antisymmetric state, to exchange two flavours is minus to exchange all else."""
    a, b = (channels.quarks[place] for place in pair)
    for kinds, factor, exchanges in flavour_parts(term.operator, a, b):
        matrix = _operator(channels, kinds, *pair)
        if exchanges:
            matrix = -matrix @ channels.colour_spin_exchange(*pair)
        if factor and term.acts_on(a, b) and matrix.any():
            yield Term(term.name, pair, factor * matrix, term.radial(a, b, model.masses), exchanges)


def _fields(term: FunctionTerm, channels: Channels) -> list[Field]:
    if term.operator and term.bodies != 2:
        raise InputError(f"The term {term.name} has an operator, which acts on a pair, so give it bodies=2.")
    if others := [kind for kind in term.operator if kind not in OPERATOR_FACTORS]:
        raise InputError(
            f"The function {term.name} cannot have the operator {others[0]}: use {one_of(OPERATOR_FACTORS)}."
        )

    def of(places: Cluster, positions: Any) -> Any:
        return term.function(positions[np.array(places)], tuple(str(channels.quarks[place]) for place in places))

    sets = combinations(range(len(channels.quarks)), term.bodies or len(channels.quarks))
    return [
        Field(
            term.name, _operator(channels, term.operator, *p[:2]), partial(of, p), (p[0], p[1]) if len(p) == 2 else None
        )
        for p in sets
    ]

"""The channels of a system: colour ⊗ spin ⊗ isospin, with their operators and permutations."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, permutations

import numpy as np

from multiquark.symmetry.colour import colour_colour, colour_space
from multiquark.symmetry.quarks import Cluster, light_places
from multiquark.symmetry.sector import Sector
from multiquark.symmetry.space import Matrix
from multiquark.symmetry.spin import spin_space, spin_spin


class Channels:
    """A channel's index runs over colour (slowest), spin and isospin (fastest)."""

    def __init__(self, sector: Sector) -> None:
        self.quarks = sector.quarks
        self._sector = sector
        self._anti = [quark.anti for quark in self.quarks]
        self.colour = colour_space(self._anti)
        self.spin = spin_space([True] * len(self.quarks), sector.spin)
        self.isospin = spin_space([quark.flavour == "q" for quark in self.quarks], sector.isospin)
        self._spaces = {"colour": self.colour, "spin": self.spin, "isospin": self.isospin}

    def _product(self, **factors: Matrix) -> Matrix:
        return reduce(np.kron, (factors.get(kind, space.identity) for kind, space in self._spaces.items()))

    def _pair(self, kind: str, i: int, j: int) -> Matrix:
        if kind == "colour":
            return colour_colour(self.colour, self._anti, i, j)
        return spin_spin(self._spaces[kind], i, j)

    def pair_operator(self, kinds: Sequence[str], i: int, j: int) -> Matrix:
        """The product of λ_i·λ_j (`colour`), s_i·s_j (`spin`) and t_i·t_j (`isospin`), as named."""
        return self._product(**{kind: self._pair(kind, i, j) for kind in kinds})

    def colour_spin_exchange(self, i: int, j: int) -> Matrix:
        """Of two quarks, or two antiquarks."""
        return self._product(colour=self.colour.exchange(i, j), spin=self.spin.exchange(i, j))

    def permutation(self, order: Sequence[int]) -> Matrix:
        """U_P, with the sign of the permutation, so that Ψ(x) = Σ_P U_P ψ(Px) is antisymmetric."""
        return reduce(np.kron, self.factors(order))

    def factors(self, order: Sequence[int]) -> tuple[Matrix, ...]:
        """Those of U_P in colour, spin and isospin."""
        sign = 1 - 2 * (sum(a > b for a, b in combinations(order, 2)) % 2)
        return sign * self.colour.permutation(order), self.spin.permutation(order), self.isospin.permutation(order)

    def identical_permutations(self) -> list[tuple[int, ...]]:
        """Every permutation of identical quarks, the identity first."""
        orders = permutations(range(len(self.quarks)))
        return [order for order in orders if tuple(self.quarks[place] for place in order) == self.quarks]

    def conjugation(self) -> tuple[tuple[int, ...], Matrix]:
        """C for a content that is its own conjugate: the exchange of each quark with an antiquark of its flavour.

        On a multiplet with n light pairs that exchange is (−1)^n G, and G = (−1)^I C.
        """
        half = len(self.quarks) // 2
        order = (*range(half, 2 * half), *range(half))
        return order, (-1) ** (len(light_places(self.quarks)) // 2 + int(self._sector.isospin)) * self.permutation(
            order
        )

    def _casimir(self, kind: str, places: Cluster, own: float) -> Matrix:
        """(Σ T_i)² = Σ T_i² + 2 Σ T_i·T_j."""
        diagonal = own * len(places) * self._spaces[kind].identity
        return sum((2 * self._pair(kind, i, j) for i, j in combinations(places, 2)), diagonal)

    def hadron_projector(self, cluster: Cluster, hadron: Sector) -> Matrix:
        """Onto the channels in which a cluster is a colour singlet with the hadron's spin and isospin."""
        light = tuple(place for place in light_places(self.quarks) if place in cluster)
        spin, isospin = float(hadron.spin), float(hadron.isospin)
        return self._product(
            colour=eigenprojector(self._casimir("colour", cluster, 16 / 3), 0),
            spin=eigenprojector(self._casimir("spin", cluster, 3 / 4), spin * (spin + 1)),
            isospin=eigenprojector(self._casimir("isospin", light, 3 / 4), isospin * (isospin + 1)),
        )

    def product_space(self, clusters: Sequence[Cluster], hadrons: Sequence[Sector]) -> np.ndarray:
        """The states in which two hadrons each have one of their own channels, of shape (channels, first, second).

        Each is found from its part in which the first hadron has its highest projections, and the second the rest.
        """
        first, second, total = Channels(hadrons[0]), hadrons[1], self._sector
        doublets = [quark.flavour == "q" for quark in second.quarks]
        partners = {
            "colour": colour_space([quark.anti for quark in second.quarks]),
            "spin": spin_space([True] * len(doublets), second.spin, total.spin - hadrons[0].spin),
            "isospin": spin_space(doublets, second.isospin, total.isospin - hadrons[0].isospin),
        }
        factors = [self._spaces[kind].products(clusters, first._spaces[kind], own) for kind, own in partners.items()]
        return reduce(np.kron, (factor / np.linalg.norm(factor[:, 0, 0]) for factor in factors))

    def colour_projectors(self) -> dict[str, Matrix]:
        """Onto the colours of the pairs (12)(34), for a tetraquark or pentaquark; none for other sizes.

        The pairs of an antipentaquark are those of its four antiquarks.
        """
        if len(self.quarks) not in (4, 5):
            return {}
        first = int(sum(self._anti) == 4)
        projectors = {}
        for name_a, a in self._diquark_projectors(first).items():
            for name_b, b in self._diquark_projectors(first + 2).items():
                if np.trace(a @ b) > 0.5:
                    projectors[f"{name_a} x {name_b}"] = self._product(colour=a @ b)
        return projectors

    def _diquark_projectors(self, place: int) -> dict[str, Matrix]:
        triplet, sextet = ("3", "6bar") if self._anti[place] else ("3bar", "6")
        exchange, identity = self.colour.exchange(place, place + 1), self.colour.identity
        return {triplet: (identity - exchange) / 2, sextet: (identity + exchange) / 2}


def eigenprojector(operator: Matrix, value: float) -> Matrix:
    """The projector onto a symmetric operator's states with this eigenvalue."""
    values, vectors = np.linalg.eigh(operator)
    kept = vectors[:, np.isclose(values, value, atol=1e-6)]
    return kept @ kept.T

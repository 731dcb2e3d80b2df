"""Coulomb systems through the public Hamiltonian, in hartree. Exact energies are from the project's reference table."""

from fractions import Fraction
from itertools import combinations, permutations
from math import inf

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Permutation, Split, Term
from multiquark.models import Power
from multiquark.symmetry.spin import spin_space

ELECTRON, POSITRON = (1.0, -1), (1.0, 1)


def atom(particles, splits=(), orbital=0, aligned=False):
    """Particles are (mass, charge). Those of one kind are fermions with the lowest total spin, or else `aligned`."""
    places = range(len(particles))
    kinds = [kind for kind in dict.fromkeys(particles) if particles.count(kind) > 1]
    counts = [particles.count(kind) if aligned else particles.count(kind) % 2 for kind in kinds]
    spaces = [spin_space([p == kind for p in particles], Fraction(n, 2)) for kind, n in zip(kinds, counts, strict=True)]
    group = []
    for order in permutations(places):
        if [particles[i] for i in order] == particles:
            matrix = np.array([[(-1.0) ** sum(a > b for a, b in combinations(order, 2))]])
            for space in spaces:
                matrix = np.kron(matrix, space.permutation(order))
            group.append(Permutation(order, matrix))
    one = group[0].matrix
    terms = [
        Term("coulomb", (i, j), one, Power(particles[i][1] * particles[j][1], -1)) for i, j in combinations(places, 2)
    ]
    splits = [Split(clusters, one, excited=excited) for clusters, excited in splits]
    return Hamiltonian(tuple(mass for mass, _ in particles), tuple(terms), tuple(group), tuple(splits), orbital)


HELIUM = atom([(inf, 2), ELECTRON, ELECTRON], [(((0, 1), (2,)), ())])
PAIRS = [ELECTRON, ELECTRON, POSITRON, POSITRON]
# The Hamiltonian, which level, and its exact energy.
ATOMS = {
    "Ps-": (atom([POSITRON, ELECTRON, ELECTRON], [(((0, 1), (2,)), ())]), 0, -0.26200507),
    "Ps2": (atom(PAIRS, [(((0, 2), (1, 3)), ())]), 0, -0.5160038),
    "Ps2 L=1": (atom(PAIRS, [(((0, 2), (1, 3)), ((0, 2),))], orbital=1), 0, -0.3344082),
    "HPs": (atom([(inf, 1), ELECTRON, ELECTRON, POSITRON], [(((0, 1), (2, 3)), ())]), 0, -0.789197),
    "He": (HELIUM, 0, -2.90372438),
    "He 2S": (HELIUM, 1, -2.14597404),
    "Li": (atom([(inf, 3), ELECTRON, ELECTRON, ELECTRON], [(((0, 1, 2), (3,)), ())]), 0, -7.47806032),
}

"""The uds baryons with every quark's flavour and spin written out, and Gell-Mann's matrices as they stand.

It shares no code with the package. Colour is the antisymmetric singlet, so all else is symmetric.
"""

from functools import reduce
from itertools import combinations, permutations, product

import numpy as np

PAIRS = list(combinations(range(3), 2))
FORMS = np.array([[1.0, -1.0], [1.0, 0.0], [0.0, 1.0]])
"""r₁₂, r₁₃ and r₂₃, in the coordinates r₁ − r₃ and r₂ − r₃."""


def generators(n):
    """Of SU(n), with tr λᵃλᵇ = 2δ."""
    unit = np.eye(n)
    for i, j in combinations(range(n), 2):
        step = np.outer(unit[i], unit[j])
        yield from (step + step.T, 1j * (step.T - step))
    for k in range(1, n):
        yield np.diag([1] * k + [-k] + [0] * (n - k - 1)) * (2 / (k * (k + 1))) ** 0.5


def pair_product(n, pair):
    own = (reduce(np.kron, [g if k in pair else np.eye(n) for k in range(3)]) for g in generators(n))
    return sum(own).real


def levels(masses, spring, strength, reach, widths):
    """Of Σ spring r² + strength exp(−r²/reach²) σ·σ λ·λ, with S_z = 1/2. `masses` are those of u, d and s."""
    every = list(product(product(range(3), repeat=3), product(range(2), repeat=3)))
    kept = [k for k, (flavours, spins) in enumerate(every) if sorted(flavours) == [0, 1, 2] and sum(spins) == 1]
    inner, shapes = [every[k] for k in kept], list(product(widths, repeat=3))
    a = np.einsum("kp,pa,pb->kab", np.array(shapes), FORMS, FORMS)
    c = np.linalg.inv(a[:, None] + a)
    overlap = np.linalg.det(c) ** 1.5
    overlap /= np.sqrt(np.outer(*[np.diag(overlap)] * 2))
    energy = 0.0
    for place, (flavours, _) in enumerate(inner):
        m = [masses[flavour] for flavour in flavours]
        inverse_mass = np.diag([1 / m[0], 1 / m[1]]) + 1 / m[2]
        kinetic = 1.5 * np.einsum("iab,ijbc,jcd,da->ij", a, c, a, inverse_mass) * overlap
        energy = energy + np.kron(np.diag(np.arange(len(inner)) == place), kinetic)
    for pair, form in zip(PAIRS, FORMS, strict=True):
        variance, operator = form @ c @ form, np.kron(pair_product(3, pair), pair_product(2, pair))[kept][:, kept]
        energy += np.kron(np.eye(len(inner)), 3 * spring * variance * overlap)
        energy += np.kron(operator, strength * (1 + 2 * variance / reach**2) ** -1.5 * overlap)
    symmetriser = 0.0
    for order in permutations(range(3)):
        states = [inner.index(tuple(tuple(own[k] for k in order) for own in state)) for state in inner]
        images = [PAIRS.index(tuple(sorted((order[i], order[j])))) for i, j in PAIRS]
        places = [shapes.index(tuple(shape[k] for k in images)) for shape in shapes]
        symmetriser = symmetriser + np.kron(np.eye(len(inner))[states], np.eye(len(shapes))[places])
    symmetric = np.unique(symmetriser, axis=0).T / 6
    norms, axes = np.linalg.eigh(symmetric.T @ np.kron(np.eye(len(inner)), overlap) @ symmetric)
    basis = symmetric @ (axes[:, norms > 1e-10] / np.sqrt(norms[norms > 1e-10]))
    return sum(masses) + np.linalg.eigvalsh(basis.T @ energy @ basis)

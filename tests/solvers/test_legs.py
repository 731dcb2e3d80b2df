"""The kernel with orbital quanta on several vectors, against integration on a grid."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from exact import ONE
from numpy.testing import assert_allclose

from multiquark.hamiltonian import Hamiltonian, Permutation, Term
from multiquark.models import Gaussian, Power
from multiquark.solvers.gaussian.basis import Basis, Integrals, as_kets
from multiquark.solvers.gaussian.blocks import Block, block_elements
from multiquark.solvers.gaussian.legs import Harmonics, polynomial
from multiquark.solvers.gaussian.operators import named_parts, rotated_parts, summands

WELL = Gaussian(-0.7, 1.3)
TERMS = (Term("spring", (0, 1), ONE, Power(0.3, 2)), Term("well", (1, 2), ONE, WELL))
THREE = Hamiltonian((1.0, 2.0, 0.5), TERMS, (Permutation((0, 1, 2), ONE),))
FORMS = [
    (Harmonics((1, 1), (1, 0)), Harmonics.single(0)),
    (Harmonics((1, 1), (1, 0)), Harmonics((1, 1), (1, 0))),
    (Harmonics((1, 1, 2), (1, 2, 0)), Harmonics((1, 1), (1, 0))),
    (Harmonics((2, 1), (2, 1)), Harmonics.single(1)),
    (Harmonics((1, 1), (1, 2)), Harmonics.single(2)),
]


def random_block(harmonics, rng, size=1):
    root = rng.normal(size=(size, 2, 2)) / 2
    basis = Basis(root @ root.mT + np.eye(2) / 2, rng.normal(size=(size, len(harmonics.orders), 2)), np.ones((size, 1)))
    return Block(basis, harmonics, ONE, np.eye(size))


def mean_on_grid(function, stiffness):
    """∫ function × exp(−½ xᵀ stiffness x) in the kernel's units, exactly for a polynomial of degree up to 9."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    x = np.linalg.inv(np.linalg.cholesky(stiffness)).T @ np.array([*product(nodes, repeat=6)]).reshape(-1, 2, 3)
    return (
        np.prod([*product(weights / weights.sum(), repeat=6)], axis=1) @ function(x) / np.linalg.det(stiffness) ** 1.5
    )


@pytest.mark.parametrize("forms", FORMS, ids=str)
def test_elements_with_legs_match_integration_on_a_grid(forms):
    rng = np.random.default_rng(1)
    blocks = [random_block(harmonics, rng) for harmonics in forms]

    def angular(block, x):
        return polynomial(block.harmonics, block.basis.direction[0] @ x)

    def slopes(block, x):
        steps = 1e-20j * np.eye(6).reshape(6, 2, 3)
        own = np.array([angular(block, x + step).imag / 1e-20 for step in steps])
        return own - (block.basis.stiffness[0] @ x).reshape(-1, 6).T[..., None] * angular(block, x)

    def overlap(x):
        return (angular(blocks[0], x) * angular(blocks[1], x)).mean(axis=1)

    both, (near, far) = sum(block.basis.stiffness[0] for block in blocks), THREE.pair_forms[[0, 2]]
    expected = [
        mean_on_grid(lambda x: (slopes(blocks[0], x) * slopes(blocks[1], x)).sum(axis=0).mean(axis=1) / 2, both),
        mean_on_grid(lambda x: 0.3 * ((near @ x) ** 2).sum(axis=1) * overlap(x), both),
        WELL.strength * mean_on_grid(overlap, both + 2 * np.outer(far, far) / WELL.range**2),
    ]
    found = block_elements(summands(THREE, list(named_parts(TERMS).values())), *blocks)[..., 0, 0]
    assert_allclose(found, np.transpose([expected, [mean_on_grid(overlap, both)] * 3]), rtol=1e-10)


@pytest.mark.parametrize("forms", FORMS, ids=str)
def test_rotated_elements_continue_the_real_ones(forms):
    """Against the polynomial through the elements of dilated functions."""
    rng = np.random.default_rng(2)
    blocks, nodes = [random_block(harmonics, rng, 2) for harmonics in forms], 0.3 * np.cos(np.linspace(0, np.pi, 15))

    def ratios(z, angle=0.0):
        wider = [block._replace(basis=block.basis.dilated(np.exp(z))) for block in blocks]
        return np.divide(
            *block_elements(summands(THREE, rotated_parts(THREE, [angle])), *wider, is_rotated=True)[0]
        ).ravel()

    expected = np.polynomial.polynomial.polyval(
        0.2j, np.polynomial.polynomial.polyfit(nodes, [*map(ratios, nodes)], 14)
    )
    assert_allclose(ratios(0.0, 0.2), expected, rtol=1e-7)


@pytest.mark.parametrize("forms", FORMS, ids=str)
def test_the_gradient_with_legs_matches_finite_differences(forms):
    rng, h = np.random.default_rng(3), replace(THREE, terms=(*TERMS, Term("coulomb", (0, 2), ONE, Power(-0.4, -1))))
    (kets, bras), integrals = (random_block(form, rng, 3).basis for form in forms), Integrals(h).between(*forms[::-1])
    weights, change = rng.normal(size=(2, 3, 3)), [1e-6 * rng.normal(size=field.shape) for field in bras]
    change[0], change[1][:, 1:] = change[0] + change[0].mT, 0

    def objective(sign):
        moved = Basis(*(field + sign * step for field, step in zip(bras, change, strict=True)))
        return (integrals.elements(integrals.bras(moved), as_kets(kets)) * weights).sum()

    gradient = integrals.derivatives(integrals.bras(bras), as_kets(kets), weights)
    slope = sum((g * d).sum() for g, d in zip(gradient, (change[0], change[1][:, 0], change[2]), strict=True))
    assert slope == pytest.approx((objective(1) - objective(-1)) / 2, rel=1e-6)

"""Each kind of move keeps a known density, which has no symmetry that could hide a wrong one."""

from dataclasses import replace

import numpy as np
import pytest
from exact import oscillator

from multiquark.hamiltonian import Split
from multiquark.montecarlo.moves import NUDGE, SLIDE, STEP, SWAP, Moves, Proposal, attempt

WALKERS = 50_000
SPREAD = np.array([[1.0, 0.0, 0.0], [0.5, 1.5, 0.0], [-0.3, 0.4, 0.8]])
"""x = SPREAD z, where the z are standard normal."""


def proposal(kind):
    h = oscillator((0.3, 0.6, 1.8, 5.0), 0.02)[0]
    h = replace(h, splits=(Split(((0, 2), (1, 3)), np.eye(1)),))
    return replace(Proposal.of(h, 7), kinds=np.full(12, kind), slide=1.5)


def distortion(proposal, spoil=lambda move: move):
    """The largest change in a first or second moment of exact samples, in standard errors, after the moves."""
    rng = np.random.default_rng(0)

    def normals(x):
        return np.tensordot(np.linalg.inv(SPREAD), x, 1)

    def log_density(x):
        return -(normals(x) ** 2).sum(axis=(0, 1)) / 2

    start = x = np.tensordot(SPREAD, rng.normal(size=(3, 3, WALKERS)), 1)
    for move in zip(*proposal.draw(x.shape, rng), strict=True):
        x = attempt(spoil(Moves(*move)), x, log_density(x), log_density)[0]
    assert (x != start).any(axis=(0, 1)).mean() > 0.3
    z = normals(x).reshape(3, -1)
    second = (z @ z.T / z.shape[1] - np.eye(3)) / np.sqrt(1 + np.eye(3))
    return max(np.abs(z.mean(axis=1)).max(), np.abs(second).max()) * z.shape[1] ** 0.5


@pytest.mark.parametrize("kind", [STEP, SLIDE, SWAP, NUDGE], ids=["step", "slide", "swap", "nudge"])
def test_each_move_keeps_an_anisotropic_density(kind):
    assert distortion(proposal(kind)) < 4


def test_a_swap_is_its_own_inverse():
    swaps = proposal(SWAP).swaps
    assert len(swaps) == 6
    assert np.allclose(swaps @ swaps, np.eye(3))


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        (SLIDE, lambda move: move._replace(shifts=move.shifts + 0.05 * np.abs(move.shifts))),
        (SWAP, lambda move: move._replace(maps=0.97 * move.maps)),
    ],
    ids=["a slide with a drift", "a swap that shrinks"],
)
def test_a_slightly_unbalanced_move_is_seen(kind, spoil):
    assert distortion(proposal(kind), spoil) > 6

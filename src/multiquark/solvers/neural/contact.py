"""Correlations for forces that are strong, short and singular, like the Yukawa terms of a chiral model.

Two quarks in contact then gain a large factor F = exp(u(r)), which differs between their channels. One sum
1 + Σ (F − 1) over the pairs would spoil each pair's cusp, and their operators do not commute. So u is cut into shells,
and each shell's sum acts on the result of the wider ones. A narrow shell is weak and seldom holds two pairs, so the
cusps stay nearly exact. The learned g_M join the widest shell, and the mean of u over the channels is a plain factor.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from multiquark.hamiltonian import Hamiltonian, Pair, Term
from multiquark.solvers.neural import jet
from multiquark.solvers.neural.ansatz import Heads
from multiquark.solvers.neural.jet import Jet, add_up, combine, dense

STRONG = 0.2
"""Of μκ × range, which is about u(0). The plain ansatz keeps its cusp factor under this."""
FREQUENCY = 0.4
"""A pair's size is taken as that of an oscillator with this usual frequency. The next four are shares of that size."""
CORE, RANGE = 0.15, 0.45
"""Of what is learned: the distance under which it is flat, and the width of its Gaussians. Sharper functions would
have energies at which a step in imaginary time is unstable, and u has those scales already."""
WIDEST, FITTED = 0.35, 0.5
"""The length of the longest exponential in u, and the width of the cloud in which u is fitted."""
EXPONENTIALS, RIDGE = 5, 1e-4
"""The ridge keeps their weights small. From 1e-5 to 1e-3 the local energy's variance hardly changes."""
SHELLS = (0.1, 0.5)
"""The radii that divide them, in units of the shortest range. A single cut would double the variance."""


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ContactAnsatz(Heads):
    """Its `operators` are the eigenvalues of each M, of shape (pairs, channels, operators)."""

    kind: ClassVar[str] = "contact"
    axes: Float[Array, "pairs channels channels"]
    """The rows are the channels in which a pair's terms are diagonal."""
    shells: Float[Array, "shells pairs"]
    lengths: Float[Array, "pairs exponentials"]
    weights: Float[Array, "pairs channels exponentials"]
    """u less its mean is Σ weight × exp(−r/length)."""
    means: Float[Array, "pairs exponentials"]

    def correlated(self, amplitudes: Jet, strengths: Jet, r: Jet) -> Jet:
        distance = jet.variable(r)
        rounded = distance[None] + distance[None].scaled(-1 / self.shells).exp().scaled(self.shells)
        stacked = combine(jnp.concatenate, [distance[None], rounded])[:, :, None].scaled(-1 / self.lengths[None]).exp()
        decays = [stacked[k] for k in range(len(stacked.value))]
        learned = _by_pair(self.operators, strengths.linear(lambda part: part.swapaxes(0, 1)))
        shells = [_by_pair(self.weights, narrow + wide * -1.0) for narrow, wide in pairwise(decays)]
        for shell in [_by_pair(self.weights, decays[-1]) + learned, *shells[::-1]]:
            changes = (shell.exp() + -1.0).of(r[:, None])[:, :, None] * dense(self.axes, amplitudes)
            amplitudes = amplitudes + dense(self.axes.reshape(-1, self.axes.shape[-1]).T, changes.merged())
        mean = decays[0].scaled(self.means).linear(lambda part: add_up(part, 1)).of(r)
        return amplitudes * mean.linear(lambda part: add_up(part, 0)).exp()


def _by_pair(weights: Float[Array, "pairs channels terms"], functions: Jet) -> Jet:
    return functions.linear(lambda part: jnp.einsum("pct,pt...->pc...", weights, part))


def needs_contact(h: Hamiltonian) -> bool:
    """Whether a force of finite range is singular, and strong."""
    singular = [term for term in h.terms if term.radial.cusp and not term.radial.tail]
    return any(h.reduced_mass(t.pair[:1], t.pair[1:]) * abs(t.radial.cusp) * t.radial.range > STRONG for t in singular)


class PairFactor(NamedTuple):
    axes: Float[np.ndarray, "channels channels"]
    lengths: Float[np.ndarray, " exponentials"]
    weights: Float[np.ndarray, "channels exponentials"]
    shells: np.ndarray
    core: float
    range: float


def pair_factor(h: Hamiltonian, pair: Pair) -> PairFactor:
    terms, mass = [term for term in h.terms if term.pair == pair], h.reduced_mass(pair[:1], pair[1:])
    axes, size = h.pair_axes(pair).T, 1 / (mass * FREQUENCY) ** 0.5
    shortest = min([size / 4, *(term.radial.range for term in terms if term.radial.cusp)])
    lengths = np.geomspace(shortest / 2, WIDEST * size, EXPONENTIALS)
    factors = np.array([np.diag(axes @ term.matrix @ axes.T) for term in terms]).T.round(9)
    distinct, places = np.unique(factors, axis=0, return_inverse=True)
    weights = np.array([_fitted(terms, own, mass, lengths, size) for own in distinct])
    return PairFactor(axes, lengths, weights[places], np.array(SHELLS) * shortest, CORE * size, RANGE * size)


def _fitted(terms: list[Term], factors: np.ndarray, mass: float, lengths: np.ndarray, size: float) -> np.ndarray:
    """The weights of a u with Kato's cusp, for which the local energy of exp(u) is nearest to a + b r²."""
    r = np.geomspace(lengths[0] / 50, 2 * size, 200)[:, None]
    potential = sum(factor * term.radial(r) for factor, term in zip(factors, terms, strict=True))
    cusp = mass * sum(factor * term.radial.cusp for factor, term in zip(factors, terms, strict=True))
    slopes, measure = -np.exp(-r / lengths) / lengths, (r / size) ** 1.5 * np.exp(-((r / size / FITTED) ** 2) / 2)
    first, free = cusp * lengths[2] * (np.arange(len(lengths)) == 2), np.linalg.svd(1 / lengths[None])[2][1:].T
    weights = first
    for _ in range(8):  # Gauss and Newton's iteration, for the square of u′.
        slope = slopes @ weights[:, None]
        kinetic = -slopes * (2 / r - 1 / lengths + 2 * slope) / (2 * mass)
        target = -(potential + slope**2 / (2 * mass) + kinetic @ first[:, None])
        design = measure * np.hstack([kinetic @ free, r**0, (r / size) ** 2])
        ridge = RIDGE**0.5 * np.hstack([free, np.zeros((len(lengths), 2))])
        rows, targets = np.vstack([design, ridge]), np.concatenate([(measure * target).ravel(), -(RIDGE**0.5) * first])
        weights = first + free @ np.linalg.lstsq(rows, targets)[0][:-2]
    return weights

"""The mean of any radial form in a Gaussian cloud, as a table in the cloud's variance c.

With s = r²/2c, the mean is ⟨V⟩ = ∫ V s^(3/2) exp(−s) dln s / Γ(3/2). An element with orbital quanta also needs
f_n = (d/dc)ⁿ ⟨V⟩ / (3/2)_n, whose integrand has the further factor ₁F₁(−n; 3/2; s)/(−c)ⁿ. These are smooth in ln c
however sharp V is, so polynomial pieces give them to about 1e-13. An element then costs the same for every form.
"""

from functools import cache, lru_cache
from math import gamma, log
from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Float
from numpy.polynomial import chebyshev, legendre

from multiquark.hamiltonian import Term
from multiquark.models.radial import Radial, is_users_form
from multiquark.solvers.gaussian.lanes import COEFFICIENTS, OCTAVES, PIECE_BITS, PIECES
from multiquark.solvers.gaussian.radial import corners

PANEL, NODES = log(2) / 2, 16
"""The integral is a Gauss rule on panels of this width in ln r, so that each octave of c shifts it by one panel."""
INSIDE, OUTSIDE = 40, 9
"""The panels on either side of r = √c. What lies beyond is under 1e-12 of a Coulomb term's mean."""
PANELS = 2 * OCTAVES + INSIDE + OUTSIDE - 1

type Samples = Float[np.ndarray, "PANELS NODES"]
type MeanTable = Float[np.ndarray, "PIECES COEFFICIENTS"]

_samples = WeakKeyDictionary[Term, Samples]()
"""They last as long as their term, whose matrix may be large."""


@cache
def _rule() -> tuple[np.ndarray, np.ndarray]:
    """On a panel from 0 to 1."""
    nodes, weights = legendre.leggauss(NODES)
    return (nodes + 1) / 2, weights / 2


def _distance(panels: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(PANEL * (panels - OCTAVES - INSIDE)))


def samples(term: Term) -> Samples:
    if is_users_form(term.radial):
        return _sampled(term.radial)
    if (known := _samples.get(term)) is None:
        known = _samples[term] = _sampled(term.radial)
    return known


def _sampled(radial: Radial) -> Samples:
    """V at the nodes. A form with corners is first projected on each panel's polynomials, which keeps its means."""
    (nodes, weights), bends = _rule(), corners(radial)
    if not len(bends):
        return np.asarray(radial(_distance(np.arange(PANELS)[:, None] + nodes)), dtype=float)
    cuts = np.clip(np.log(bends[bends > 0]) / PANEL + OCTAVES + INSIDE, 0, PANELS)
    edges = np.union1d(np.arange(PANELS + 1), cuts)
    panels, widths = edges[:-1].astype(int), np.diff(edges)[:, None]
    points = edges[:-1, None] + widths * nodes
    polynomials = legendre.legvander(2 * (points - panels[:, None]) - 1, NODES - 1)
    moments = np.zeros((PANELS, NODES))
    np.add.at(moments, panels, np.einsum("in,ink->ik", radial(_distance(points)) * widths * weights, polynomials))
    return np.asarray(moments * (2 * np.arange(NODES) + 1) @ legendre.legvander(2 * nodes - 1, NODES - 1).T)


def _pieces() -> tuple[np.ndarray, float]:
    """Their centres and half-width, in the octave from 1 to 2."""
    return 1 + (np.arange(2**PIECE_BITS) + 0.5) / 2**PIECE_BITS, 0.5 / 2**PIECE_BITS


@cache
def _weights(order: int) -> Float[np.ndarray, "nodes variances"]:
    """Of the samples in f_n, at the Chebyshev points of that octave's pieces."""
    (nodes, weights), (centres, half) = _rule(), _pieces()
    c = np.add.outer(centres, half * chebyshev.chebpts1(COEFFICIENTS)).ravel()
    s = np.exp(2 * PANEL * (np.arange(-INSIDE, OUTSIDE)[:, None] + nodes))[..., None] / (2 * c)
    series = np.cumprod([1, *((k - order) / (k + 1.5) / (k + 1) for k in range(order))])
    density = 2 * PANEL * weights[:, None] * s**1.5 * np.exp(-s) / gamma(1.5)
    return np.asarray(density * np.polyval(series[::-1], s) / (-c) ** order).reshape(-1, len(c))


@lru_cache(maxsize=512)
def mean_table(sampled: bytes, order: int) -> MeanTable:
    """f_n from a form's samples, in powers of c less the centre of each piece."""
    windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(sampled), (INSIDE + OUTSIDE) * NODES)[::NODES]
    values = (windows.copy() @ _weights(order)).reshape(PIECES, COEFFICIENTS)
    # The differences are small, so their interpolation rounds less.
    powers = np.vander(chebyshev.chebpts1(COEFFICIENTS), increasing=True)
    coefficients = (values - values[:, :1]) @ np.linalg.inv(powers).T
    coefficients[:, 0] += values[:, 0]
    octaves = np.repeat(2.0 ** np.arange(-OCTAVES, OCTAVES), 2**PIECE_BITS)[:, None]
    return np.asarray(coefficients / (octaves * _pieces()[1]) ** np.arange(COEFFICIENTS) / octaves**order)

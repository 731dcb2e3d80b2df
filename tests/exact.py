"""Problems with answers that no solver of ours gave: oscillators, and two bodies by direct integration."""

from itertools import combinations

import numpy as np
from scipy.integrate import solve_ivp
from scipy.linalg import eigh_tridiagonal
from scipy.optimize import newton
from scipy.special import spherical_jn, spherical_yn

from multiquark.hamiltonian import Hamiltonian, Permutation, Split, Term
from multiquark.models import Gaussian, Power

ONE = np.eye(1)


def oscillator(masses, spring, orbital=0):
    """Unlike particles with ½ k r² between each two. Returns the Hamiltonian and its normal frequencies."""
    places = range(len(masses))
    terms = tuple(Term("spring", pair, ONE, Power(spring / 2, 2)) for pair in combinations(places, 2))
    hessian = spring * (len(masses) * np.eye(len(masses)) - 1) / np.sqrt(np.outer(masses, masses))
    frequencies = np.sqrt(np.linalg.eigvalsh(hessian)[1:])
    return Hamiltonian(tuple(masses), terms, (Permutation(tuple(places), ONE),), orbital=orbital), frequencies


def radial_levels(potential, mass, orbital, count, box):
    """Finite differences on two grids, extrapolated to zero spacing."""

    def on_grid(points):
        r, step = np.linspace(0, box, points + 1, retstep=True)
        r, hop = r[1:-1], 1 / (2 * mass * step**2)
        diagonal = 2 * hop + potential(r) + orbital * (orbital + 1) / (2 * mass * r**2)
        return eigh_tridiagonal(diagonal, np.full(len(r) - 1, -hop), select="i", select_range=(0, count - 1))[0]

    return (4 * on_grid(16000) - on_grid(8000)) / 3


def well(depth, width=4.0, mass=1.0, wave=0):
    """Two particles with this reduced mass in a Gaussian well."""
    terms = (Term("well", (0, 1), ONE, Gaussian(-depth, width)),)
    split = Split(((0,), (1,)), ONE, wave=wave, error=1e-9)
    return Hamiltonian((2 * mass, 2 * mass), terms, (Permutation((0, 1), ONE),), (split,), wave)


def p_cot_delta(potential, mass, wave, momentum, reach=30.0):
    """p^(2l+1) cot δ, from the radial equation integrated outwards."""

    def slope(r, u):
        return u[1], (wave * (wave + 1) / r**2 + 2 * mass * potential(np.asarray(r)) - momentum**2) * u[0]

    start = 1e-4
    u, du = solve_ivp(slope, (start, reach), (start, wave + 1.0), rtol=1e-10, atol=1e-14).y[:, -1]
    ratio, z = (du / u - 1 / reach) / momentum, momentum * reach
    regular, irregular = (f(wave, z, derivative=True) - ratio * f(wave, z) for f in (spherical_jn, spherical_yn))
    return momentum ** (2 * wave + 1) * irregular / regular


def two_bodies(*radials):
    """With the reduced mass 1."""
    terms = tuple(Term("force", (0, 1), ONE, radial) for radial in radials)
    return Hamiltonian((2.0, 2.0), terms, (Permutation((0, 1), ONE),), (Split(((0,), (1,)), ONE),))


def coupled_s_matrix(potential, thresholds, momenta, reach):
    """S waves of reduced mass 1 at any complex momenta, integrated outwards. Also the Jost matrix's determinant."""
    size, energy = len(thresholds), thresholds[0] + momenta[0] ** 2 / 2

    def slope(r, state):
        u, du = state.reshape(2, size, size)
        return np.ravel([du, 2 * (potential(np.asarray(r)) + np.diag(thresholds - energy)) @ u])

    start = np.ravel([1e-9 * np.eye(size), np.eye(size)]) + 0j
    u, du = solve_ivp(slope, (1e-9, reach), start, "DOP853", rtol=1e-11, atol=1e-14).y[:, -1].reshape(2, size, size)
    k = np.asarray(momenta)[:, None]
    incoming, outgoing = (np.exp(1j * sign * k * reach) * (1j * k * u - sign * du) / np.sqrt(k) for sign in (1, -1))
    return -outgoing @ np.linalg.inv(incoming), np.linalg.det(incoming)


def siegert_pole(potential, guess, reach):
    """The complex energy at which the regular S wave, integrated outwards, is purely outgoing (reduced mass 1)."""

    def mismatch(momentum):
        def slope(r, u):
            return u[1], (2 * potential(np.asarray(r)) - momentum**2) * u[0]

        u, du = solve_ivp(slope, (0, reach), (0j, 1 + 0j), rtol=1e-11, atol=1e-14).y[:, -1]
        return du - 1j * momentum * u

    return newton(mismatch, np.sqrt(2 * complex(guess)), tol=1e-10) ** 2 / 2

"""Screened confinement levels off, so enough energy sets a quark free. Above that a model has no hadrons."""

from math import inf

import numpy as np

from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Term, quark_hamiltonian
from multiquark.models import Model
from multiquark.solution import Goal
from multiquark.symmetry.sector import Sector
from multiquark.units import MEV
lazy from multiquark.solvers.gaussian.radial import integrated_levels


def freeing_energy(hadron: Sector, model: Model) -> float:
    """Of a meson's two quarks far apart, or of a baryon's lowest diquark and its third quark; without rest masses.

    It is infinite unless the confinement is screened.
    """
    h = quark_hamiltonian(hadron, model)
    tails = [term.radial.tail for term in h.terms]
    if h.fields or any(tail and tail.exponent > 0 and tail.strength > 0 for tail in tails):
        return inf
    if len(h.masses) == 2:
        return _level(h, list(h.terms))
    return min(
        _level(h, [term for term in h.terms if term.pair != pair])
        + integrated_levels(diquark, Goal(MEV))[0].energy.value
        for pair, *_ in h.pair_orbits
        for diquark in h.pair_alone(pair, symmetric=True)
    )


def _level(h: Hamiltonian, terms: list[Term]) -> float:
    """What these terms leave at a large distance."""
    constants = [tail.strength * term.matrix for term in terms if (tail := term.radial.tail) and not tail.exponent]
    return float(np.linalg.eigvalsh(sum(constants, np.zeros((h.channels, h.channels))))[0])


def freed(what: str, limit_mev: float, remedy: str) -> InputError:
    return InputError(f"{what} lies above {limit_mev:.0f} MeV, where screening sets a quark free: {remedy}.")

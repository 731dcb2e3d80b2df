"""Which higher thresholds could hide a state that lies under the lowest one."""

import numpy as np

from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.solvers.packet import cloud_mean
from multiquark.units import MEV

LEAST_WINDOW = 30 * MEV
"""Where only colour forces act between hadrons: twice the deepest binding of a molecule in AL1."""
CONTACT = (1.0, 0.6)
"""Quarks of two hadrons in contact are about this far apart, in units of the larger hadron's rms distance."""


def contact_attraction(h: Hamiltonian, split: Split) -> float:
    """The most that the forces between colour singlets can give to this split's quarks in contact, in any channel.

    It leaves out the kinetic energy that contact costs, so it exceeds the binding that those forces can make.
    """
    singlets = sum(other.projector for other in h.splits if other.clusters == split.clusters)
    between = [t for t in h.terms if not any(set(t.pair) <= set(cluster) for cluster in split.clusters)]
    probe = singlets @ np.random.default_rng(0).normal(size=h.channels)  # Only a zero matrix takes it to zero.
    acting = [t for t in between if t.exchanges or np.abs(singlets @ (t.matrix @ probe)).max() > 1e-9]
    if not acting:
        return 0.0
    size = split.radius or min(term.radial.range for term in acting)  # Points have only the force's own scale.
    variances = [(share * min(size, 1e3)) ** 2 / 3 for share in CONTACT]
    potentials = [sum(cloud_mean(term.radial, c)[0] * term.matrix for term in acting) for c in variances]
    return max(0.0, -float(np.linalg.eigvalsh(potentials).min()))


def distant_rivals(h: Hamiltonian) -> list[Split]:
    """The thresholds beyond the least window that the model's own forces could bring under the lowest one."""
    beyond = [(split, split.energy - h.splits[0].energy - LEAST_WINDOW) for split in h.splits]
    return [split for split, gap in beyond if 0 <= gap < contact_attraction(h, split)]

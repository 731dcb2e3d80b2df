"""Measured masses, for comparison only. They never enter a Hamiltonian or a verdict."""

from functools import cache
from importlib.metadata import version
from statistics import fmean

lazy from particle import Particle

from multiquark import cache as disk
from multiquark.symmetry.hadron import Hadron

# The Monte Carlo numbers of each isospin multiplet, looked up in the Particle Data Group's table.
_PDG_IDS = {
    "pi": (211, -211, 111), "rho": (213, -213, 113), "omega": (223,), "phi": (333,),
    "K": (321, 311), "K*": (323, 313), "D": (411, 421), "D*": (413, 423), "D_s": (431,), "D_s*": (433,),
    "B": (511, 521), "B*": (513, 523), "B_s": (531,), "B_s*": (533,), "B_c": (541,),
    "eta_c": (441,), "J/psi": (443,), "eta_b": (551,), "Upsilon": (553,),
    "N": (2212, 2112), "Delta": (2224, 2214, 2114, 1114), "Lambda": (3122,),
    "Sigma": (3222, 3212, 3112), "Sigma*": (3224, 3214, 3114), "Xi": (3322, 3312), "Xi*": (3324, 3314),
    "Omega": (3334,),
    "Lambda_c": (4122,), "Sigma_c": (4222, 4212, 4112), "Sigma_c*": (4224, 4214, 4114),
    "Xi_c": (4232, 4132), "Xi_c'": (4322, 4312), "Xi_c*": (4324, 4314), "Omega_c": (4332,), "Omega_c*": (4334,),
    "Lambda_b": (5122,), "Sigma_b": (5222, 5112), "Sigma_b*": (5224, 5114), "Xi_b": (5232, 5132), "Omega_b": (5332,),
}  # fmt: skip
# Without annihilation these two are no real particles. The η and η′ are the nearest, as mixtures of them.
_MIXED_IDS = {"eta_q": (221,), "eta_s": (331,)}
# That table lacks these. Ξcc is the doubly charged state, from table 3 of the landscape paper. Ξb* is the mean of
# LHCb's two states, 15.727 MeV over Ξb⁻ π⁺ (LHCb-PAPER-2016-010) and 23.96 MeV over Ξb⁰ π⁻ (arXiv:1411.4849).
_QUOTED_MEV = {"Xi_cc": 3621.6, "Xi_b*": 5953.8}


def experimental_mass_mev(hadron: Hadron) -> float | None:
    """The isospin average, or None if the hadron has not been measured."""
    return None if hadron.name in _MIXED_IDS else nearest_measured_mev(hadron)


def nearest_measured_mev(hadron: Hadron) -> float | None:
    """The same, but with the η for `eta_q` and the η′ for `eta_s`."""
    name = hadron.name.replace("bar", "")
    if not (numbers := _PDG_IDS.get(name) or _MIXED_IDS.get(name)):
        return _QUOTED_MEV.get(name)
    return round(fmean(_pdg_masses_mev()[str(number)] for number in numbers), 2)


@cache
def _pdg_masses_mev() -> dict[str, float]:
    """Kept on disk, since the table is slow to load."""
    if (masses := disk.read(file := f"pdg-{version('particle')}.json")) is None:
        numbers = [*multiplet for multiplet in (_PDG_IDS | _MIXED_IDS).values()]
        disk.write(file, masses := {str(number): Particle.from_pdgid(number).mass or 0.0 for number in numbers})
    return masses

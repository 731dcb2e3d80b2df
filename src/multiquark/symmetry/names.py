"""The names of mesons and baryons.

A star means spin 1 or 3/2, except where no S-wave state exists, and there it means L = 1. A prime marks the
second S-wave level of the same quantum numbers. A meson with a flavour that a model adds is named M(tq~).
"""

from fractions import Fraction

from multiquark.symmetry.quarks import FLAVOURS
from multiquark.symmetry.sector import Sector

_HIDDEN_FLAVOUR = {
    ("q", 1): ("pi", "rho"),
    ("q", 0): ("eta_q", "omega"),
    ("s", 0): ("eta_s", "phi"),
    ("c", 0): ("eta_c", "J/psi"),
    ("b", 0): ("eta_b", "Upsilon"),
}
# The heavier flavour as a quark, and as an antiquark.
_OPEN_FLAVOUR = {"s": ("Kbar", "K"), "c": ("D", "Dbar"), "b": ("Bbar", "B")}
# By the number of light quarks and the isospin.
_BARYONS = {(3, 1 / 2): "N", (3, 3 / 2): "Delta", (2, 0): "Lambda", (2, 1): "Sigma", (1, 1 / 2): "Xi", (0, 0): "Omega"}


def hadron_name(sector: Sector) -> str:
    """The name of the lowest state with this content, isospin and spin."""
    return _meson_name(sector) if len(sector.quarks) == 2 else _baryon_name(sector)


def _meson_name(sector: Sector) -> str:
    heavy, light = sorted(sector.quarks, key=lambda quark: quark.rank[1:])
    if heavy.flavour not in FLAVOURS:
        return f"M({sector.name})" + "*" * int(sector.spin)
    if heavy.flavour == light.flavour:
        return _HIDDEN_FLAVOUR[heavy.flavour, int(sector.isospin)][int(sector.spin)]
    subscript = "" if light.flavour == "q" else f"_{light.flavour}"
    return _OPEN_FLAVOUR[heavy.flavour][heavy.anti] + subscript + "*" * int(sector.spin)


def _baryon_name(sector: Sector) -> str:
    flavours = [quark.flavour for quark in sector.quarks]
    family = _BARYONS[flavours.count("q"), float(sector.isospin)]
    heavy = "".join(flavour for flavour in flavours[::-1] if flavour not in "qs")
    # Three of a kind, symmetric in flavour, have spin 3/2 in their ground state.
    decuplet = len(set(flavours)) == 1 and family != "N"
    starred = (sector.spin == Fraction(3, 2)) != decuplet
    return family + "bar" * sector.quarks[0].anti + (f"_{heavy}" if heavy else "") + "*" * starred

"""What is asked about: a content and its conserved quantum numbers."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from math import factorial, prod

from multiquark.symmetry.quarks import Quark, canonical, content_name

WAVES = "SPDFGHI"
"""The letter of each orbital momentum."""
MAX_ORBITAL = 2
SIGNS = "+-"
"""(−1)^n is written SIGNS[n % 2]."""


@dataclass(frozen=True)
class Sector:
    """Quarks in canonical order, with total isospin I, quark spin S, orbital momentum L and charge parity C."""

    quarks: tuple[Quark, ...]
    isospin: Fraction
    spin: Fraction
    orbital: int = 0
    charge_parity: str | None = None
    """Only where it chooses between two `charge_parities`. None then stands for both together."""

    @property
    def name(self) -> str:
        return content_name(self.quarks)

    @property
    def parity(self) -> str:
        """(−1)^L, and a factor −1 for each antiquark."""
        return SIGNS[(self.orbital + sum(quark.anti for quark in self.quarks)) % 2]

    @property
    def total_spins(self) -> list[Fraction]:
        """The values of J, which central forces leave degenerate."""
        return coupled(self.spin, self.orbital)

    @property
    def charge_parities(self) -> str:
        """The signs of C that the neutral member can have. A meson's is (−1)^(L + S)."""
        if self.conjugate().quarks != self.quarks:
            return ""
        return SIGNS[int(self.orbital + self.spin) % 2] if self.is_hadron else self.charge_parity or SIGNS

    def with_charge_parity(self, sign: str | None) -> Sector:
        return replace(self, charge_parity=sign) if len(self.charge_parities) > 1 else self

    @property
    def is_hadron(self) -> bool:
        """A meson or baryon, which cannot split into colour singlets."""
        return len(self.quarks) <= 3

    @property
    def is_dibaryon(self) -> bool:
        """Six quarks, or six antiquarks."""
        return len(self.quarks) == 6 and len({quark.anti for quark in self.quarks}) == 1

    @property
    def permutations(self) -> int:
        """The number of permutations of identical quarks."""
        return prod(map(factorial, Counter(self.quarks).values()))

    def conjugate(self) -> Sector:
        return replace(self, quarks=canonical([Quark(quark.flavour, not quark.anti) for quark in self.quarks]))

    @property
    def file_name(self) -> str:
        numbers = f"I{float(self.isospin):g}_S{float(self.spin):g}_L{self.orbital}"
        return f"{self.name.replace('~', 'bar')}_{numbers}" + {"+": "_even", "-": "_odd", None: ""}[self.charge_parity]

    def __str__(self) -> str:
        more = f", L = {self.orbital}" * bool(self.orbital) + f", C = {self.charge_parity}" * bool(self.charge_parity)
        return f"{self.name} (I = {self.isospin}, S = {self.spin}{more})"


def coupled(*momenta: Fraction | int) -> list[Fraction]:
    """The totals to which these angular momenta, or isospins, can add up."""
    totals = {Fraction(0)}
    for j in momenta:
        totals = {abs(total - j) + step for total in totals for step in range(int(2 * min(total, j)) + 1)}
    return sorted(totals)

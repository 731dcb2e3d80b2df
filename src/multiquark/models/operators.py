"""What a term's `operator` can name, and what each name means for two flavours."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from multiquark.symmetry.quarks import Quark

type Operator = Literal["colour", "spin", "isospin", "hypercharge", "exchange", "flavour"]
OPERATOR_FACTORS = {"colour": -3 / 16, "spin": 1.0, "isospin": 4.0}
"""These are matrices among the channels: −(3/16) λ·λ (1 in a meson, 1/2 in a baryon), s·s, and τ·τ = 4 t·t."""
FLAVOUR_OPERATORS = ("isospin", "hypercharge", "exchange", "flavour")
LAMBDA_8 = {"q": 3**-0.5, "s": -2 * 3**-0.5}
"""Gell-Mann's eighth matrix, which is √3 times the hypercharge."""


class FlavourPart(NamedTuple):
    kinds: tuple[str, ...]
    """Of the channel matrices."""
    factor: float
    exchanges: bool = False
    """Whether the two flavours change places."""


def flavour_parts(operator: Sequence[Operator], a: Quark, b: Quark) -> list[FlavourPart]:
    """The sum that an operator is for this pair.

    SU(3)'s λ·λ is τ·τ, plus λ⁸λ⁸, plus twice the exchange of a q and an s. Between a quark and an antiquark that last
    part would turn qq~ into ss~, which changes the content and is left out.
    """
    rest, alike = tuple(kind for kind in operator if kind not in FLAVOUR_OPERATORS), a.anti == b.anti
    isospin = FlavourPart((*rest, "isospin"), 1.0)
    hypercharge = FlavourPart(rest, LAMBDA_8.get(a.flavour, 0) * LAMBDA_8.get(b.flavour, 0) * (1 if alike else -1))
    if "flavour" in operator:
        return [
            isospin,
            hypercharge,
            *[FlavourPart(rest, 2.0, True)] * (alike and {a.flavour, b.flavour} == {"q", "s"}),
        ]
    if "exchange" in operator:
        return [FlavourPart(rest, 1.0, True)] * (alike and a.flavour != b.flavour)
    return [isospin if "isospin" in operator else hypercharge if "hypercharge" in operator else FlavourPart(rest, 1.0)]

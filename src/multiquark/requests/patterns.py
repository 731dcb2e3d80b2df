"""Patterns such as QQq~q~, and the families of systems that have a name."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations_with_replacement, product

from multiquark.errors import InputError
from multiquark.symmetry.parsing import QuantumNumber, parse_sector, sectors_named
from multiquark.symmetry.quarks import FLAVOURS, MAX_QUARKS
from multiquark.symmetry.sector import Sector


def pentaquarks() -> list[str]:
    return _lasting(product(_multisets(4), _multisets(1)))


def tetraquarks() -> list[str]:
    """Of two conjugate contents, the one with the heavier quarks."""
    return _lasting(combinations_with_replacement(_multisets(2), 2))


def dibaryons() -> list[str]:
    return _multisets(6)


def _multisets(count: int) -> list[str]:
    return list(map("".join, combinations_with_replacement(FLAVOURS, count)))


def _lasting(contents: Iterable[tuple[str, str]]) -> list[str]:
    """The contents in which no light or strange pair could annihilate."""
    return [quarks + "~".join(anti) + "~" for quarks, anti in contents if not set(quarks) & set(anti) & set("sq")]


FAMILIES = {"pentaquarks": pentaquarks, "tetraquarks": tetraquarks, "dibaryons": dibaryons}


def matching(
    pattern: str, isospin: QuantumNumber | None, spin: QuantumNumber | None, orbital: int, flavours: Iterable[str]
) -> list[Sector]:
    """Each Q is c or b, and a quantum number that is None takes every value."""
    pieces = str(pattern).split("Q")
    if len(pieces) > MAX_QUARKS + 1:
        raise InputError(f"A system has 2 to {MAX_QUARKS} quarks and antiquarks, and {pattern[:20]!r} has more.")
    if len(pieces) > 1 and pattern.isupper() and set(pattern) & set("BCS"):
        raise InputError(f"In {pattern[:20]!r}, Q could be heavy or light: write all but the heavy Q in lower case.")
    sectors = []
    for heavy in product([flavour for flavour in "bc" if flavour in flavours] or "c", repeat=len(pieces) - 1):
        name = "".join(piece + letter for piece, letter in zip(pieces, [*heavy, ""], strict=True))
        for option in sectors_named(name, flavours):
            numbers = (option.isospin if isospin is None else isospin, option.spin if spin is None else spin)
            sectors.append(replace(parse_sector(name, *numbers, flavours), orbital=orbital))
    return list(dict.fromkeys(sectors))

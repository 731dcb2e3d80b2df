"""Which systems a scan solves: a family, patterns, or a list saved from a spreadsheet."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

from multiquark.errors import InputError, one_of
from multiquark.files import user_path
from multiquark.models import Model
from multiquark.requests.patterns import FAMILIES, matching
from multiquark.symmetry.parsing import QuantumNumber, read_number
from multiquark.symmetry.sector import Sector
lazy from multiquark.requests.lists import read_list

MAX_SYSTEMS = 5000

type Triple = tuple[str, QuantumNumber | None, QuantumNumber | None]
type Target = str | os.PathLike[str] | Triple | Iterable[Target]
type Filter = QuantumNumber | Sequence[QuantumNumber] | None


def select(
    targets: Iterable[Target],
    model: Model,
    isospin: Filter = None,
    spin: Filter = None,
    orbital: int = 0,
    charge_parity: str | None = None,
) -> list[Sector]:
    """In the order given, each system once."""
    if not (sectors := list(dict.fromkeys(_expand(list(targets), orbital, model)))):
        raise InputError(f"Name what to scan: {one_of([*FAMILIES, 'a pattern such as QQq~q~', 'a CSV file'])}.")
    sectors = _filtered(_filtered(sectors, "isospin", isospin), "spin", spin)
    if charge_parity:
        sectors = list(
            dict.fromkeys(s.with_charge_parity(charge_parity) for s in sectors if charge_parity in s.charge_parities)
        )
        if not sectors:
            raise InputError(f"No system here can have the charge parity {charge_parity}: leave that option out.")
    if len(sectors) > MAX_SYSTEMS:
        raise InputError(f"That is {len(sectors)} systems, and a scan takes at most {MAX_SYSTEMS}: split it.")
    return sectors


def _filtered(sectors: list[Sector], kind: str, wanted: Filter) -> list[Sector]:
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    values = [] if wanted is None else list(cast(Iterable[QuantumNumber], wanted if several else [wanted]))
    possible = sorted({getattr(sector, kind) for sector in sectors})
    numbers = list(map(read_number, values))
    for value, number in zip(values, numbers, strict=True):
        if number not in possible:
            raise InputError(f"No system here has {kind} {str(value)[:20]!r}: it can be {one_of(possible)}.")
    return [sector for sector in sectors if not values or getattr(sector, kind) in numbers]


def _expand(target: Target, orbital: int, model: Model) -> list[Sector]:
    if isinstance(target, tuple) and len(target) == 3:
        return matching(*cast(Triple, target), orbital, model.masses)
    if isinstance(target, Iterable) and not isinstance(target, str | bytes):
        return [*_expand(each, orbital, model) for each in target]
    text = str(target).strip()
    if family := FAMILIES.get(text.lower().removesuffix("s") + "s"):
        return [
            *matching(name, None, None, orbital, model.masses) for name in family() if set(name) <= {*model.masses, "~"}
        ]
    if isinstance(target, os.PathLike) or re.search(r"[./]", text):
        return read_list(user_path(text), orbital, model)
    try:
        return matching(text, None, None, orbital, model.masses)
    except InputError as error:
        if os.path.isfile(text):  # noqa: PTH113 (it takes any text)
            return read_list(Path(text), orbital, model)
        raise InputError(f"{str(error)[:-1]}; a scan also takes {one_of([*FAMILIES, 'a CSV file'])}.") from None

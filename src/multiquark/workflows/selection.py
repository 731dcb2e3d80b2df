"""Which systems a scan solves: a family, patterns, or a list saved from a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, product
from pathlib import Path
from typing import cast

from multiquark.errors import InputError, one_of
from multiquark.files import read_user_text, user_path
from multiquark.system import FLAVOURS, MAX_QUARKS, QuantumNumber, System, parse_system, read_number, systems_named
from multiquark.workflows.options import MAX_PERMUTATIONS, check_solvable, read_orbital

MAX_SYSTEMS = 5000
HEADINGS = {
    "system": ("system", "systems", "quarks", "content", "quarkcontent", "flavour", "flavor", "state", "name"),
    "isospin": ("isospin", "i", "iso", "totalisospin", "isospini"),
    "spin": ("spin", "s", "totalspin", "quarkspin", "spins", "j"),
    "orbital": ("orbital", "l", "orbitalmomentum", "orbitall"),
}
"""Letters only, in lower case. Where a list has two for one column, the earlier here counts."""
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d+[-. ]+[^\W\d]{3}|^[^\W\d]{3}[-. ]+\d+|^\d{5}$")

type Triple = tuple[str, QuantumNumber | None, QuantumNumber | None]
type Target = str | os.PathLike[str] | Triple | Iterable[Target]
type Filter = QuantumNumber | Sequence[QuantumNumber] | None


def pentaquarks() -> list[str]:
    return _lasting(product(_multisets(4), _multisets(1)))


def tetraquarks() -> list[str]:
    """Of two conjugate contents, the one with the heavier quarks."""
    return _lasting(combinations_with_replacement(_multisets(2), 2))


def dibaryons() -> list[str]:
    """Those within the solvers' limit."""
    return [name for name in _multisets(6) if systems_named(name)[0].permutations <= MAX_PERMUTATIONS]


def _multisets(count: int) -> list[str]:
    return list(map("".join, combinations_with_replacement(FLAVOURS, count)))


def _lasting(contents: Iterable[tuple[str, str]]) -> list[str]:
    """The contents in which no light or strange pair could annihilate."""
    return [quarks + "~".join(anti) + "~" for quarks, anti in contents if not set(quarks) & set(anti) & set("sq")]


FAMILIES = {"pentaquarks": pentaquarks, "tetraquarks": tetraquarks, "dibaryons": dibaryons}


def select(
    targets: Iterable[Target], isospin: Filter, spin: Filter, orbital: int | str, flavours: Iterable[str]
) -> list[System]:
    """In the order given, each system once."""
    default, found = read_orbital(orbital), dict[System, None]()
    for target in targets:
        for system in _expand(target, default, list(flavours)):
            found[system] = None
    if not found:
        raise InputError(f"Name what to scan: {one_of([*FAMILIES, 'a pattern such as QQq~q~', 'a CSV file'])}.")
    systems = list(found)
    for kind, wanted in (("isospin", isospin), ("spin", spin)):
        systems = _filtered(systems, kind, wanted)
    if len(systems) > MAX_SYSTEMS:
        raise InputError(f"That is {len(systems)} systems, and a scan takes at most {MAX_SYSTEMS}: split it.")
    for system in systems:
        check_solvable(system)
    return systems


def _filtered(systems: list[System], kind: str, wanted: Filter) -> list[System]:
    values = (
        [] if wanted is None else wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    )
    values = list(values)
    possible = sorted({getattr(system, kind) for system in systems})
    numbers = list(map(read_number, values))
    for value, number in zip(values, numbers, strict=True):
        if number not in possible:
            raise InputError(f"No system here has {kind} {str(value)[:20]!r}: it can be {one_of(possible)}.")
    return [system for system in systems if not values or getattr(system, kind) in numbers]


def _expand(target: Target, orbital: int, flavours: list[str]) -> list[System]:
    if isinstance(target, tuple) and len(target) == 3:
        return _matching(*cast(Triple, target), orbital, flavours)
    if isinstance(target, Iterable) and not isinstance(target, str | bytes):
        return [*_expand(each, orbital, flavours) for each in target]
    text = str(target).strip()
    if family := FAMILIES.get(text.lower().removesuffix("s") + "s"):
        return [*_matching(name, None, None, orbital, flavours) for name in family()]
    if isinstance(target, os.PathLike) or re.search(r"[./]", text):
        return list(_read_list(user_path(text), orbital, flavours))
    try:
        return _matching(text, None, None, orbital, flavours)
    except InputError as error:
        if os.path.isfile(text):  # noqa: PTH113 (it takes any text)
            return list(_read_list(Path(text), orbital, flavours))
        raise InputError(f"{str(error)[:-1]}; a scan also takes {one_of([*FAMILIES, 'a CSV file'])}.") from None


def _matching(
    pattern: str, isospin: QuantumNumber | None, spin: QuantumNumber | None, orbital: int, flavours: list[str]
) -> list[System]:
    """Each Q is c or b, and a quantum number that is None takes every value."""
    pieces = str(pattern).split("Q")
    if len(pieces) > MAX_QUARKS + 1:
        raise InputError(f"A system has 2 to {MAX_QUARKS} quarks and antiquarks, and {pattern[:20]!r} has more.")
    if len(pieces) > 1 and pattern.isupper() and set(pattern) & set("BCS"):
        raise InputError(f"In {pattern[:20]!r}, Q could be heavy or light: write all but the heavy Q in lower case.")
    systems = []
    for heavy in product("bc", repeat=len(pieces) - 1):
        name = "".join(piece + letter for piece, letter in zip(pieces, [*heavy, ""], strict=True))
        for option in systems_named(name, flavours):
            numbers = (option.isospin if isospin is None else isospin, option.spin if spin is None else spin)
            systems.append(replace(parse_system(name, *numbers, flavours), orbital=orbital))
    return list(dict.fromkeys(systems))


def _read_list(path: Path, orbital: int, flavours: list[str]) -> Iterator[System]:
    text = read_user_text(path)
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=d, skipinitialspace=True)) for d in ",;\t|"
        ]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file ({error}): save it as CSV UTF-8.") from None
    layouts = [(*layout, rows) for rows in readings if (layout := _layout(rows, flavours))]
    if not layouts:
        raise InputError(f"{path} lists no system: give it the columns system, isospin and spin.")
    first, columns, rows = min(layouts, key=lambda layout: (layout[0], -len(layout[1])))
    seen = set()
    for line, row in enumerate(rows[first:], start=first + 1):
        cells = {kind: row[place].strip().lstrip("'") for kind, place in columns.items() if place < len(row)}
        if not any(cells.values()) or row[0].lstrip().startswith("#") or _headings(row) == columns:
            continue
        try:
            if any(cell.strip().isdigit() for cell in row[len(rows[first]) :]) and _headings(rows[first]):
                raise InputError("it has more numbers than there are headings: write 0.5 and not 0,5.")
            if (numbers := tuple(cells.items())) not in seen:
                yield from _row_systems(cells, orbital, flavours)
            seen.add(numbers)
        except InputError as error:
            raise InputError(f"In {path}, row {line}: {error}") from None
    if not seen:
        raise InputError(f"{path} lists no system under its headings: add a row such as bbqqb~,0,5/2.")


def _row_systems(cells: dict[str, str], orbital: int, flavours: list[str]) -> list[System]:
    for kind in ("isospin", "spin"):
        if DATE.search(cells.get(kind, "")):
            raise InputError(
                f"the {kind} {cells[kind][:20]!r} looks like a fraction that became a date: write 1/2 as 0.5."
            )
    if not cells.get("system"):
        raise InputError("the system is missing: name it in every row.")
    orbital = read_orbital(cells["orbital"]) if cells.get("orbital") else orbital
    return _matching(cells["system"], cells.get("isospin") or None, cells.get("spin") or None, orbital, flavours)


def _layout(rows: list[list[str]], flavours: list[str]) -> tuple[int, dict[str, int]] | None:
    """The row at which the table starts, under any title, and its columns: by their headings, or else in order."""
    for place, row in enumerate(rows[:200]):
        if "system" in (columns := _headings(row)) and (
            len(columns) > 1 or _has_system(rows[place + 1 :][:1], flavours)
        ):
            return place, columns
        if _has_system([row], flavours):
            if place and len(row) > 1 and sum(map(bool, rows[place - 1])) >= len(row):
                return None  # Unknown headings, which could put the columns in any order.
            start = next(column for column, cell in enumerate(row) if cell.strip())
            return place, dict(zip(HEADINGS, range(start, start + 4), strict=True))
    return None


def _headings(row: list[str]) -> dict[str, int]:
    words = ["" if re.search(r"[\d~]", cell) else re.sub(r"\(.*|[^a-z]", "", cell.lower()) for cell in row]
    places = {kind: [words.index(name) for name in names if name in words] for kind, names in HEADINGS.items()}
    return {kind: found[0] for kind, found in places.items() if found}


def _has_system(rows: list[list[str]], flavours: list[str]) -> bool:
    """Whether a row starts with one."""
    try:
        return any(
            _matching(cell, None, None, 0, flavours) for row in rows for cell in list(filter(str.strip, row))[:1]
        )
    except InputError:
        return False

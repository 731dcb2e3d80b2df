"""A list of systems, as people type it or a spreadsheet saves it. Nothing in it is dropped or guessed in silence."""

import csv
import difflib
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from multiquark.errors import InputError, one_of
from multiquark.files import read_user_text
from multiquark.models import Model, load_model
from multiquark.requests.patterns import matching
from multiquark.symmetry.parsing import read_number, read_orbital, read_sign, with_charge_parity
from multiquark.symmetry.sector import Sector

HEADINGS = {
    "system": ("system", "systems", "quarks", "content", "quarkcontent", "flavour", "flavor", "state", "name"),
    "isospin": ("isospin", "i", "iso", "totalisospin", "isospini"),
    "spin": ("spin", "s", "totalspin", "quarkspin", "spins"),
    "orbital": ("orbital", "l", "orbitalmomentum", "orbitalangularmomentum", "orbitall"),
    "j": ("j", "totalj", "angularmomentum", "totalangularmomentum"),
    "jpc": ("jp", "jpc", "jpi", "spinparity"),
    "parity": ("parity", "p"),
    "charge_parity": ("chargeparity", "c", "cparity", "chargeconjugation"),
    "model": ("model", "potential"),
}
"""Letters only, in lower case. Where a list has two for one column, the earlier here counts."""
UNHEADED = ("system", "isospin", "spin", "orbital")
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d+[-. ]+[^\W\d]{3}|^[^\W\d]{3}[-. ]+\d+|^\d{5}$")
SUPERSCRIPTS = str.maketrans("⁺⁻−–", "+---")
TITLE_ROWS = 200

type Row = list[str]


class Layout(NamedTuple):
    rows: list[Row]
    first: int
    """The row at which the table starts, under any title."""
    columns: dict[str, int]


def read_list(path: Path, orbital: int, model: Model) -> list[Sector]:
    text = read_user_text(path)
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=d, skipinitialspace=True)) for d in ",;\t|"
        ]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file ({error}): close its quotes, and save it as CSV UTF-8.") from None
    if not (layouts := [layout for rows in readings if (layout := _layout(rows, model.masses))]):
        raise InputError(f"{path} lists no system: give it the columns system, isospin and spin.")
    rows, first, columns = min(
        layouts, key=lambda layout: (layout.first, -len(layout.columns), -len(layout.rows[layout.first]))
    )
    found: dict[tuple[str, ...], list[Sector]] = {}
    for place, row in enumerate(rows):
        cells = {kind: row[column].strip().lstrip("'") for kind, column in columns.items() if column < len(row)}
        try:
            _check_quotes(row)
            if place == first and _headings(row):
                _check_spelling(row, columns)
            if place < first or not any(cells.values()) or _is_comment(row) or _headings(row) == columns:
                continue
            if any(cell.strip().isdigit() for cell in row[len(rows[first]) :]) and _headings(rows[first]):
                raise InputError("it has more numbers than there are headings: write 0.5 and not 0,5.")
            if (key := tuple(cells.values())) not in found:
                found[key] = _sectors({kind: cell for kind, cell in cells.items() if cell}, orbital, model)
        except InputError as error:
            raise InputError(f"In {path}, row {place + 1}: {error}") from None
    if not found:
        raise InputError(f"{path} lists no system under its headings: add a row such as bbqqb~,0,5/2.")
    return [*sectors for sectors in found.values()]


def _check_quotes(row: Row) -> None:
    """A note may run over several lines, but an open quote would swallow the rows after it."""
    for line in (*cell.splitlines()[1:] for cell in row):
        if any(_looks_like_data(line.split(delimiter)) for delimiter in ",;\t|"):
            raise InputError('a quote (") is not closed, so it takes in the next rows: close or remove it.')


def _check_spelling(headings: Row, columns: dict[str, int]) -> None:
    """A mistyped heading would leave its column unread."""
    wanted = [*names for kind, names in HEADINGS.items() if kind not in columns]
    for place, heading in enumerate(headings):
        if place not in columns.values() and (meant := difflib.get_close_matches(_letters(heading), wanted, 1, 0.82)):
            raise InputError(f"the heading {heading[:20]!r} is not known: write {meant[0]}, or give it another name.")


def _sectors(cells: dict[str, str], orbital: int, model: Model) -> list[Sector]:
    for kind in ("isospin", "spin", "j"):
        if DATE.search(cells.get(kind, "")):
            raise InputError(
                f"the {kind} {cells[kind][:20]!r} looks like a fraction that became a date: write 1/2 as 0.5."
            )
    if "system" not in cells:
        raise InputError("the system is missing: name it in every row.")
    if "model" in cells and not _names_model(cells["model"], model):
        raise InputError(
            f"its model is {cells['model'][:40]!r}, and the scan's is {model.label}: "
            "scan each model's rows with their own --model."
        )
    orbital = read_orbital(cells["orbital"]) if "orbital" in cells else orbital
    sectors = matching(cells["system"], cells.get("isospin"), cells.get("spin"), orbital, model.masses)
    total, parity, charge_parity = _read_jpc(cells.get("jpc", ""))
    for j in filter(None, (total, cells.get("j"))):
        sectors = _with_total_spin(sectors, j)
    for sign in (read_sign(typed, "parity") for typed in (parity, cells.get("parity")) if typed):
        if sign != sectors[0].parity:
            raise InputError(
                f"{sectors[0].name} with L = {orbital} has the parity {sectors[0].parity}, not {sign}: "
                "give the L that you mean."
            )
    for sign in (read_sign(typed) for typed in (charge_parity, cells.get("charge_parity")) if typed):
        sectors = [with_charge_parity(s, sign) for s in [s for s in sectors if sign in s.charge_parities] or sectors]
    return sectors


def _names_model(typed: str, model: Model) -> bool:
    if typed.lower() in (model.name.lower(), model.label.lower()):
        return True
    with suppress(InputError):
        return load_model(typed).label == model.label
    return False


def _read_jpc(typed: str) -> tuple[str, ...]:
    """J, P and C from 1/2-, 1++ or (3/2)^{-}; each is empty if it is not there."""
    if not (match := re.fullmatch(r"([^+-]*)([+-]?)([+-]?)", re.sub(r"[\s^(){}$]", "", typed).translate(SUPERSCRIPTS))):
        raise InputError(f"J^P cannot be {typed[:20]!r}: write it as 1/2- or 1++.")
    return match.groups()


def _with_total_spin(sectors: list[Sector], typed: str) -> list[Sector]:
    """J is S only at L = 0. Otherwise it must leave one S, since each S is a problem of its own."""
    name, orbital = sectors[0].name, sectors[0].orbital
    if not (kept := [sector for sector in sectors if read_number(typed) in sector.total_spins]):
        possible = sorted({*sector.total_spins for sector in sectors})
        raise InputError(f"{name} with L = {orbital} cannot have J = {typed[:20]}: it can be {one_of(possible)}.")
    if len(spins := sorted({sector.spin for sector in kept})) > 1:
        raise InputError(
            f"with L = {orbital}, J = {typed[:20]} can have S = {one_of(spins)}: give the quark spin in a column S."
        )
    return kept


def _layout(rows: list[Row], flavours: Iterable[str]) -> Layout | None:
    """The columns are known by their headings, or else by their order."""
    for place, row in enumerate(rows[:TITLE_ROWS]):
        if _is_comment(row):
            continue
        columns, following = _headings(row), next((later for later in rows[place + 1 :] if any(later)), [])
        if "system" in columns and (len(columns) > 1 or _is_data(following, flavours)):
            return Layout(rows, place, columns)
        if _is_data(row, flavours):
            above = rows[place - 1] if place else []
            if len(row) > 1 and sum(map(bool, above)) >= len(row) and not _is_comment(above):
                return None  # Unknown headings, which could put the columns in any order.
            start = next(column for column, cell in enumerate(row) if cell.strip())
            return Layout(rows, place, dict(zip(UNHEADED, range(start, start + len(UNHEADED)), strict=True)))
    return None


def _headings(row: Row) -> dict[str, int]:
    words = list(map(_letters, row))
    places = {kind: [words.index(name) for name in names if name in words] for kind, names in HEADINGS.items()}
    return {kind: found[0] for kind, found in places.items() if found}


def _letters(heading: str) -> str:
    """Without any remark in brackets; and none of a cell that holds data."""
    return "" if re.search(r"[\d~]", heading) else re.sub(r"(?<=\w)\s*\(.*|[^a-z]", "", heading.lower())


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].lstrip().startswith("#") and len(_headings(row)) < 2


def _is_data(row: Row, flavours: Iterable[str]) -> bool:
    with suppress(InputError):
        return _looks_like_data(row) or any(matching(cell, None, None, 0, flavours) for cell in _filled(row)[:1])
    return False


def _looks_like_data(row: Row) -> bool:
    """Even with a typing error: a short word that is mostly quarks, or any word with only small numbers after it."""
    first, *rest = _filled(row) or [""]
    if re.search(r"[,;\t|]", first):  # The row has another delimiter.
        return False
    word = re.sub("bar|anti|[ -]", "", first.lower())
    quarks = len(re.findall("[bcsqudn~]", word))
    numbers = [read_number(cell) for cell in rest[:3]]
    is_quarks = 2 <= len(word) <= 13 and quarks >= max(len(word) - 1 - len(word) // 6, 2)
    is_word = first.isalpha() and first.istitle()  # A title such as Scan.
    return (is_quarks and not is_word) or (
        len(numbers) > 1 and all(number is not None and number <= 3 for number in numbers[:2])
    )


def _filled(row: Row) -> Row:
    return [cell.strip() for cell in row if cell.strip()]

"""Which of a run's stored results users see."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from multiquark.errors import InputError, one_of
from multiquark.models import Model
from multiquark.requests.methods import STARTS
from multiquark.results.run import Run
from multiquark.results.state import Failure, State
from multiquark.runs.archive import Entry, unpack
from multiquark.runs.store import Store
from multiquark.symmetry.sector import Sector


def load_run(folder: str | os.PathLike[str], every: bool) -> Run:
    store = Store(folder)
    current, entries = store.current(), _entries(store)
    models = {key: Model.from_dict(entry.record["model"]) for key, entry in entries.items()}
    best: dict[tuple[str, str], str] = {}
    for key, entry in entries.items():  # A finished result stays until another finished one replaces it.
        rival = best.setdefault(place := (entry.subject, models[key].label), key)
        if entry.finished >= entries[rival].finished:
            best[place] = key
    order = {slot: place for place, slot in enumerate(current)}
    keys = sorted(best.values(), key=lambda key: order.get(entries[key].record["slot"], len(order)))
    keys += [key for key in entries if key not in best.values()] if every else []
    # Before labels had a mark of their content, one name could stand for several models.
    meanings = Counter(
        name for name, _ in {(entries[key].record["result"]["model"], models[key].label) for key in keys}
    )
    results = []
    for key in keys:
        result, model = unpack(entries[key], models[key]), models[key]
        results.append(
            result if result.model == model.name and meanings[result.model] == 1 else replace(result, model=model.label)
        )
    return Run(
        [result for result in results if isinstance(result, State | Failure)],
        [slot for slot, key in current.items() if key not in entries],
        [result for result in results if not isinstance(result, State | Failure)],
    )


def _entries(store: Store) -> dict[str, Entry]:
    """Every whole one: oldest first, but those last asked for at the end."""
    asked = set(store.current().values())
    keys = sorted(store.every_key(), key=asked.__contains__)
    return {key: entry for key in keys if (entry := store.read(key))}


def find_guides(folder: str | os.PathLike[str], sectors: Sequence[Sector]) -> dict[Sector, Entry]:
    """Each system's wave function in a saved run, in whichever model was solved last."""
    store = Store(folder)
    if not os.path.isdir(store.folder):  # noqa: PTH112 (it takes any text)
        raise InputError(f"There is no start {str(folder)[:60]!r}: choose {one_of([*STARTS, 'the folder of a run'])}.")
    entries = {entry.subject: entry for entry in _entries(store).values() if entry.arrays}
    if lacking := [sector for sector in sectors if str(sector) not in entries]:
        raise InputError(
            f"{folder} holds no wave function of {lacking[0]}: solve it there first, or choose another start."
        )
    return {sector: entries[str(sector)] for sector in sectors}

"""Which of a run's stored results users see."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from multiquark.errors import InputError, one_of
from multiquark.models import Model
from multiquark.records.base import Label
from multiquark.requests.methods import STARTS
from multiquark.results.run import Run
from multiquark.runs.archive import Entry, unpack
from multiquark.runs.store import Store
from multiquark.symmetry.sector import Sector


def load_run(folder: str | os.PathLike[str], every: bool) -> Run:
    store = Store(folder)
    current = store.current()
    entries = _entries(store, current)
    models = {key: Model.from_dict(entry.record["model"]) for key, entry in entries.items()}
    shown: dict[tuple[str, str], str] = {}
    for key, entry in entries.items():  # A finished result stays until another finished one replaces it.
        earlier = shown.get(place := (entry.subject, models[key].label))
        if not earlier or entry.finished or not entries[earlier].finished:
            shown[place] = key
    order = {slot: place for place, slot in enumerate(current)}
    keys = sorted(shown.values(), key=lambda key: order.get(entries[key].record["slot"], len(order)))
    keys = list(dict.fromkeys([*keys, *entries])) if every else keys
    results = _labelled([(unpack(entries[key], models[key]), models[key]) for key in keys])
    return Run.of(results, [slot for slot, key in current.items() if key not in entries])


def _labelled[Result: Label](results: list[tuple[Result, Model]]) -> list[Result]:
    """A record from before release 0.6 has only its model's name. That stays, unless it could mean another model."""
    meanings = Counter(name for name, _ in {(result.model, model.label) for result, model in results})
    return [
        result if result.model == model.name and meanings[result.model] == 1 else replace(result, model=model.label)
        for result, model in results
    ]


def _entries(store: Store, current: dict[str, str]) -> dict[str, Entry]:
    """Every whole one: oldest first, but those last asked for at the end."""
    asked = set(current.values())
    keys = sorted(store.every_key(), key=asked.__contains__)
    return {key: entry for key in keys if (entry := store.read(key))}


def find_guides(folder: str | os.PathLike[str], sectors: Sequence[Sector]) -> dict[Sector, Entry]:
    """Each system's wave function in a saved run, in whichever model was solved last."""
    store = Store(folder)
    if not os.path.isdir(store.folder):  # noqa: PTH112 (it takes any text)
        raise InputError(f"There is no start {str(folder)[:60]!r}: choose {one_of([*STARTS, 'the folder of a run'])}.")
    entries = {entry.subject: entry for entry in _entries(store, store.current()).values() if entry.arrays}
    if lacking := [sector for sector in sectors if str(sector) not in entries]:
        raise InputError(
            f"{folder} holds no wave function of {lacking[0]}: solve it there first, or choose another start."
        )
    return {sector: entries[str(sector)] for sector in sectors}

"""Results to and from the store's entries. See docs/runs.md."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import inf, isclose
from typing import Any, NamedTuple
lazy from importlib.metadata import version

lazy from pydantic import TypeAdapter  # Slow to import, and a plain `solve` does without.

from multiquark.errors import MultiquarkError
from multiquark.hamiltonian import Hamiltonian
from multiquark.models import Model
from multiquark.problem import Problem
from multiquark.records.base import Label, composed
from multiquark.records.state import PARTS, Distribution
from multiquark.results.state import Failure, State
from multiquark.results.track import Track, pack
from multiquark.solution import Trial
from multiquark.symmetry.parsing import parse_sector
from multiquark.symmetry.sector import Sector
lazy from multiquark.results.resonances import Resonances

SECOND = "confirmation."
"""What the names of the second solver's arrays start with."""
RESONANCES = "resonances"
"""The `kind` of a record that holds them."""
UNSEALED = ("0.2.", "0.3.", "0.4.", "0.5.")
"""The releases whose records have no checksum of their own."""


class Request(NamedTuple):
    """What a stored result answers."""

    subject: str
    """A sector, or a search in one, in words."""
    sector: Sector
    model: Model
    settings: dict[str, Any]
    more: tuple[object, ...] = ()
    """Anything else that it depends on."""
    prefix: str = ""

    @property
    def slot(self) -> str:
        return f"{self.subject} in {self.model.label}"

    @property
    def key(self) -> str:
        digest = _digest([self.slot, self.model.digest, self.settings, *self.more])
        return f"{self.prefix}{self.sector.file_name}_{digest[:16]}"

    def entry(self, result: dict[str, Any], finished: bool, arrays: bytes = b"", **more: object) -> Entry:
        origin = {"key": self.key, "slot": self.slot, "release": version("multiquark"), "model": self.model.to_dict()}
        outcome = {"settings": self.settings, "finished": finished, "result": result, "sha256": _checksum(arrays)}
        record = json.loads(json.dumps({**origin, **outcome, **more}, allow_nan=False, default=float))
        return Entry(record | {"checksum": _digest(record)}, arrays)


class Entry(NamedTuple):
    record: dict[str, Any]
    arrays: bytes
    """The content of the .npz file; empty for a failure or for resonances."""

    @property
    def finished(self) -> bool:
        return bool(self.record["finished"])

    @property
    def subject(self) -> str:
        return str(self.record["slot"]).split(" in ")[0]

    def is_whole(self) -> bool:
        """By its checksums. A record from before those must at least be readable, and agree with itself."""
        record = dict(self.record)
        if record["sha256"] != _checksum(self.arrays):
            return False
        if "checksum" in record or not str(record["release"]).startswith(UNSEALED):
            return bool(record.pop("checksum") == _digest(record))
        with suppress(Exception):  # A changed key or value can break the reading anywhere.
            result = unpack(self)
            return (
                isinstance(self.finished, bool)
                and _has_its_key(record)
                and (not isinstance(result, State) or _is_consistent(result))
            )
        return False


def _has_its_key(record: dict[str, Any]) -> bool:
    identity = [record["slot"], Model.from_dict(record["model"]).digest, record["settings"]]
    hashes = tuple(_digest(identity + guide)[:16] for guide in ([], [None]))
    return record["settings"].get("start") == "run" or record["key"].endswith(hashes)


def _is_consistent(state: State) -> bool:
    """The numbers that stand twice in a record."""
    pairs = [(state.mass_mev, state.levels_mev[0])]
    if state.threshold and state.binding_mev is not None:
        pairs += [
            (state.threshold.mass_mev, state.mass_mev + state.binding_mev),
            (state.threshold.mass_mev, state.thresholds[0].mass_mev),
        ]
    second = state.confirmation
    return all(isclose(*pair, abs_tol=1e-8, rel_tol=0) for pair in pairs) and (not second or _is_consistent(second))


def state_entry(request: Request, state: State, finished: bool, distributions: dict[str, Distribution]) -> Entry:
    tracks = {"": state.track} | ({SECOND: state.confirmation.track} if state.confirmation else {})
    return request.entry(
        state.to_dict(),
        finished and not state.failed,
        pack(tracks),
        pair_distributions={pair: curve.to_dict() for pair, curve in distributions.items()},
        symmetry=state.problem.sector.charge_parity,
    )


def failure_entry(request: Request, label: Label, precision_mev: float, error: BaseException) -> Entry:
    reason = str(error) if isinstance(error, MultiquarkError) else f"{type(error).__name__}: {error}"
    result = composed(Failure, label, precision_mev=precision_mev, reason=" ".join(reason.split()))
    return request.entry(result.to_dict(), finished=False)


def unpack(entry: Entry, model: Model | None = None, device: str | None = None) -> State | Failure | Resonances:
    """In the stored model, unless the original is at hand: only that has its Python functions."""
    record, result = entry.record, entry.record["result"]
    if record.get("kind") == RESONANCES:
        return _reader(Resonances)(
            result | {"window_mev": [inf if edge is None else edge for edge in result["window_mev"]]}
        )
    if not entry.arrays:
        return _reader(Failure)(result)
    problem = stored_problem(entry, model, device)
    distributions = _reader(dict[str, Distribution])(record["pair_distributions"])
    second = result["confirmation"] and _state(result["confirmation"], Track(problem, entry.arrays, SECOND))
    return replace(
        _state(result, Track(problem, entry.arrays)), confirmation=second, distributions=distributions or None
    )


def as_trial(entry: Entry, hamiltonian: Hamiltonian, device: str | None) -> Trial:
    """A stored wave function in the coordinates of this Hamiltonian, whose masses may be different."""
    track = Track(stored_problem(entry, device=device), entry.arrays)
    change = track.problem.unsplit.jacobi @ hamiltonian.positions
    return lambda x: track.wave_function(change @ x)


def stored_problem(entry: Entry, model: Model | None = None, device: str | None = None) -> Problem:
    model, result = model or Model.from_dict(entry.record["model"]), entry.record["result"]
    sector = parse_sector(result["system"], result["isospin"], result["spin"], model.masses)
    return Problem(
        replace(sector, orbital=result["orbital"], charge_parity=entry.record.get("symmetry")), model, device=device
    )


def _state(result: dict[str, Any], track: Track) -> State:
    """JSON has no infinity, so an unknown error is stored as null."""
    known: dict[str, Any] = {key: inf for key in ("error_mev", "remaining_gain_mev") if result[key] is None}
    if errors := result.get("radii_error_fm"):
        known["radii_error_fm"] = {pair: inf if error is None else error for pair, error in errors.items()}
    return composed(State, *(_reader(part)(result | known) for part in PARTS), problem=track.problem, track=track)


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    return TypeAdapter(kind).validate_python


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _checksum(arrays: bytes) -> str | None:
    return hashlib.sha256(arrays).hexdigest() if arrays else None

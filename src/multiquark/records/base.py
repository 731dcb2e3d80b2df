"""What all records share."""

from dataclasses import dataclass, field, fields
from math import floor, isfinite, log10
from typing import Any, NamedTuple

OPTIONAL = frozendict(optional=True)
"""Marks a field that the JSON leaves out when it is None."""


class Value(NamedTuple):
    """A number with its error."""

    value: float
    error: float


def with_error(value: float, error: float) -> str:
    """To the error's first digit, and to two decimals at least."""
    if not isfinite(error):
        return f"{value:.2f} (too early for an error)"
    digits = max(2, -floor(log10(error))) if error > 0 else 2
    return f"{value:.{digits}f} ± {error:.{digits}f}"


@dataclass(frozen=True)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """The public fields as strict JSON: a number that is not finite becomes None."""
        values = {each: getattr(self, each.name) for each in fields(self) if each.repr}
        return {
            f.name: _plain(value) for f, value in values.items() if value is not None or not f.metadata.get("optional")
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, dict | Value):
        return {key: _plain(item) for key, item in (value._asdict() if isinstance(value, Value) else value).items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def composed[Whole: Record](whole: type[Whole], *parts: Record, **more: object) -> Whole:
    """A record from the parts that it inherits."""
    values = {each.name: getattr(part, each.name) for part in parts for each in fields(part)}
    return whole(**values | more)


@dataclass(frozen=True, kw_only=True)
class Label(Record):
    """What was solved, and how."""

    system: str
    isospin: str
    spin: str
    orbital: int
    parity: str
    charge_parity: str | None = None
    model: str
    method: str
    seed: int

    @property
    def label(self) -> str:
        """A meson's C goes without saying."""
        sign = f", C = {self.charge_parity}" if self.charge_parity and self.system.count("~") > 1 else ""
        return f"{self.system} ({self.isospin}, {self.spin}" + f", L = {self.orbital}" * bool(self.orbital) + f"{sign})"


@dataclass(frozen=True)
class Threshold(Record):
    hadrons: list[str]
    mass_mev: float
    wave: str
    """The lowest relative orbital momentum, as a letter."""
    error_mev: float
    charge_parity: str | None = field(default=None, kw_only=True, metadata=OPTIONAL)
    """Of a system that has one: `+`, `-` or `both`."""
    notes: list[str] | None = field(default=None, kw_only=True, metadata=OPTIONAL)
    """What to know before comparing it with experiment."""
    complete_to_mev: float | None = field(default=None, kw_only=True, metadata=OPTIONAL)
    """In the list of `thresholds`: the mass up to which that list lacks nothing."""

    @property
    def name(self) -> str:
        return " ".join(self.hadrons)


@dataclass(frozen=True)
class TrappedLevel(Record):
    hadrons: list[str]
    omega_mev: float
    width_fm: float
    epsilon: float
    error: float
    """From sampling and from the threshold."""
    remaining: float
    """How far a longer run would lower ε."""
    free_epsilon: float
    """That of hadrons that do not interact."""
    threshold_mev: float
    """The hadrons' mass in this well, from which ε is measured."""

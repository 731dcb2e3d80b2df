"""The record of `scatter`."""

from dataclasses import dataclass, field
from typing import Literal

from multiquark.records.base import Label, Record, Threshold, TrappedLevel, Value


@dataclass(frozen=True)
class PhaseShift(Record):
    momentum_mev: float
    energy_mev: float
    degrees: float
    error_degrees: float


@dataclass(frozen=True)
class NearbyPole(Record):
    kind: Literal["bound", "virtual"]
    energy_mev: float
    """Below the threshold, and so negative."""
    error_mev: float


@dataclass(frozen=True, kw_only=True)
class ScatteringRecord(Label):
    """Every number is None if one channel does not describe the levels."""

    precision_mev: float
    threshold: Threshold
    convention: str
    """The formula that defines a and r, and their signs."""
    reduced_mass_mev: float
    """Of the constituent quarks, not the hadrons: the Hamiltonian is not relativistic."""
    reason: str
    trapped_levels: list[TrappedLevel]
    seconds: float
    notes: list[str] = field(default_factory=list)
    """What to know before comparing it with experiment."""
    scattering_length_fm: float | None = None
    """a, in fm^(2l+1)."""
    scattering_length_error_fm: float | None = None
    effective_range_fm: float | None = None
    """r, in fm^(1−2l)."""
    effective_range_error_fm: float | None = None
    momenta_mev: list[float] | None = None
    """The range of the real momenta that were fitted."""
    phase_shifts: list[PhaseShift] | None = None
    pole: NearbyPole | None = None
    compositeness: Value | None = None

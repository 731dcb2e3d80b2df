"""The record of `scatter`."""

from dataclasses import dataclass, field
from typing import Literal

from multiquark.records.base import OPTIONAL, Label, Record, Threshold, TrappedLevel, Value


@dataclass(frozen=True)
class PhaseShift(Record):
    momentum_mev: float
    energy_mev: float
    degrees: float
    error_degrees: float
    inelasticity: float | None = field(default=None, metadata=OPTIONAL)
    """η in S = η exp(2iδ), which is 1 if nothing leaves the channel."""
    inelasticity_error: float | None = field(default=None, metadata=OPTIONAL)
    cross_sections_mb: dict[str, float] | None = field(default=None, metadata=OPTIONAL)
    """Into each open channel, for hadrons that have this isospin and quark spin."""


@dataclass(frozen=True)
class NearbyPole(Record):
    kind: Literal["bound", "virtual"]
    energy_mev: float
    """Below the threshold, and so negative."""
    error_mev: float
    width_mev: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Correlation(Record):
    """The femtoscopic C(k) of pairs of this isospin, from a Gaussian source, with no Coulomb force."""

    source_radius_fm: float
    momenta_mev: list[float]
    values: list[float]
    """For unpolarised hadrons. Their other total spins count as free, but for their statistics."""
    errors: list[float]
    in_this_spin: list[float]
    """For pairs that all have this total spin."""
    with_other_channels: list[float]
    """As `values`, if the source emits every coupled channel as often."""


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
    """The range of the momenta in `phase_shifts`; from a trap, of those that were fitted."""
    phase_shifts: list[PhaseShift] | None = None
    pole: NearbyPole | None = None
    compositeness: Value | None = None
    channel: str | None = None
    """Its name. The remaining fields come from the S matrix alone."""
    scattering_length_imaginary_fm: float | None = None
    """Negative where a lower channel is open."""
    scattering_length_imaginary_error_fm: float | None = None
    channels: list[str] | None = None
    """Those that open in or under the window, lowest first."""
    energies_mev: list[float] | None = None
    """The total masses at which `s_matrix` is given."""
    s_matrix: list[list[list[list[float]]]] | None = None
    """At each of them, the real and imaginary part of each entry among the channels that are open there."""
    s_matrix_error: float | None = None
    """The median, over those masses, of the largest change in S with the basis."""
    unitarity_error: float | None = None
    correlation: Correlation | None = None

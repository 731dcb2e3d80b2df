"""The record of `resonances`."""

from dataclasses import dataclass, field
from typing import Literal

from multiquark.records.base import Label, Record, Threshold, with_error

POLE_HEADINGS = ("kind", "mass, MeV", "width, MeV", "nearest threshold", "largest weights")


@dataclass(frozen=True)
class Resonance(Record):
    """A pole at mass − i width/2."""

    kind: Literal["bound", "resonance", "candidate", "closed", "confined"]
    mass_mev: float
    error_mev: float
    """The largest drift of the mass with the angle and the basis."""
    width_mev: float | None
    """None for a level with the open channels left out."""
    width_error_mev: float | None
    width_is_limit: bool
    """If so, the width is too small to resolve, and `width_mev` is an upper limit."""
    charge_parity: str | None
    threshold: Threshold | None
    """The nearest."""
    from_threshold_mev: float | None
    weights: dict[str, float]
    """Of the two-hadron channels, largest first. They are not orthogonal, so their sum can exceed 1."""
    track_mev: list[list[float]]
    """The real and imaginary part in each of the `spectra`."""

    def cells(self) -> tuple[str, ...]:
        """As text, under POLE_HEADINGS."""
        width = f"{self.width_mev:g}" if self.width_mev is not None else ""
        if self.width_mev and self.width_error_mev:
            width = (
                f"< {self.width_mev:.2g}" if self.width_is_limit else with_error(self.width_mev, self.width_error_mev)
            )
        return (
            self.kind + f", C = {self.charge_parity}" * bool(self.charge_parity),
            with_error(self.mass_mev, self.error_mev),
            width,
            f"{self.threshold.name} {self.from_threshold_mev:+.1f}" if self.threshold else "",
            ", ".join(f"{name} {weight:.2f}" for name, weight in list(self.weights.items())[:3]),
        )


@dataclass(frozen=True, kw_only=True)
class RotatedThreshold(Threshold):
    """A threshold, with what complex scaling found of it."""

    charge_parity: str | None = None
    epsilon: float | None
    """Of an S wave's lowest level in a weak trap, with the lower channels left out: 3/2 if there is no force, and
    about 1/2 at zero binding."""
    omega_mev: float
    drift_mev: float | None
    """The farthest that any basis, at any angle, has this threshold. A pole so near it cannot be told apart."""


@dataclass(frozen=True)
class RotatedSpectrum(Record):
    charge_parity: str | None
    size: int
    angle: float
    energies_mev: list[list[float]]
    """Real and imaginary parts."""


@dataclass(frozen=True, kw_only=True)
class ResonancesRecord(Label):
    closed: bool
    window_mev: list[float]
    poles: list[Resonance]
    candidates: list[Resonance]
    """Off the continua, but not stable enough to count."""
    reason: str
    thresholds: list[RotatedThreshold]
    spectra: list[RotatedSpectrum]
    seconds: float
    notes: list[str] = field(default_factory=list)
    """What to know before comparing it with experiment."""

    @property
    def everything(self) -> list[Resonance]:
        """The poles and the candidates, by mass."""
        return sorted(self.poles + self.candidates, key=lambda pole: pole.mass_mev)

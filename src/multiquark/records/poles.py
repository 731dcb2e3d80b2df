"""The record of `resonances`."""

from dataclasses import dataclass, field
from typing import Literal

from multiquark.records.base import OPTIONAL, Label, Record, Threshold, with_error

POLE_HEADINGS = ("kind", "mass, MeV", "width, MeV", "nearest threshold", "largest weights", "partial widths")


@dataclass(frozen=True)
class Resonance(Record):
    """A pole at mass − i width/2."""

    kind: Literal["bound", "resonance", "virtual", "candidate", "closed", "confined"]
    mass_mev: float
    error_mev: float
    """It covers a larger basis."""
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
    sheet: str | None = field(default=None, metadata=OPTIONAL)
    """The sign of Im p in each channel of its charge parity, in the order of `thresholds`. Only the S matrix gives this
    field and the next two."""
    partial_widths_mev: dict[str, float] | None = field(default=None, metadata=OPTIONAL)
    """Of a resonance, largest first. They add up to its width."""
    couplings: dict[str, float] | None = field(default=None, metadata=OPTIONAL)
    """|g²|, where S = 1 − i √p g gᵀ √p / (E − pole) near the pole. It has no unit."""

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
            ", ".join(f"{name} {width:.2g}" for name, width in list((self.partial_widths_mev or {}).items())[:4]),
        )


@dataclass(frozen=True, kw_only=True)
class RotatedThreshold(Threshold):
    """A threshold, with what the search found of it."""

    charge_parity: str | None = None
    epsilon: float | None
    """Of an S wave's lowest level in a weak trap, with the lower channels left out: 3/2 if there is no force, and
    about 1/2 at zero binding."""
    omega_mev: float
    drift_mev: float | None
    """The farthest that any basis, at any angle, has this threshold. A pole so near it cannot be told apart."""
    virtual_within_mev: float | None = field(default=None, metadata=OPTIONAL)
    """Every virtual state this near was looked for."""


@dataclass(frozen=True)
class Searched(Record):
    """Between two masses, the sheet next to the real axis has no further pole up to this width."""

    charge_parity: str | None
    sheet: str
    low_mev: float
    high_mev: float
    width_mev: float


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
    searched: list[Searched] = field(default_factory=list)
    unitarity_error: float | None = None
    """The largest entry of S†S − 1 in the window."""
    s_matrix_error: float | None = None
    """The median, over the window, of the largest change in S with the basis."""
    comparison: list[str] = field(default_factory=list)
    """With the method `auto`: where complex scaling agrees, where it differs, and why."""
    notes: list[str] = field(default_factory=list)
    """What to know before comparing it with experiment."""

    @property
    def has_plane(self) -> bool:
        return bool(self.spectra or self.searched)

    @property
    def everything(self) -> list[Resonance]:
        """The poles and the candidates, by mass."""
        return sorted(self.poles + self.candidates, key=lambda pole: pole.mass_mev)

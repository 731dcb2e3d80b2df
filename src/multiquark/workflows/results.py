"""What the public functions return: the JSON fields, as typed attributes."""

from dataclasses import dataclass, fields
from html import escape
from math import floor, isfinite, log10
from typing import Any, ClassVar, Literal, NamedTuple

lazy from matplotlib.figure import Figure

from multiquark.errors import InputError
lazy from multiquark.plots.plane import plane
lazy from multiquark.plots.states import phase_shifts
lazy from multiquark.workflows.display import as_text  # Rich is slow to import.


class Value(NamedTuple):
    """A number with its error."""

    value: float
    error: float


def with_error(value: float, error: float) -> str:
    """To the error's first digit, and to two decimals at least."""
    digits = max(2, -floor(log10(error))) if error > 0 and isfinite(error) else 2
    return f"{value:.{digits}f} ± {error:.{digits}f}"


@dataclass(frozen=True)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """The public fields as strict JSON: a number that is not finite becomes None."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self) if field.repr}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, dict | Value):
        return {key: _plain(item) for key, item in (value._asdict() if isinstance(value, Value) else value).items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value


@dataclass(frozen=True)
class Threshold(Record):
    hadrons: list[str]
    mass_mev: float
    wave: str
    """The lowest relative orbital momentum, as a letter."""
    error_mev: float


@dataclass(frozen=True)
class Level(Record):
    kind: Literal["confined", "bound", "continuum", "undecided"]
    mass_mev: float | None
    """None unless the level is a state: those of the continuum depend only on the solver."""
    error_mev: float | None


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


class Step(NamedTuple):
    """One line of a solver's history."""

    stage: str
    trap_mev: float
    step: int
    """The training step, or the size of the basis."""
    mass_mev: float
    error_mev: float
    remaining_mev: float


@dataclass(frozen=True)
class Decay(Record):
    kind: Literal["two-hadron", "pion", "radiative", "annihilation", "weak"]
    products: list[str]
    wave: str | None
    release_mev: float | None

    def __str__(self) -> str:
        if self.kind in ("weak", "annihilation"):
            return " ".join([*self.products, "annihilation"]) if self.products else "weak only"
        return " ".join(self.products) + (f" ({self.wave} wave)" if self.wave else "")


@dataclass(frozen=True)
class Collocation(Record):
    """Each level as the method itself gives it, and the true energy of the functions that it found."""

    box_fm: float
    levels_mev: list[float]
    residuals_mev: list[float]
    """The rms of (H − E)Ψ on the points."""
    variational_mev: list[Value]


@dataclass(frozen=True)
class Distribution(Record):
    """The probability per fm that a pair is at distance r, in bins of equal width."""

    r_fm: list[float]
    density: list[float]
    error: list[float]


@dataclass(frozen=True)
class PhaseShift(Record):
    momentum_mev: float
    energy_mev: float
    degrees: float
    error_degrees: float


@dataclass(frozen=True)
class Pole(Record):
    kind: Literal["bound", "virtual"]
    energy_mev: float
    """Below the threshold, and so negative."""
    error_mev: float


@dataclass(frozen=True)
class Named(Record):
    """What was solved, and how."""

    system: str
    isospin: str
    spin: str
    orbital: int
    parity: str
    model: str
    method: str
    seed: int

    @property
    def label(self) -> str:
        return f"{self.system} ({self.isospin}, {self.spin}" + (f", L = {self.orbital})" if self.orbital else ")")

    def __str__(self) -> str:
        """What the command prints."""
        return as_text(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


@dataclass(frozen=True)
class Labelled(Named):
    precision_mev: float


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
            f"{' '.join(self.threshold.hadrons)} {self.from_threshold_mev:+.1f}" if self.threshold else "",
            ", ".join(f"{name} {weight:.2f}" for name, weight in list(self.weights.items())[:3]),
        )


POLE_HEADINGS = ("kind", "mass, MeV", "width, MeV", "nearest threshold", "largest weights")


@dataclass(frozen=True)
class Continuum(Threshold):
    charge_parity: str | None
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


@dataclass(frozen=True)
class Resonances(Named):
    charge_parity: str | None
    closed: bool
    window_mev: list[float]
    poles: list[Resonance]
    candidates: list[Resonance]
    """Off the continua, but not stable enough to count."""
    reason: str
    thresholds: list[Continuum]
    spectra: list[RotatedSpectrum]
    seconds: float

    @property
    def everything(self) -> list[Resonance]:
        """The poles and the candidates, by mass."""
        return sorted(self.poles + self.candidates, key=lambda pole: pole.mass_mev)

    def plot(self) -> Figure:
        """The complex plane, with the rotated continua, their thresholds and the poles."""
        if not self.spectra:
            raise InputError("Nothing was rotated, so there is no complex plane to draw: read the levels in `poles`.")
        return plane(self)


@dataclass(frozen=True)
class Scattering(Labelled):
    """p^(2l+1) cot δ = −1/a + r p²/2. Every number is None if one channel does not describe the levels."""

    threshold: Threshold
    reason: str
    trapped_levels: list[TrappedLevel]
    seconds: float
    scattering_length_fm: float | None = None
    """a, in fm^(2l+1)."""
    scattering_length_error_fm: float | None = None
    effective_range_fm: float | None = None
    """r, in fm^(1−2l)."""
    effective_range_error_fm: float | None = None
    momenta_mev: list[float] | None = None
    """The range of the real momenta that were fitted."""
    phase_shifts: list[PhaseShift] | None = None
    pole: Pole | None = None
    compositeness: Value | None = None

    def plot(self) -> Figure:
        """The phase shift against the momentum."""
        if not self.phase_shifts:
            raise InputError(f"There is no phase shift to draw. {self.reason}")
        return phase_shifts(self)


@dataclass(frozen=True)
class Structure(Record):
    """Each part is None where it does not apply."""

    channel_weights: dict[str, Value] | None
    pair_distributions: dict[str, Distribution] | None
    scattering: Scattering | None


@dataclass(frozen=True)
class Result(Labelled):
    """The JSON fields of a solved system."""

    mass_mev: float
    """The variational energy with no trap, rest masses included."""
    error_mev: float
    """Statistical for `vmc`; for `gaussian`, the estimated distance to the converged energy."""
    remaining_gain_mev: float
    converged: bool
    status: str
    threshold: Threshold | None
    binding_mev: float | None
    predicted_mass_mev: float | None
    verdict: Literal["bound", "unbound", "undecided", "confined"]
    reason: str
    scattering_length_fm: float | None
    radii_fm: dict[str, float] | None
    colour_fractions: dict[str, float] | None
    energy_parts_mev: dict[str, Value] | None
    """These add up to the mass. None for an unbound system that was not released from its trap."""
    levels_mev: list[float]
    levels: list[Level]
    trapped_levels: list[TrappedLevel]
    structure: Structure | None
    """Filled by `with_structure`."""
    seconds: float
    failed: bool
    """Whether the training diverged or the sampler stuck, so that the energy means nothing."""
    recipe: str | None
    start: str | None
    start_fidelity: float | None
    thresholds: list[Threshold]
    decays: list[Decay] | None
    collocation: Collocation | None
    confirmation: Result | None
    """With the method `auto`, the network's own result for a bound state."""
    solvers_agree: bool | None

    @property
    def outcome(self) -> str:
        return "failed" if self.failed else self.verdict

    @property
    def attraction(self) -> float | None:
        """The free ε less the system's, in the first trap."""
        return self.trapped_levels[0].free_epsilon - self.trapped_levels[0].epsilon if self.trapped_levels else None


@dataclass(frozen=True)
class Failure(Labelled):
    """A system of a scan that gave no result."""

    reason: str
    status: str = "failed"
    failed: bool = True
    converged: bool = False
    verdict: None = None
    mass_mev: None = None
    binding_mev: None = None
    threshold: None = None
    outcome: ClassVar[str] = "failed"
    attraction: ClassVar[None] = None

    def to_dict(self) -> dict[str, Any]:
        return {field.name: None for field in fields(Result)} | super().to_dict()

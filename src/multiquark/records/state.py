"""The record of `solve`, and the parts of which it is made."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from math import hypot
from typing import Any, ClassVar, Literal, NamedTuple

from multiquark.records.base import Label, Record, Threshold, TrappedLevel, Value
from multiquark.records.scattering import ScatteringRecord


@dataclass(frozen=True)
class Level(Record):
    kind: Literal["confined", "bound", "continuum", "undecided"]
    mass_mev: float | None
    """None unless the level is a state: those of the continuum depend only on the solver."""
    error_mev: float | None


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
class Structure(Record):
    """Each part is None where it does not apply."""

    channel_weights: dict[str, Value] | None
    pair_distributions: dict[str, Distribution] | None
    scattering: ScatteringRecord | None


@dataclass(frozen=True, kw_only=True)
class Energy(Record):
    mass_mev: float
    """The variational energy with no trap, rest masses included."""
    error_mev: float
    """Statistical for `vmc`; for `gaussian`, the estimated distance to the converged energy."""
    remaining_gain_mev: float
    converged: bool
    status: str
    failed: bool
    """Whether the training diverged or the sampler stuck, so that the energy means nothing."""
    energy_parts_mev: dict[str, Value] | None
    """These add up to the mass. None for an unbound system that was not released from its trap."""


@dataclass(frozen=True, kw_only=True)
class Binding(Record):
    verdict: Literal["bound", "unbound", "undecided", "confined"]
    reason: str
    threshold: Threshold | None
    binding_mev: float | None
    thresholds: list[Threshold]
    """The lowest, and every pair of hadrons that are not excited."""
    levels_mev: list[float]
    levels: list[Level]
    trapped_levels: list[TrappedLevel]

    @property
    def attraction(self) -> float | None:
        """The free ε less the system's, in the first trap."""
        return self.trapped_levels[0].free_epsilon - self.trapped_levels[0].epsilon if self.trapped_levels else None


@dataclass(frozen=True, kw_only=True)
class Prediction(Record):
    """What an experiment would see."""

    decays: list[Decay] | None
    """Those that are open with the model's own masses."""
    predicted_mass_mev: float | None
    predicted_decays: list[Decay] | None = None
    """Those that are open at the predicted mass, with measured masses."""
    notes: list[str] = field(default_factory=list)
    """What to know before comparing it with experiment."""


@dataclass(frozen=True, kw_only=True)
class Shape(Record):
    radii_fm: dict[str, float] | None
    radii_error_fm: dict[str, float] | None = None
    colour_fractions: dict[str, float] | None
    structure: Structure | None = None
    """Filled by `with_structure`, like the next."""
    scattering_length_fm: float | None = None


@dataclass(frozen=True, kw_only=True)
class Effort(Record):
    """What only some methods have, and the time taken."""

    precision_mev: float
    recipe: str | None
    start: str | None
    start_fidelity: float | None
    collocation: Collocation | None
    solvers_agree: bool | None = None
    seconds: float


PARTS: tuple[Any, ...] = (Label, Energy, Binding, Prediction, Shape, Effort)


@dataclass(frozen=True, kw_only=True)
class StateRecord(Effort, Shape, Prediction, Binding, Energy, Label, ABC):
    confirmation: StateRecord | None = None
    """With the method `auto`, the network's own result for a bound state."""

    @property
    def outcome(self) -> str:
        return "failed" if self.failed else self.verdict

    @property
    def is_quick_to_sample(self) -> bool:
        """Whether runs and reports hold its pair distributions. Those of two baryons take a minute, so must
        be asked for."""
        is_dibaryon = (len(self.system), self.system.count("~")) in ((6, 0), (12, 6))
        return bool(self.radii_fm) and not is_dibaryon

    @property
    @abstractmethod
    def history(self) -> list[Step]: ...

    @abstractmethod
    def pair_distributions(self) -> dict[str, Distribution]: ...


@dataclass(frozen=True, kw_only=True)
class HadronName(Record):
    name: str
    experiment_mev: float | None
    difference_mev: float | None
    """The model's mass less that."""


class Deviation(NamedTuple):
    """Of a model from experiment."""

    rms_mev: float
    hadrons: int


def deviations(hadrons: Sequence[Any]) -> dict[str, Deviation]:
    """For the `mesons` and the `baryons`, where some have been measured."""
    differences: dict[str, list[float]] = {}
    for hadron in hadrons:
        if hadron.difference_mev is not None:
            differences.setdefault("mesons" if "~" in hadron.system else "baryons", []).append(hadron.difference_mev)
    return {kind: Deviation(hypot(*own) / len(own) ** 0.5, len(own)) for kind, own in differences.items()}


@dataclass(frozen=True, kw_only=True)
class FailureRecord(Label):
    """A system of a scan that gave no result."""

    precision_mev: float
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
        return {each.name: None for each in fields(StateRecord)} | super().to_dict()


type Outcome = StateRecord | FailureRecord

"""What every solver returns, and the settings that every solver takes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from math import hypot
from typing import NamedTuple, Protocol

import numpy as np
lazy from jaxtyping import Complex, Float, Int

from multiquark.errors import InputError, SolverError
from multiquark.hamiltonian import Hamiltonian, Split
from multiquark.symmetry.space import Matrix


class OutOfTime(SolverError):
    def __str__(self) -> str:
        return "The time limit came before any result: allow more time, or lower the window."


class TooManyChannels(InputError):
    def __init__(self, count: int, top: float) -> None:
        super().__init__(f"{count} channels open under the window's top, which is too many: lower it.")
        self.count, self.top = count, top
        """The highest top that would do."""


class Estimate(NamedTuple):
    """A mean, which never travels without its error."""

    value: float
    error: float
    autocorrelation: float = 1.0
    """Successive samples that are worth one independent sample."""
    r_hat: float = 1.0
    """Split R̂, which is near 1 where the chains agree."""


class Status(StrEnum):
    """Why a solver stopped, from best to worst."""

    CONVERGED = "converged"
    AT_THRESHOLD = "the energy settled on the threshold"
    OUT_OF_TIME = "the time limit came first"
    OUT_OF_STEPS = "the energy was still falling at the solver's limit"
    STUCK = "the sampler is stuck"
    DIVERGED = "the training diverged"

    @classmethod
    def worst(cls, statuses: Iterable[Status]) -> Status:
        return max(statuses, key=list(cls).index)

    @property
    def trustworthy(self) -> bool:
        """Whether the energy is still an upper bound, within its error."""
        return self not in (Status.STUCK, Status.DIVERGED)


class Progress(NamedTuple):
    """One line of a solver's history."""

    stage: str
    trap: float
    step: int
    energy: float
    error: float
    remaining: float
    """The estimated gain still to come; infinite until there is an estimate."""


@dataclass(frozen=True)
class Goal:
    precision: float
    """Stop when the statistical error and the estimated remaining gain are both below this."""
    seed: int = 0
    levels: int = 1
    threshold: float = float("inf")
    """The exact energy lies at or below this. An energy above it has that much still to gain, and one that has
    settled on it stops there, because clusters that drift apart never quite finish."""
    give_up_early: bool = False
    """Whether a solver may give up on an energy that is still above the threshold after its first few tries."""
    proof_under: float = float("-inf")
    """An energy under this has shown what was asked, so a solver may stop at half its distance from there."""
    deadline: float = float("inf")
    """A reading of `time.monotonic` at which to stop anyway."""
    sweeps: float = float("inf")
    """The most that a Monte Carlo measurement may take."""
    report: Callable[[Progress], None] = lambda progress: None
    interrupted: Callable[[], bool] = lambda: False
    """Whether the user has asked to stop, which counts as the deadline."""

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline or self.interrupted()

    def report_or_stop(self, row: Progress) -> None:
        """For a calculation that has no result until its end."""
        if self.is_late:
            raise OutOfTime
        self.report(row)


type Amplitudes = Float[np.ndarray, "points orbital channels"]
"""The middle axis holds the 2L + 1 real components of `harmonics.solid_harmonics`; or, from the paper's
network, a real and an imaginary part."""


type LocalEnergies = Float[np.ndarray, "sweeps walkers"]
type PairValues = Float[np.ndarray, " pairs"]
type Eigenvalues = Complex[np.ndarray, " levels"]
type ChannelWeights = Float[np.ndarray, "levels channels"]
type ChannelEnergies = Complex[np.ndarray, " channels"]
type Arrays = dict[str, np.ndarray]


class Trial(Protocol):
    def __call__(self, x: Float[np.ndarray, "points jacobi 3"], /) -> Amplitudes:
        """The amplitudes at mass-weighted Jacobi vectors, up to one constant factor."""


class WaveFunction(Trial, Protocol):
    def arrays(self) -> Arrays:
        """What it takes to build this function again."""


class Start(Protocol):
    """An earlier result, to go on from."""

    @property
    def wave_function(self) -> WaveFunction: ...

    @property
    def history(self) -> tuple[Progress, ...]: ...

    @property
    def samples(self) -> LocalEnergies | None: ...


@dataclass(frozen=True, eq=False)
class Solution:
    """One level."""

    energy: Estimate
    """An upper bound, up to its statistical error (for a deterministic solver, that of its integrals)."""
    remaining: float
    """The estimated gain that a longer run would bring."""
    status: Status
    parts: dict[str, Estimate]
    """The kinetic energy and each named term."""
    square_distances: PairValues
    channel_density: Matrix | None
    """ρ, such that the mean of a channel operator M is tr(ρ M). A state of channel functions has none."""
    wave_function: WaveFunction
    history: tuple[Progress, ...] = ()
    collocated: Estimate | None = None
    """From collocation: the energy on its own points, which is no upper bound, and the rms of (H − E)Ψ there."""
    fidelity: float | None = None
    """With the wave function to which the network was first fitted."""
    samples: LocalEnergies | None = None
    """The local energies whose mean is `energy`."""
    square_distance_errors: PairValues | None = None
    """The statistical errors of `square_distances`; None from a deterministic solver."""

    @property
    def is_sampled(self) -> bool:
        return self.samples is not None

    @property
    def quoted_error(self) -> float:
        """The statistical one; or for a deterministic solver, the distance from convergence."""
        return self.energy.error if self.is_sampled else hypot(self.energy.error, self.remaining)


class Rotation(NamedTuple):
    """The spectrum in one basis, with every coordinate scaled by exp(i · angle)."""

    size: int
    angle: float
    energies: Eigenvalues
    weights: ChannelWeights
    thresholds: ChannelEnergies
    """As this basis has them, which is where its continua start."""


class ScaledSpectra(NamedTuple):
    """What complex scaling gives: the rotated and unrotated spectra, or else the closed ones.

    Each list of bases has the smaller one first.
    """

    channels: list[Split]
    """With rough thresholds."""
    rotations: list[list[Rotation]]
    """For each basis and angle."""
    unrotated: list[Rotation]
    closed: list[dict[int, Rotation]]
    """For each basis and S-wave channel, the spectrum with every lower channel left out."""
    trapped: dict[int, float]
    """The lowest of those levels in a weak trap."""
    trap: float


class Reaction(NamedTuple):
    """All that two clusters do to each other within a sphere, whatever their energy: Wigner's R matrix.

    Each channel has a radial function u(x) of the mass-weighted distance, which is free beyond its radius, so that
    E = threshold + k²/2. On those radii u = R u′, where R = ½ Σ γ γᵀ/(level − E).
    """

    thresholds: Float[np.ndarray, " channels"]
    """Those of the frozen clusters."""
    waves: Int[np.ndarray, " channels"]
    radii: Float[np.ndarray, " channels"]
    levels: Float[np.ndarray, " levels"]
    amplitudes: Float[np.ndarray, "levels channels"]
    """γ, the value of each level's u on the radius."""
    depths: Float[np.ndarray, " channels"]
    """How far under its real axis each channel's k can be followed."""
    inside: list[Float[np.ndarray, "points levels"]]
    """For each channel, each level's u(x) √dx at the `points`."""
    points: list[Float[np.ndarray, "2 points"]]
    """x and dx."""


class Reactions(NamedTuple):
    """What the close-coupling solver gives."""

    channels: list[Split]
    """Lowest first."""
    best: Reaction
    other_sphere: Reaction
    """In the same basis, with another radius and mesh. Nothing physical depends on those."""
    smaller: list[Reaction]
    """With fewer interior functions, and with ones that reach less far."""
    top: float
    """The highest energy for which the channels are complete."""
    remaining: float
    """What the lowest bound level may still gain."""
    trapped: dict[int, float]
    """For each S wave, ε of the lowest level in a weak trap, with the lower channels left out."""
    trap: float

    @property
    def others(self) -> list[Reaction]:
        return [self.other_sphere, *self.smaller]


class Solver(Protocol):
    def __call__(self, hamiltonian: Hamiltonian, goal: Goal, start: Start | None = None) -> list[Solution]:
        """The lowest levels. `start` is this solver's earlier result for the same system, to go on from."""

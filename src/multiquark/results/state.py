"""A solved system, as users get it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.figure import Figure

from multiquark.analysis.structure import Samples, pair_kinds
from multiquark.errors import InputError
from multiquark.hamiltonian import Hamiltonian, Term
from multiquark.problem import Problem
from multiquark.records.base import Value
from multiquark.records.state import Distribution, FailureRecord, HadronName, StateRecord, Step, Structure, deviations
from multiquark.requests.commands import Numerics, ScatterRequest
from multiquark.requests.methods import RECIPES
from multiquark.results import parts
from multiquark.results.track import Track, pack
from multiquark.solution import Start
from multiquark.units import HBAR_C, MEV
lazy from multiquark.results.collision import find_collision
lazy from multiquark.results.scattering import find_scattering  # It needs parts of SciPy that are slow to import.
lazy from multiquark.views.states import overview

BINS = 40


@dataclass(frozen=True, kw_only=True)
class State(parts.Printable, StateRecord):
    """A solved system: the JSON fields as attributes, and its wave function."""

    confirmation: State | None = None
    problem: Problem = field(repr=False, compare=False)
    track: Start = field(repr=False, compare=False)
    distributions: dict[str, Distribution] | None = field(default=None, repr=False, compare=False)
    """As stored with a run."""

    def __getstate__(self) -> dict[str, object]:
        """A copy holds the wave function's arrays, and not a solver's live state."""
        own = {name: value for name, value in vars(self).items() if name != "_samples"}
        return own | {"track": Track(self.problem, pack({"": self.track}))}

    @property
    def history(self) -> list[Step]:
        """The solver's way to this result."""
        mass_mev = self.problem.mass_mev
        return [
            Step(row.stage, row.trap / MEV, row.step, mass_mev(row.energy), row.error / MEV, row.remaining / MEV)
            for row in self.track.history
        ]

    @property
    def samples_mev(self) -> np.ndarray | None:
        """The measurement's local energies as masses, by sweep and walker; None for Gaussians.

        Their mean is `mass_mev`, and the standard error of the walkers' means is `error_mev`. Beyond a million
        samples, a row is the mean of several sweeps.
        """
        samples = self.track.samples
        return None if samples is None else samples.astype(float) / MEV + self.problem.mass_mev(0.0)

    def plot(self) -> Figure:
        """The convergence, and for a bound or confined state its pair distributions."""
        return overview(self)

    @property
    def hamiltonian(self) -> Hamiltonian:
        return self.problem.hamiltonian

    def wave_function(self, positions_fm: ArrayLike) -> np.ndarray:
        """The channel amplitudes, up to one constant factor, for positions of shape (…, quarks, 3).

        The quarks are in the order of `system`. For L > 0 an axis of 2L + 1 components precedes the channels.
        The paper's recipe gives complex amplitudes, and no such axis.
        """
        positions, quarks = np.asarray(positions_fm, dtype=float), len(self.problem.sector.quarks)
        if positions.shape[-2:] != (quarks, 3) or not positions.size:
            raise InputError(f"The positions have shape {positions.shape}, but {self.system} needs (..., {quarks}, 3).")
        if not np.isfinite(positions).all():
            raise InputError("A position is not a finite number: check the positions.")
        amplitudes = self.track.wave_function(self.problem.unsplit.jacobi @ positions.reshape(-1, quarks, 3) / HBAR_C)
        if self.recipe and RECIPES[self.recipe].is_complex:
            return (amplitudes[:, 0] + 1j * amplitudes[:, 1]).reshape(*positions.shape[:-2], -1)
        return amplitudes.reshape(*positions.shape[:-2], *amplitudes.shape[1 if self.orbital else 2 :])

    def expectation(self, operator: Callable[[np.ndarray], ArrayLike] | Term | Sequence[Term]) -> Value:
        """The mean of an operator, with its statistical error.

        A function takes one configuration in fm, of shape (quarks, 3) about the centre of mass, and returns a number
        or a channel matrix. Terms are in GeV, like those of `hamiltonian`, and their sum is returned in MeV.
        """
        samples = self._samples
        if not callable(operator):
            return parts.value(
                samples.mean(samples.local_terms([operator] if isinstance(operator, Term) else operator)), MEV
            )
        values = np.array(
            [operator(positions) for positions in self.hamiltonian.positions @ samples.x * HBAR_C], dtype=float
        )
        if values.shape[1:] not in ((), (self.hamiltonian.channels,) * 2):
            size = self.hamiltonian.channels
            raise InputError(
                f"The operator returned shape {values.shape[1:]}: return a number or a {size} x {size} matrix."
            )
        return parts.value(samples.mean(values if values.ndim == 1 else samples.local(values)))

    def pair_distributions(self, bins: int = BINS) -> dict[str, Distribution]:
        """For each kind of pair, as in `radii_fm`. The bins reach the 99.9th percentile."""
        if self.distributions and bins == BINS:
            return self.distributions
        samples, distributions = self._samples, {}
        for kind, places in pair_kinds(self.problem.sector, self.hamiltonian.pairs).items():
            distances = samples.distances[:, places] * HBAR_C
            width = float(np.quantile(distances, 0.999)) / bins
            shares = [samples.mean((distances // width == k).mean(axis=1) / width) for k in range(bins)]
            centres = [(k + 0.5) * width for k in range(bins)]
            distributions[kind] = Distribution(centres, [s.value for s in shares], [s.error for s in shares])
        return distributions

    def channel_weights(self) -> dict[str, Value]:
        """The weight of each hadron channel; what is left is hidden colour. docs/method.md has the definition."""
        weights: dict[object, tuple[str, Value]] = {}
        for split, weight in zip(self.hamiltonian.splits, self._samples.split_weights(), strict=True):
            # Hadrons that differ only in space, as Ξc and Ξc′ do, count together.
            earlier = weights.get(split.multiplets)
            weights[split.multiplets] = f"{earlier[0]} + {split.name}" if earlier else split.name, parts.value(weight)
        return dict(weights.values())

    def with_structure(self) -> State:
        """With `structure` and `scattering_length_fm` filled. The scattering is by Gaussians if they can."""
        problem, scattering = self.problem, None
        if problem.sector.is_dibaryon and problem.is_pairwise:  # Two baryons in a trap would take an hour.
            scattering = find_collision(problem, ScatterRequest(self.system, seed=self.seed))
        elif self.threshold:
            method = "gaussian" if problem.is_pairwise else "vmc"
            scattering = find_scattering(problem, Numerics(method=method, seed=self.seed, device=problem.device))
        weights = self.channel_weights() if self.verdict == "bound" else None
        structure = Structure(weights, self.pair_distributions() if self.radii_fm else None, scattering)
        length = scattering.scattering_length_fm if scattering and scattering.threshold.wave == "S" else None
        return replace(self, structure=structure, scattering_length_fm=length)

    @cached_property
    def _samples(self) -> Samples:
        if self.radii_fm is None:
            raise InputError(f"{self.system} is {self.verdict}, and only a bound or confined state has a structure.")
        return Samples.draw(self.hamiltonian, self.track.wave_function, self.seed)


@dataclass(frozen=True, kw_only=True)
class HadronState(HadronName, State):
    """A meson or baryon, beside its measured mass."""


class Hadrons(parts.Printable, list[HadronState]):
    """A model's mesons and baryons."""

    @property
    def rms_mev(self) -> dict[str, float]:
        """How far the `mesons` and the `baryons` are from their measured masses."""
        return {kind: deviation.rms_mev for kind, deviation in deviations(self).items()}


@dataclass(frozen=True, kw_only=True)
class Failure(parts.Printable, FailureRecord):
    """A system of a scan that gave no result."""

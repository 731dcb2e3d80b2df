"""The stopping rule: how much would further training gain?

The running mean of the parameters now, b, is compared with that at half the steps, a. With δ = a − b,

    gain = E_a − E_b = ⟨δ|H − E|a + b⟩,        distance = ⟨δ|H − E|δ⟩.

δ and (H − E)Ψ are both small, so a few thousand samples give these to about 0.01 MeV, where the energies
themselves would need a million. An error that falls as 1/steps leaves one more such gain to come; the
distance also shows the optimiser's noise, which can hide the gain. The factors below are calibrated against runs
ten times longer, and checked against the Gaussian solver (tests/solvers/test_stopping.py).
"""

from collections.abc import Sequence

import numpy as np

from multiquark.montecarlo.statistics import estimate
from multiquark.solution import Estimate, Goal
from multiquark.solvers.neural.network import Parameters
from multiquark.solvers.neural.optimiser import regress
from multiquark.solvers.neural.walk import Batch, Walk

GAIN_FACTOR, DISTANCE_FACTOR = 1.5, 2.0
SWEEPS = 24
MARGIN = 0.6
"""An excess over the threshold must measure below this share of the precision, since some test will be lucky."""


def compare(
    walk: Walk, now: Parameters, before: Parameters, lower: Sequence[Parameters], sweeps: int = SWEEPS
) -> tuple[Estimate, Estimate]:
    """The gain and the distance."""
    walk.advance(sampled := [now, *lower], sweeps=2)
    batches = list(walk.series([*sampled, before], sweeps, len(sampled)))
    states = np.concatenate([batch.amplitudes for batch in batches], axis=-1)
    actions = np.concatenate([batch.actions for batch in batches], axis=-1)
    residuals = [regress(actions[k], states[[k, *range(1, len(states) - 1)]])[1] for k in (0, -1)]
    (scale, *_), change = regress(states[-1], states[:-1])
    norm = scale**2 * (states[0] ** 2).sum(axis=0).mean()
    gain, distance = (
        estimate((change * (residuals[1] + sign * scale * residuals[0])).sum(axis=0).reshape(sweeps, -1) / norm)
        for sign in (1, -1)
    )
    return gain, distance


def remaining_gain(gain: Estimate, distance: Estimate) -> float:
    """The estimate, with a standard error added. Neither part is negative but for noise."""
    return max(
        GAIN_FACTOR * (max(gain.value, 0) + gain.error), DISTANCE_FACTOR * (abs(distance.value) + distance.error)
    )


def excess(walk: Walk, now: Parameters, lower: Sequence[Parameters], goal: Goal) -> Estimate:
    """The energy above the goal's threshold. The samples double while it could be lying on it."""
    sweeps, series = SWEEPS, []
    while True:
        for batch in map(Batch.normalised, walk.series([now, *lower], sweeps, 1 + len(lower))):
            coefficients, residual = regress(batch.actions[0], batch.amplitudes)
            series.append(coefficients[0] - goal.threshold + (batch.amplitudes[0] * residual).sum(axis=0))
        energies = np.concatenate(series).reshape(-1, walk.batches.walkers)
        above, sweeps = estimate(energies), len(energies)
        undecided = -2 * above.error < above.value < MARGIN * goal.precision + above.error
        if not undecided or above.error < MARGIN * goal.precision or goal.is_late:
            return above

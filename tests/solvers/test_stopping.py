"""The stopping rule's claim, against the same run continued for ten times as long."""

from dataclasses import replace
from math import hypot
from statistics import fmean

import pytest

import multiquark as mq
from multiquark.solution import Estimate, Goal
from multiquark.solvers.neural.stopping import compare
from multiquark.units import MEV

RUNS = [
    ("bbqqb~", 0, "5/2", 0),
    ("bbqqb~", 0, "5/2", 1),
    ("csqqc~", 0, "5/2", 0),
    ("cqqqc~", "1/2", "5/2", 0),
    ("ccq~q~", 0, 1, 0),
    ("cqqqs~", "1/2", "3/2", 0),
    ("cqqqs~", "1/2", "3/2", 1),
    ("bcqqs~", 0, "1/2", 0),
    ("bcqqs~", 0, "3/2", 1),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "isospin", "spin", "seed"), RUNS)
def test_a_run_ten_times_longer_gains_less_than_was_claimed(name, isospin, spin, seed):
    state = mq.solve(name, isospin, spin, seed=seed)
    (trainer,) = state.track.wave_function.trainers
    stopped, steps = trainer.state.mean, trainer.step
    trainer.recipe = replace(trainer.recipe, max_steps=10 * steps)
    trainer.run(Goal(precision=0.0))
    gains = []  # One close encounter can outweigh 400 sweeps, so they go on, all counted, until the error is small.
    for _ in range(20):
        gains.append(compare(trainer.walk, trainer.state.mean, stopped, [], sweeps=400)[0])
        gain = Estimate(fmean(g.value for g in gains), hypot(*(g.error for g in gains)) / len(gains))
        if gain.error < 0.01 * MEV:
            break
    print(f"{name} {isospin} {spin} seed {seed}: {steps} steps, claimed {state.remaining_gain_mev:.3f}, ", end="")
    print(f"gained {gain.value / MEV:.3f} ± {gain.error / MEV:.3f} MeV")
    assert trainer.step == 10 * steps
    assert gain.value / MEV < state.remaining_gain_mev

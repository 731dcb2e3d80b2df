"""The whole scan. MULTIQUARK_LANDSCAPE may name a folder to resume in, since this takes over 10 minutes."""

import os
from math import hypot
from statistics import fmean

import pytest
from published import label, table

import multiquark as mq
from multiquark.analysis.evidence import Question
from multiquark.analysis.policy import trap_first
from multiquark.analysis.trap import TrappedLevel, lowest_in_trap
from multiquark.analysis.verdict import lowest_epsilon
from multiquark.problem import independent_levels
from multiquark.solution import Goal
from multiquark.solvers.neural import NeuralSolver
from multiquark.units import MEV

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return mq.scan("pentaquarks", out=os.environ.get("MULTIQUARK_LANDSCAPE") or tmp_path_factory.mktemp("landscape"))


def test_every_system_has_a_verdict_and_its_lowest_threshold(run):
    assert (len(run), sum(state.failed for state in run)) == (387, 0)
    assert sum(state.threshold.wave == "P" for state in run) == 9
    assert sum(state.verdict == "undecided" for state in run) <= 5
    for row in table("thresholds"):
        state = run.find(row["system"], row["isospin"], row["spin"])
        assert (state.verdict, state.threshold.hadrons) == ("unbound", row["threshold"].split()), label(row)


def test_the_papers_states_are_found_and_shallow_ones_beside_them(run):
    bound = {state.label: state.binding_mev for state in run if state.verdict == "bound"}
    for row in table("bound_states"):
        binding = bound.pop(run.find(row["system"], row["isospin"], row["spin"]).label)
        assert binding >= float(row["binding_mev"]) - float(row["error_mev"])
    assert len(bound) >= 8
    assert max(bound.values()) < 2.1


def test_both_solvers_agree_on_every_bound_state_and_prove_all_but_the_shallowest(run):
    for state in (state for state in run if state.verdict == "bound"):
        assert state.solvers_agree, state.label
        assert state.confirmation.verdict == "bound" or state.binding_mev < 0.3, state.label


@pytest.mark.parametrize("share", range(2))
def test_gaussians_from_every_split_find_nothing_under_the_scans_energies(run, share):
    """The built-in models skip this check when they solve. It is in two shares, for two cores."""
    for state in run[share::2]:
        h, lowest = state.hamiltonian, state.hamiltonian.splits[0]
        (bound,) = independent_levels(h, Goal(0.5 * MEV, threshold=lowest.energy, give_up_early=True))
        assert state.problem.mass_mev(bound.energy.value) > state.mass_mev - 0.2, state.label


def test_the_two_solvers_radii_agree_within_their_errors(run):
    pulls = [
        (state.radii_fm[pair] - radius) / hypot(state.radii_error_fm[pair], network.radii_error_fm[pair])
        for state in run
        if (network := state.confirmation) and network.radii_fm
        for pair, radius in network.radii_fm.items()
    ]
    rms = fmean(pull**2 for pull in pulls) ** 0.5
    print(len(pulls), rms, max(map(abs, pulls)))
    assert max(map(abs, pulls)) < 3
    assert 0.2 < rms < 1.2


@pytest.mark.parametrize("seed", range(3))
def test_the_networks_first_well_alone_never_clears_a_bound_state(run, seed):
    """`solve` gives up its free run early on the word of that well, which would need ε ≥ 1."""
    limits = {}
    for state in (state for state in run if state.verdict == "bound"):
        steps, solver = trap_first(Question(state.hamiltonian, 0.1 * MEV)), NeuralSolver()
        step = first = next(steps)
        levels = []
        while step.hamiltonian.trap == first.hamiltonian.trap:  # An early `unbound` would end the generator.
            (solution,) = solver(step.hamiltonian, Goal(step.precision, seed), step.start)
            levels.append(
                TrappedLevel.of(
                    step.hamiltonian, lowest_in_trap(state.hamiltonian.splits, step.hamiltonian.trap), solution
                )
            )
            step = steps.send([solution])
        limits[state.label] = lowest_epsilon(min(levels, key=lambda level: level.epsilon))
    print(max(limits.items(), key=lambda item: item[1]))
    assert max(limits.values()) < 0.75

"""The verdict's policy, answered with made-up levels. No solver runs here."""

from dataclasses import replace

import numpy as np
import pytest
from exact import ONE, two_bodies, well
from hypothesis import given
from hypothesis import strategies as st

from multiquark.analysis import policy
from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Question, Role
from multiquark.analysis.force_range import force_range
from multiquark.analysis.verdict import solvers_agree
from multiquark.hamiltonian import Hamiltonian, Permutation, Split, Term
from multiquark.models import Gaussian, Power
from multiquark.solution import Estimate, Goal, Solution, Status
from multiquark.units import MEV

PLAIN = well(0.01)
RIVAL = Split(((0,), (1,)), ONE, energy=8 * MEV, error=1e-9)
WITH_RIVAL = replace(PLAIN, splits=(*PLAIN.splits, RIVAL))


def level(mev, error=0.02, status=Status.CONVERGED, remaining=0.02):
    return Solution(
        Estimate(mev * MEV, error * MEV),
        remaining * MEV,
        status,
        {},
        np.ones(1),
        ONE,
        None,
        samples=np.ones(1) if error else None,
    )


def decide(steps, free, epsilon=lambda h: 1.5, hamiltonian=PLAIN, independent=None):
    """`free` and `epsilon` give the level of a Hamiltonian. Returns the finding, and what was solved."""
    asked = []

    def solver(h, goal, start):
        asked.append(h)
        return [level(epsilon(h) * h.trap / MEV, 0.001, remaining=0.001) if h.trap else free(h)]

    solvers = {
        Role.CHOSEN: solver,
        Role.SEPARATED: lambda *_: [level(0.01)],
        Role.INDEPENDENT: lambda *_: [independent],
    }
    return follow(steps(Question(hamiltonian, 0.1 * MEV)), solvers, Goal(0.0)), asked


def on_threshold(h):
    return level(0.03, status=Status.AT_THRESHOLD)


def test_one_well_shows_free_hadrons_to_be_unbound():
    finding, asked = decide(policy.trap_first, pytest.fail)
    assert (finding.verdict, finding.released, len(asked)) == ("unbound", False, 1)


def test_a_plainly_bound_level_needs_no_trap():
    finding, asked = decide(policy.free_first, lambda h: level(-5))
    assert (finding.verdict, [h.trap for h in asked]) == ("bound", [0])
    assert "5.00 MeV (250 standard errors)" in finding.reason


def test_a_deterministic_energy_has_no_standard_errors():
    assert "standard errors" not in decide(policy.free_first, lambda h: level(-5, error=0))[0].reason


def test_a_level_at_zero_binding_is_undecided_after_three_wells():
    finding, _ = decide(policy.trap_first, on_threshold, lambda h: 0.5)
    assert (finding.verdict, len(finding.trapped)) == ("undecided", 3)


def test_a_level_that_rises_as_the_well_widens_is_unbound():
    finding, _ = decide(policy.trap_first, on_threshold, lambda h: 0.9 - 25 * h.trap)
    assert (finding.verdict, len(finding.trapped)) == ("unbound", 2)


@pytest.mark.parametrize("steps", [policy.free_first, policy.brief_free_first, policy.trap_first])
def test_a_rival_threshold_with_a_lower_state_wins(steps):
    finding, asked = decide(steps, lambda h: level(-9 if h.splits[0] is RIVAL else -2), lambda h: -0.2, WITH_RIVAL)
    assert (finding.verdict, finding.levels[0].energy.value) == ("bound", -9 * MEV)
    assert sum(h.splits == WITH_RIVAL.splits[::-1] and not h.trap for h in asked) == 2  # It is measured afresh.


def test_a_rival_that_binds_in_the_trap_prevents_unbound_even_if_it_is_lost_again():
    finding, _ = decide(policy.trap_first, on_threshold, lambda h: -0.4 if h.splits[0] is RIVAL else 1.5, WITH_RIVAL)
    assert (finding.verdict, finding.trapped[0].epsilon) == ("undecided", pytest.approx(-0.4))


@pytest.mark.parametrize("first", [on_threshold, lambda h: level(-1), lambda h: level(50, status=Status.DIVERGED)])
def test_an_independent_lower_bound_overrules_the_first_solver(first):
    def steps(question):
        return policy.cross_checked(question, policy.brief_free_first(question))

    finding, _ = decide(steps, first, independent=level(-30, error=0))
    assert (finding.verdict, finding.levels[0].energy.value, bool(finding.overruled)) == ("bound", -30 * MEV, True)


def test_an_independent_bound_within_the_precision_changes_nothing():
    finding, _ = decide(
        lambda q: policy.cross_checked(q, policy.free_first(q)), lambda h: level(-5), independent=level(-5.2)
    )
    assert (finding.levels[0].energy.value, finding.overruled) == (-5 * MEV, None)


@pytest.mark.parametrize(("network", "agree"), [(-5.0, True), (-4.85, True), (-4.5, False), (-5.5, False)])
def test_solvers_agree_only_within_their_errors(network, agree):
    assert solvers_agree(level(network, 0.05), level(-5, 0), 0.1 * MEV) == agree
    assert not solvers_agree(level(network, 0.05, Status.STUCK), level(-5, 0), 0.1 * MEV)


@given(st.floats(-3, 3), st.floats(0.01, 1), st.floats(-1, 4), st.sampled_from(Status))
def test_a_verdict_always_has_its_grounds(energy, error, epsilon, status):
    status = Status.CONVERGED if status is Status.AT_THRESHOLD and energy < 0 else status
    finding, _ = decide(policy.free_first, lambda h: level(energy, error, status), lambda h: epsilon)
    assert (finding.verdict == "bound") == (energy < -3 * error and status.trustworthy)
    if finding.verdict == "unbound":
        assert 0.99 < epsilon <= 2.5
        assert status.trustworthy and status is not Status.OUT_OF_TIME


def test_the_well_is_wider_than_a_long_force_and_an_endless_one_allows_none():
    """The tail of a Gaussian well has 2μ ∫ r |V| dr = μ V₀ b² exp(−R²/b²)."""
    wide = well(0.012, width=15.0)
    assert force_range(wide) == pytest.approx(15 * np.log(0.012 * 225 / 0.1) ** 0.5, rel=0.03)
    assert decide(policy.trap_first, on_threshold, hamiltonian=wide)[0].trapped[0].width >= force_range(wide)
    endless = replace(two_bodies(Power(-1e-7, -1)), splits=PLAIN.splits)
    finding, asked = decide(policy.trap_first, on_threshold, hamiltonian=endless)
    assert (finding.verdict, any(h.trap for h in asked)) == ("undecided", False)


def hidden_state(depth):
    """Two channels that never mix. The lower is free, and the other opens 200 MeV higher and has a well."""
    lower, upper = np.diag([1.0, 0.0]), np.diag([0.0, 1.0])
    terms = (Term("well", (0, 1), upper, Gaussian(-depth, 3.0)),)
    splits = [Split(((0,), (1,)), own, energy, error=1e-9) for own, energy in ((lower, 0.0), (upper, 0.2))]
    return Hamiltonian((2.0, 2.0), terms, (Permutation((0, 1), np.eye(2)),), tuple(splits))


@pytest.mark.parametrize(("depth", "verdict"), [(0.8, "undecided"), (0.1, "unbound")])
def test_the_window_for_rivals_follows_the_strength_of_the_forces(depth, verdict):
    """The solver here stays in the channel from which it starts, so a window of 30 MeV would say `unbound`."""
    h = hidden_state(depth)

    def is_upper(own):
        return own.splits[0] is h.splits[1]

    finding, asked = decide(
        policy.trap_first,
        lambda own: level(-90) if is_upper(own) else on_threshold(own),
        lambda own: -9 if is_upper(own) else 1.5,
        h,
    )
    assert (finding.verdict, any(map(is_upper, asked))) == (verdict, verdict != "unbound")


@pytest.mark.parametrize(
    ("frozen", "verdict"), [((0.8, 0.85), "unbound"), ((0.8, 0.4), "undecided"), ((1.3, 1.3), "undecided")]
)
def test_frozen_hadrons_settle_a_close_call_unless_they_miss_what_the_free_basis_found(frozen, verdict):
    def solver(epsilons):
        def solve(h, goal, start):
            epsilon = epsilons[h.trap < 0.9 * first_trap]
            return [level(epsilon * h.trap / MEV, 0, remaining=0.001) if h.trap else on_threshold(h)]

        return solve

    first_trap = decide(policy.trap_first, pytest.fail)[1][0].trap
    solvers = {Role.CHOSEN: solver((0.8, 0.79)), Role.FROZEN: solver(frozen)}
    question = Question(PLAIN, 0.1 * MEV, can_freeze=True)
    assert follow(policy.trap_first(question), solvers, Goal(0.0)).verdict == verdict


def test_a_free_level_above_the_trapped_one_is_solved_again_from_that():
    """A trap only raises the energy, so that free run has settled on a higher state."""
    found = iter([level(-1)])
    finding, _ = decide(policy.trap_first, lambda h: next(found, level(-40)), lambda h: -20 * MEV / h.trap)
    assert finding.levels[0].energy.value == -40 * MEV

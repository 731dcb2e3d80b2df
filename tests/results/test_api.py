import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from verdicts import found

import multiquark as mq
from multiquark.analysis.policy import brief_free_first
from multiquark.problem import Problem
from multiquark.solution import Goal
from multiquark.solvers.neural import NeuralSolver
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import MEV


@pytest.fixture(scope="module", params=["vmc", "gaussian"])
def tcc(request):
    return mq.solve("ccq~q~", isospin=0, spin=1, method=request.param)


def test_a_molecule_is_bound_with_its_known_energy(tcc):
    assert (tcc.verdict, tcc.converged, tcc.parity, tcc.threshold.hadrons) == ("bound", True, "+", ["D", "D*"])
    assert tcc.binding_mev == pytest.approx(15.41, abs=0.1 + 3 * tcc.error_mev)
    assert tcc.binding_mev == pytest.approx(tcc.threshold.mass_mev - tcc.mass_mev)
    assert tcc.predicted_mass_mev == pytest.approx(1867.3 + 2008.6 - tcc.binding_mev, abs=0.2)
    assert sum(part.value for part in tcc.energy_parts_mev.values()) == pytest.approx(tcc.mass_mev, abs=0.01)
    assert sum(tcc.colour_fractions.values()) == pytest.approx(1)


def test_the_wave_function_has_its_symmetries(tcc):
    rng = np.random.default_rng(0)
    positions, rotation = rng.normal(size=(2, 3, 4, 3)) * 0.4, np.linalg.qr(rng.normal(size=(3, 3)))[0]
    values = tcc.wave_function(positions)
    assert values.shape == (2, 3, 6)
    assert_allclose(tcc.wave_function(positions @ rotation + 1.0), values, atol=1e-4 * np.abs(values).max())
    for p in tcc.hamiltonian.group:
        assert_allclose(
            tcc.wave_function(positions[..., p.order, :]) @ p.matrix.T, values, atol=1e-4 * np.abs(values).max()
        )


def test_expectations_of_users_operators_match_the_solver(tcc):
    square = tcc.expectation(lambda r: ((r[0] - r[1]) ** 2).sum())
    assert square.value == pytest.approx(tcc.radii_fm["cc"] ** 2, abs=6 * square.error)
    hyperfine = tcc.expectation([term for term in tcc.hamiltonian.terms if term.name == "hyperfine"])
    part = tcc.energy_parts_mev["hyperfine"]
    assert hyperfine.value == pytest.approx(part.value, abs=4 * np.hypot(hyperfine.error, part.error))
    assert tcc.expectation(lambda r: 2 * np.eye(6)).value == pytest.approx(2)
    with pytest.raises(mq.InputError, match="6 x 6"):
        tcc.expectation(lambda r: r)


def test_pair_distributions_are_normalised_and_give_the_radii(tcc):
    for pair, distribution in tcc.pair_distributions().items():
        r, shares = np.array(distribution.r_fm), np.array(distribution.density) * 2 * distribution.r_fm[0]
        assert shares.sum() == pytest.approx(1, abs=0.002)
        assert np.sqrt(shares @ r**2) == pytest.approx(tcc.radii_fm[pair], rel=0.06)


def test_a_molecule_is_mostly_its_lowest_channel(tcc):
    weights = tcc.channel_weights()
    assert weights["D D*"].value > 0.5
    assert 0 < weights["D* D*"].value < 1 - weights["D D*"].value


@pytest.mark.slow
def test_one_seed_gives_one_result_however_the_quarks_are_typed():
    first, again, other = (mq.solve(name, 0, "1/2", seed=seed) for name, seed in [("cqq", 3), ("u c d", 3), ("cqq", 4)])
    assert first.to_dict() | {"seconds": 0} == again.to_dict() | {"seconds": 0}
    assert first.mass_mev != other.mass_mev
    assert (first.verdict, first.threshold, first.binding_mev, first.colour_fractions) == ("confined", None, None, None)


@pytest.mark.slow
def test_gaussians_find_both_bound_levels_of_the_bottom_tetraquark_and_no_third():
    state = mq.solve("bbq~q~", 0, 1, states=3, method="gaussian", precision=0.5)
    assert [level.kind for level in state.levels] == ["bound", "bound", "continuum"]
    assert len(state.levels_mev) == 2


def test_an_unbound_system_has_a_reason_and_no_structure():
    state = mq.solve("ccq~q~", 1, 0, method="gaussian")
    assert (state.verdict, state.converged, state.radii_fm, state.predicted_mass_mev) == ("unbound", True, None, None)
    assert -0.5 < state.binding_mev < 0.01
    assert f"{state.trapped_levels[-1].epsilon:.2f}" in state.reason
    with pytest.raises(mq.InputError, match="only a bound"):
        state.pair_distributions()


def test_the_trap_alone_gives_the_same_verdict_and_level_as_a_full_solve():
    full, screened = (mq.solve("ccq~q~", 1, 1, method=method) for method in ("gaussian", "auto"))
    assert (screened.verdict, screened.trapped_levels) == ("unbound", full.trapped_levels)
    assert full.mass_mev == pytest.approx(screened.mass_mev, abs=0.1)
    assert screened.history[-1].trap_mev > 0 == full.history[-1].trap_mev


@pytest.mark.parametrize("method", ["vmc", "gaussian", "auto"])
def test_a_time_limit_never_gives_unbound(method):
    state = mq.solve("ccq~q~", 1, 0, method=method, max_time=0.01)
    assert (state.verdict, state.converged) == ("undecided", False)
    json.dumps(state.to_dict(), allow_nan=False)


def test_the_trap_gives_no_number_where_two_thresholds_coincide():
    result = mq.scatter("cqq~q~", "1/2", 0, method="gaussian")  # pi D and eta_q D are degenerate in AL1.
    assert (result.scattering_length_fm, result.phase_shifts) == (None, None)
    assert "one channel" in result.reason


def test_the_cache_follows_the_model_and_survives_damage(al1, tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIQUARK_CACHE", str(tmp_path))
    solved = []

    def lowest(model):
        solved.clear()
        return mq.thresholds("bbb~b~", 0, 2, model=model, progress=solved.append)[0].mass_mev

    mass = lowest(al1)
    assert solved
    assert (lowest(replace(al1, name="renamed")), solved) == (mass, [])
    assert lowest(replace(al1, masses=al1.masses | {"b": 5.3})) > mass + 100
    for damage in ('[{"energy": 0.', "[]", "[{}]", "7"):
        for file in tmp_path.rglob("*.multiquark"):
            file.write_text(damage)
        assert lowest(al1) == mass
    monkeypatch.setenv("MULTIQUARK_CACHE", str(next(tmp_path.rglob("*.multiquark"))))  # A file, so it is unwritable.
    assert lowest(al1) == mass


def test_importing_the_package_loads_nothing_heavy_and_changes_no_setting():
    code = "import os, sys; e = {**os.environ}; import multiquark.cli; assert os.environ == e; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jax", "numba", "numpy", "scipy", "rich", "pydantic", "distributed"} & set(modules)


@pytest.mark.parametrize(("method", "needed"), [("gaussian", "numba"), ("vmc", "jax")])
def test_a_solve_loads_only_its_own_solver(method, needed):
    """A lazy import would be undone by a use in a dataclass's fields, or at the top of a module."""
    code = f"import sys, multiquark as mq; mq.solve('cc~', 0, 0, method={method!r}, precision=1); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"jax", "numba", "pydantic", "distributed", "matplotlib", "pandas", "particle"} & set(modules) == {needed}


@pytest.mark.parametrize(
    ("system", "method", "most_steps"),
    [
        pytest.param(("ccq~q~", 0, 0), "gaussian", 1, id="P wave, gaussian"),
        pytest.param(("ccq~q~", 0, 0), "vmc", 600, id="P wave, vmc", marks=pytest.mark.slow),
        pytest.param(("csqqc~", 0, "1/2"), "gaussian", 1, id="S wave, gaussian"),
        pytest.param(("csqqc~", 0, "1/2"), "vmc", 600, id="S wave, vmc", marks=pytest.mark.slow),
    ],
)
def test_an_unbound_systems_level_is_its_two_hadrons_far_apart(tmp_path, system, method, most_steps):
    mq.solve(*system, method=method, out=tmp_path)
    (state,) = mq.load(tmp_path)
    assert (state.verdict, state.converged) == ("unbound", True)
    assert 1 <= len(state.history) <= most_steps
    noise = 3 * state.error_mev * (method == "vmc")
    assert -0.1 - noise < state.binding_mev <= noise
    near = np.random.default_rng(0).normal(scale=0.2, size=(len(state.hamiltonian.masses), 3))
    moved = np.isin(range(len(near)), state.hamiltonian.splits[0].clusters[0])[:, None] * [1, 0, 0]
    sizes = np.linalg.norm(state.wave_function([near + 5 * moved, near + 10 * moved]).reshape(2, -1), axis=1)
    assert sizes[1] / sizes[0] == pytest.approx({"S": 1, "P": 2}[state.threshold.wave], rel=0.15)
    assert state.plot().axes[0].lines


def test_a_level_that_is_no_product_of_two_hadrons_is_still_brought_to_its_threshold(monkeypatch):
    monkeypatch.setattr("multiquark.solvers.gaussian.separated.SIZES", [])
    state = mq.solve("ccc~c~", 0, 2, method="gaussian", precision=0.5)
    assert (state.verdict, state.converged, len(state.history) > 1) == ("unbound", True, True)
    assert -0.5 < state.binding_mev <= 0


@pytest.mark.slow
def test_a_network_that_cannot_be_held_apart_still_drifts_to_its_threshold(monkeypatch):
    monkeypatch.setattr("multiquark.solvers.neural.separated.drift_energy", lambda precision: 2 * precision)
    state = mq.solve("ccq~q~", 1, 2, precision=0.5)
    assert (state.verdict, state.converged) == ("unbound", True)
    assert abs(state.binding_mev) < 0.5 + 3 * state.error_mev


@pytest.mark.slow
def test_an_interruption_in_the_trap_keeps_the_free_training(al1):
    problem, rows = Problem(parse_sector("ccq~q~", "1", "2"), al1), []
    goal = Goal(0.1 * MEV, report=rows.append, interrupted=lambda: any(row.trap for row in rows))
    finding = found(brief_free_first, NeuralSolver(), problem.hamiltonian, goal)
    assert finding.verdict == "undecided"
    assert len(finding.levels[0].history) > 200

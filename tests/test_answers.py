"""A few published verdicts, and answers in users' own models that are known exactly. These run on every commit."""

import json
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from exact import radial_levels
from published import table

import multiquark as mq
from multiquark.requests.commands import Settings
from multiquark.runs.job import Job
from multiquark.symmetry.parsing import parse_sector


def with_term(al1, form, **fields):
    return replace(al1, terms=(*al1.terms, mq.PairTerm("w", form, **fields)))


@pytest.mark.parametrize("system", [("cqqqc~", "1/2", "5/2"), ("bbqqc~", "0", "5/2")], ids=str)
def test_a_published_pentaquark_is_bound(system):
    (row,) = (row for row in table("bound_states") if (row["system"], row["isospin"], row["spin"]) == system)
    state = mq.solve(*system, method="gaussian", precision=0.3)
    assert (state.verdict, state.threshold.name) == ("bound", row["threshold"])
    assert 0 < state.binding_mev - float(row["binding_mev"]) + float(row["error_mev"]) < 2


def test_a_dibaryon_is_unbound():
    state = mq.solve("bbccss", 0, 3, method="auto")
    assert (state.verdict, len(state.threshold.hadrons)) == ("unbound", 2)


@pytest.mark.slow
def test_a_weak_force_of_long_range_binds_in_a_scan_as_in_a_solve(al1):
    model, settings = with_term(al1, "gaussian", range=15, strength=-0.003), Settings(method="gaussian", precision=0.2)
    state, _ = Job(parse_sector("ccq~q~", 1, 2), model, settings, release=False).run()
    assert state.verdict == "bound"
    assert state.binding_mev == pytest.approx(0.5, abs=0.2)
    assert state.trapped_levels[0].width_fm > 5


@pytest.mark.parametrize(
    "term",
    [
        {"form": "gaussian", "range": 0.03, "strength": -9700},
        pytest.param({"form": "table", "r": (0, 30, 34, 38, 42), "values": (0, 0, -7, -7, 0)}, marks=pytest.mark.slow),
    ],
    ids=["narrow", "far"],
)
def test_the_default_method_finds_a_deep_well(al1, term):
    model = with_term(al1, **term)
    h = mq.solve("qq~", 1, 1, model=model, method="gaussian").hamiltonian
    box = 60 if term["form"] == "table" else 10
    (exact,) = radial_levels(lambda r: sum(t.matrix[0, 0] * t.radial(r) for t in h.terms), 0.315 / 2, 0, 1, box)
    state = mq.solve("qq~", 1, 1, model=model)
    assert state.mass_mev == pytest.approx(630 + 1000 * exact, abs=0.2 + 3 * state.error_mev)


def test_a_narrow_well_in_a_python_function_is_found_too(al1):
    """As the same Gaussian in a file, which the test above holds against direct integration."""

    def well(positions, quarks):
        return -9700 * jnp.exp(-((positions[0] - positions[1]) ** 2).sum() / 0.03**2)

    model = replace(al1, terms=(*al1.terms, mq.FunctionTerm("w", well, bodies=2)))
    state = mq.solve("qq~", 1, 1, model=model, precision=1)
    assert state.mass_mev == pytest.approx(-3862.83, abs=1 + 3 * state.error_mev + state.remaining_gain_mev)
    assert state.remaining_gain_mev + state.error_mev < 100


def test_excited_levels_that_were_cut_short_get_no_mass():
    state = mq.solve("cc~", 0, 1, states=2, max_time=0.01)
    assert (state.converged, state.levels[1].kind, state.levels[1].mass_mev) == (False, "undecided", None)
    assert "inf" not in str(mq.solve("ccs", 0, 1.5, method="gaussian", max_time=1e-3))


def test_the_x3872_question_says_which_charge_parity_it_answers():
    either = mq.solve("cqc~q~", 0, 1, method="auto")
    assert (either.charge_parity, either.threshold.name) == ("-", "J/psi eta_q")
    assert all(
        words in " ".join(either.notes) for words in ("-C +", "J/psi(1P) eta_q", "eta_q at 138 MeV", "annihilate")
    )
    even = mq.solve("cqc~q~", 0, 1, charge_parity="+", method="auto")
    assert (even.charge_parity, even.threshold.name, even.verdict) == ("+", "J/psi(1P) eta_q", "unbound")
    assert "C = +" in str(even)
    assert [(h.name, h.charge_parity) for h in mq.hadrons(charge_parity="-")][-2:] == [("J/psi", "-"), ("Upsilon", "-")]


@pytest.mark.parametrize("method", ["gaussian", pytest.param("vmc", marks=pytest.mark.slow)])
def test_a_bound_state_has_one_charge_parity_and_its_wave_function_is_stored_with_it(al1, tmp_path, method):
    """An attraction between all quarks binds η_c J/ψ, which has C = −."""
    model = with_term(al1, "gaussian", range=5, strength=-0.05)
    state = mq.solve("ccc~c~", 0, 1, model=model, method=method, precision=1, out=tmp_path)
    (loaded,) = mq.load(tmp_path)
    assert (state.verdict, state.charge_parity, loaded.charge_parity) == ("bound", "-", "-")
    positions = np.random.default_rng(0).normal(size=(3, 4, 3)) * 0.3
    np.testing.assert_array_equal(loaded.wave_function(positions), state.wave_function(positions))


@pytest.mark.slow
def test_of_two_deeply_bound_partners_only_the_lower_is_stable(al1):
    """With two unlike quarks of nearly the b's mass, both spins lie far under every pair of mesons."""
    model = replace(al1, masses=al1.masses | {"c": 5.0})
    states = [mq.solve("bcq~q~", 0, spin, model=model, method="gaussian", precision=0.5) for spin in (0, 1)]
    lower, upper = sorted(states, key=lambda state: state.mass_mev)
    assert list(map(str, lower.decays)) == ["weak only"]
    (photon,) = upper.decays
    assert photon.products == [f"T[{lower.problem.sector}]", "gamma"]
    assert photon.release_mev == pytest.approx(upper.mass_mev - lower.mass_mev, abs=0.5)


def test_each_list_of_decays_is_open_at_its_own_mass():
    state = mq.solve("ccq~q~", 0, 1, method="gaussian", precision=0.5)
    assert "D D pi (P wave)" not in map(str, state.predicted_decays)
    (photon,) = state.predicted_decays
    assert photon.release_mev == pytest.approx(state.predicted_mass_mev - 2 * 1867.25, abs=0.1)
    assert "standard errors" not in state.reason
    assert json.loads(json.dumps(state.to_dict()))["radii_error_fm"].keys() == state.radii_fm.keys()


def test_scattering_states_its_convention_and_reduced_mass_and_a_probability():
    result = mq.scatter("ccq~q~", 0, 1, precision=0.3, method="gaussian")
    assert result.reduced_mass_mev == pytest.approx((1836 + 315) / 2)
    assert "-1/a" in result.convention in str(result).replace("\n", " ")
    assert result.compositeness.value <= 1
    assert abs(result.compositeness.value - 0.74) < result.compositeness.error

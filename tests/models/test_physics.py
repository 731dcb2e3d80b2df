"""Every kind of model and term in both solvers, against direct integration, published values and each other."""

from dataclasses import replace
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from exact import radial_levels
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import multiquark as mq
from multiquark.models.flux_tube import excess_energy

PION_EXCHANGE = Path(__file__).parents[2] / "examples" / "pion_exchange.toml"
# Pseudoscalar and vector masses from an independent two-body calculation, good to 0.1 MeV.
MESONS = {
    "AL1": {"qq~": (138.2, 770.0), "cc~": (3005.3, 3101.3)},
    "AP1": {"qq~": (139.0, 770.1), "cc~": (2982.4, 3102.5)},
    "AL2": {"qq~": (138.8, 770.5), "cc~": (3007.7, 3100.5)},
    "AP2": {"qq~": (138.0, 770.1), "cc~": (2982.7, 3096.4)},
}
TABLE = np.linspace(0, 8, 33)
EXTRA = {
    "yukawa": ({"range": 1.4}, lambda r: np.exp(-r / 1.4) / r),
    "exponential": ({"range": 0.9, "core": 0.3}, lambda r: np.exp(-r / 0.9) * (1 - np.exp(-r / 0.3))),
    "gaussian": ({"range": 2.0, "range_exponent": 0.5}, lambda r: np.exp(-0.315 * r**2 / 4)),
    "table": (
        {"r": tuple(TABLE), "values": tuple(np.cos(TABLE * np.pi / 16) ** 4)},
        lambda r: np.interp(r, TABLE, np.cos(TABLE * np.pi / 16) ** 4),
    ),
}


def agree(*system, **options):
    network, gaussian = (mq.solve(*system, method=method, **options) for method in ("vmc", "gaussian"))
    print(
        system,
        options,
        *(f"{s.mass_mev:.2f} ± {s.error_mev:.2f} {s.verdict} {s.binding_mev}" for s in (network, gaussian)),
    )
    assert (network.verdict, network.converged, gaussian.converged) == (gaussian.verdict, True, True)
    assert network.mass_mev == pytest.approx(gaussian.mass_mev, abs=0.1 + 3 * network.error_mev)


@pytest.mark.parametrize("model", MESONS)
@pytest.mark.parametrize("method", ["gaussian", pytest.param("vmc", marks=pytest.mark.slow)])
def test_each_potential_has_its_known_meson_masses(model, method):
    for name, masses in MESONS[model].items():
        for spin, mass in enumerate(masses):
            state = mq.solve(name, 0, spin, model=model, method=method, precision=0.01 if method == "gaussian" else 0.1)
            assert state.mass_mev == pytest.approx(mass, abs=0.1 + 3 * state.error_mev * (method == "vmc"))


@pytest.mark.parametrize(("form", "method"), [*((form, "gaussian") for form in EXTRA), ("table", "vmc")])
def test_each_radial_form_matches_direct_integration(al1, form, method):
    """In the ρ, s·s τ·τ is 1/4."""
    fields, shape = EXTRA[form]
    term = mq.PairTerm("extra", form, ("spin", "isospin"), strength=-0.8, **fields)
    model = replace(al1, terms=(*al1.terms[:3], term))
    (exact,) = radial_levels(lambda r: -0.5069 / r + 0.1653 * r - 0.8321 - 0.2 * shape(r), 0.315 / 2, 0, 1, 30)
    state = mq.solve("qq~", 1, 1, model=model, method=method, precision=0.002 if method == "gaussian" else 0.1)
    assert state.mass_mev == pytest.approx(630 + 1000 * exact, abs=0.01 + 3 * state.error_mev)


@pytest.mark.parametrize(
    ("model", "system"),
    [
        pytest.param(model, system, marks=() if (model, system[0]) == ("AP2", "cqq") else pytest.mark.slow)
        for model in ("AP1", "AL2", "AP2", PION_EXCHANGE)
        for system in [("cqq", 1, "1/2"), ("ccq~q~", 0, 1)]
    ],
    ids=lambda value: getattr(value, "stem", None) or str(value),
)
def test_the_two_solvers_agree_in_every_model(model, system):
    agree(*system, model=model)


@pytest.mark.slow
def test_an_added_flavour_with_the_bottom_mass_is_a_second_bottom(tmp_path):
    (path := tmp_path / "twin.toml").write_text('extends = "AL1"\nmasses.t = 5.227')
    twin, bottom = mq.thresholds("tt qbar qbar", 0, 1, model=path), mq.thresholds("bbq~q~", 0, 1)
    assert [t.mass_mev for t in twin] == pytest.approx([t.mass_mev for t in bottom])
    assert twin[0].hadrons == ["M(tq~)", "M(tq~)*"]
    assert ["eta_c", "Lambda_t"] in [t.hadrons for t in mq.thresholds("qqtcc~", 0, "1/2", model=path, up_to=8700)]


@pytest.mark.slow
def test_a_jax_function_is_a_term_like_any_other(al1):
    def string(positions, quarks):
        return 0.1653 * jnp.linalg.norm(positions[0] - positions[1])

    terms = [mq.FunctionTerm("string", string, 2, ("colour",)) if t.name == "confinement" else t for t in al1.terms]
    model = replace(al1, terms=tuple(terms))
    state = mq.solve("cqq", 0, "1/2", model=model)
    assert state.mass_mev == pytest.approx(2290.1, abs=0.15 + 3 * state.error_mev)
    assert state.energy_parts_mev["string"].value > 500
    with pytest.raises(mq.InputError, match="pair potentials"):
        mq.solve("cqq", 0, "1/2", model=model, method="gaussian")
    with pytest.raises(mq.InputError, match="return one number"):
        mq.solve("cc~", 0, 0, model=replace(al1, terms=(*al1.terms, mq.FunctionTerm("vector", lambda r, _: r[0]))))


@pytest.mark.slow
def test_a_function_term_gives_a_multiquark_and_its_thresholds(al1):
    """A constant for each quark shifts both alike."""
    model = replace(
        al1, terms=(*al1.terms, mq.FunctionTerm("shift", lambda r, quarks: jnp.asarray(0.01 * len(quarks))))
    )
    state = mq.solve("ccq~q~", 0, 1, model=model)
    assert (state.verdict, state.mass_mev, state.binding_mev) == (
        "bound",
        pytest.approx(3863.09 + 40, abs=0.3),
        pytest.approx(15.41, abs=0.35),
    )


@given(st.integers(0, 10_000))
def test_the_flux_tube_is_the_shortest_string_that_joins_three_quarks(seed):
    quarks = np.random.default_rng(seed).normal(size=(3, 3))
    options = {"xatol": 1e-9, "fatol": 1e-9}
    shortest = minimize(
        lambda y: np.linalg.norm(quarks - y, axis=1).sum(), quarks.mean(0), method="Nelder-Mead", options=options
    )
    shortest = min(shortest.fun, *(np.linalg.norm(quarks - y, axis=1).sum() for y in quarks))
    perimeter = np.linalg.norm(quarks - quarks[[1, 2, 0]], axis=1).sum()
    assert excess_energy(2.0, 0.9, quarks) == pytest.approx(2 * (0.9 * shortest - perimeter / 2), abs=1e-5)


def test_a_flux_tube_baryon_lies_just_under_its_first_order_estimate():
    pairwise = mq.solve("cqq", 0, "1/2", method="gaussian", precision=0.01)
    shift = pairwise.expectation(lambda r: 1000 * excess_energy(0.1653, 0.9204, r / 0.1973269804))
    state = mq.solve("cqq", 0, "1/2", model="AL1+flux-tube")
    print(pairwise.mass_mev, shift, state.mass_mev, state.error_mev)
    assert -1.5 < state.mass_mev - pairwise.mass_mev - shift.value < 3 * np.hypot(shift.error, state.error_mev)
    assert abs(shift.value) > 10 * shift.error


@pytest.mark.slow
def test_the_three_body_constant_shifts_a_multiquark_with_its_threshold():
    plain, shifted = (
        mq.solve("ccqqc~", 0, "5/2", method="gaussian", precision=1, model=model) for model in ("AL1", "AL1+three-body")
    )
    assert shifted.mass_mev - plain.mass_mev == pytest.approx(-2.02 / (1.836**2 * 0.315))
    assert (shifted.verdict, shifted.binding_mev) == ("bound", pytest.approx(plain.binding_mev))
    assert sum(part.value for part in shifted.energy_parts_mev.values()) == pytest.approx(shifted.mass_mev, abs=0.01)
    nucleon = mq.solve("qqq", "1/2", "1/2", method="gaussian", model="AL1+three-body")
    assert nucleon.mass_mev == pytest.approx(995.1 - 2.02 / 0.315**3, abs=0.15)


def test_there_is_no_verdict_where_the_three_body_constant_reorders_the_thresholds(al1):
    system, model = ("bsqqb~", 0, "5/2"), replace(al1, three_body=-0.004)
    assert [mq.thresholds(*system, model=m, up_to=0)[0].hadrons for m in (al1, model)] == [
        ["Upsilon", "Lambda*"],
        ["B*", "Xi_b*"],
    ]
    state = mq.solve(*system, model=model, method="auto")
    assert (state.verdict, state.threshold.hadrons) == ("undecided", ["B*", "Xi_b*"])
    assert "three-body" in state.reason


def test_a_long_range_force_between_hadrons_is_never_called_unbound(al1):
    """Any attractive Coulomb force binds, however weak."""
    model = replace(al1, terms=(*al1.terms, mq.PairTerm("gravity", "coulomb", strength=-1e-5)))
    assert mq.solve("ccq~q~", 1, 0, model=model, method="auto").verdict == "undecided"

"""The chiral quark model and its parts: screening, bosons, and the exchange of flavours."""

from dataclasses import replace

import explicit_flavour
import numpy as np
import pytest
from exact import radial_levels

import multiquark as mq
from multiquark.hamiltonian import quark_hamiltonian
from multiquark.models import CutYukawa
from multiquark.solvers.gaussian.basis import Basis, Integrals
from multiquark.solvers.gaussian.growth import fresh
from multiquark.solvers.packet import packets
from multiquark.spectroscopy.freeing import freeing_energy
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import HBAR_C

# From a separate calculation with the same formulas, good to 0.1 MeV.
MASSES = {
    ("Salamanca", "qq~", 1, 0): 139.6,
    ("Salamanca", "qq~", 1, 1): 773.1,
    ("Salamanca", "sq~", 0.5, 0): 468.5,
    ("Salamanca", "sq~", 0.5, 1): 902.0,
    ("Salamanca", "cq~", 0.5, 0): 1896.1,
    ("Salamanca", "cq~", 0.5, 1): 2017.7,
    ("Salamanca", "cc~", 0, 0): 2989.6,
    ("Salamanca", "cc~", 0, 1): 3096.9,
    ("Salamanca", "qqq", 0.5, 0.5): 578.1,
    ("Salamanca", "qqq", 1.5, 1.5): 1240.5,
    ("Salamanca", "cqq", 0, 0.5): 2075.2,
    ("Salamanca", "sqq", 0, 0.5): 817.9,
    ("Bhaduri", "qq~", 1, 0): 135.8,
    ("Bhaduri", "qq~", 1, 1): 777.1,
    ("Bhaduri", "sq~", 0.5, 0): 520.1,
    ("Bhaduri", "sq~", 0.5, 1): 904.9,
    ("BGS", "cc~", 0, 0): 2981.6,
    ("BGS", "cc~", 0, 1): 3090.0,
}
SPRING = mq.PairTerm("spring", "power", ("colour",), 0.03, exponent=2)
FLAVOURED = mq.Model(
    "flavoured",
    {"q": 0.3, "s": 0.6, "c": 1.5},
    (SPRING, mq.PairTerm("bosons", "gaussian", ("spin", "flavour"), -0.15, range=2.5)),
)


@pytest.fixture(scope="module")
def salamanca():
    return mq.load_model("Salamanca")


@pytest.mark.parametrize("method", ["gaussian", pytest.param("vmc", marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", MASSES, ids=str)
def test_each_model_has_its_known_masses(case, method):
    state = mq.solve(*case[1:], model=case[0], method=method, precision=0.05)
    print(case, method, state.mass_mev, state.error_mev, state.seconds)
    assert (state.model, state.method, state.mass_mev) == (case[0], method, pytest.approx(MASSES[case], abs=0.2))


def test_the_kaon_is_worth_94_mev_in_the_lambda(salamanca):
    model = replace(salamanca, terms=tuple(term for term in salamanca.terms if term.name != "kaon"))
    assert mq.solve("sqq", 0, "1/2", model=model, method="gaussian").mass_mev == pytest.approx(912.1, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gaussian", "vmc"])
@pytest.mark.parametrize(("system", "binding"), [(("ccq~q~", 0, 1), 195.1), (("cqqqc~", "1/2", "5/2"), 5.35)])
def test_the_chiral_multiquarks_have_their_known_bindings(system, binding, method):
    state = mq.solve(*system, model="Salamanca", method=method)
    print(system, method, state.binding_mev, state.error_mev, state.seconds)
    assert (state.verdict, state.method, state.binding_mev) == ("bound", method, pytest.approx(binding, abs=0.2))


@pytest.mark.parametrize("method", ["gaussian", pytest.param("vmc", marks=pytest.mark.slow)])
def test_flavour_exchange_matches_explicit_flavour_states(method):
    """The Σ, the Λ and the Σ*, of quarks and of antiquarks. Half of the spring acts in a baryon."""
    exact = 1000 * explicit_flavour.levels((0.3, 0.3, 0.6), 0.015, -0.15 / 4, 2.5, np.geomspace(0.01, 0.6, 5))[:3]
    systems = [("s~q~q~", 1, "1/2"), ("sqq", 0, "1/2"), ("sqq", 1, "3/2")]
    for system, mass in zip(systems, exact, strict=True):
        state = mq.solve(*system, model=FLAVOURED, method=method, precision=0.02 if method == "gaussian" else 0.1)
        assert (state.method, state.mass_mev) == (method, pytest.approx(mass, abs=0.05 + 3 * state.error_mev))


@pytest.mark.parametrize("orbital", [0, 1])
def test_the_elements_of_an_exchange_are_symmetric_and_have_their_gradient(orbital):
    h = quark_hamiltonian(replace(parse_sector("sqqc~s", 1, "1/2"), orbital=orbital), FLAVOURED)
    rng, integrals = np.random.default_rng(0), Integrals(h)
    basis, weights = fresh(packets(h), h, 4, rng).normalised(orbital), rng.normal(size=(2, 4, 4))
    change = [1e-7 * rng.normal(size=field.shape) * np.abs(field).mean() for field in basis]
    weights, change[0] = weights + weights.mT, change[0] + change[0].mT

    def objective(sign):
        moved = Basis(*(field + sign * step for field, step in zip(basis, change, strict=True)))
        return (integrals.within(moved) * weights).sum()

    slope = sum((g * d).sum() for g, d in zip(integrals.differentiable(basis)[1](weights), change, strict=True))
    assert slope == pytest.approx((objective(1) - objective(-1)) / 2, rel=1e-5)


@pytest.mark.slow
def test_an_exchange_has_the_same_mean_from_samples():
    state = mq.solve("sqq", 0, "1/2", model="Salamanca", method="gaussian")
    sampled = state.expectation([term for term in state.hamiltonian.terms if term.name == "kaon"])
    assert sampled.value == pytest.approx(state.energy_parts_mev["kaon"].value, abs=4 * sampled.error)
    assert sampled.error < 0.1 * abs(sampled.value)


@pytest.mark.slow
@pytest.mark.parametrize("system", [("ccs~q~", "1/2", 1), ("ssqqb~", 1, "1/2")], ids=str)
def test_a_state_with_kaon_exchange_is_the_same_in_both_solvers_and_the_s_matrix(system):
    gaussian, network = (mq.solve(*system, model="Salamanca", method=m, precision=0.2) for m in ("gaussian", "vmc"))
    window = gaussian.mass_mev - 10, gaussian.threshold.mass_mev + 20
    pole = mq.resonances(*system, model="Salamanca", window=window).poles[0]
    print(system, gaussian.binding_mev, network.binding_mev, network.error_mev, pole.from_threshold_mev, pole.error_mev)
    assert (gaussian.verdict, network.verdict, pole.kind) == ("bound",) * 3
    assert network.mass_mev == pytest.approx(gaussian.mass_mev, abs=0.2 + 3 * network.error_mev)
    assert pole.mass_mev == pytest.approx(gaussian.mass_mev, abs=0.2 + pole.error_mev)


def test_a_cut_off_scalar_keeps_its_digits_at_the_origin():
    assert CutYukawa(1.0, 0.6, 0.8, 1.0)(np.float32(1e-7)) == pytest.approx(0.2, rel=1e-5)


def test_screening_frees_a_mesons_quarks_at_the_potentials_height(salamanca, al1):
    meson = parse_sector("cq~", "1/2", 0)
    assert freeing_energy(meson, salamanca) == pytest.approx(16 / 3 * (0.5074 - 0.184432))
    assert freeing_energy(meson, al1) == np.inf


def screened(depth):
    return mq.Model("screened", {"c": 1.5}, (mq.PairTerm("string", "screened", ("colour",), depth, range="1 fm"),))


def test_screening_frees_a_baryons_quark_from_its_diquark():
    (diquark,) = radial_levels(lambda r: -0.25 * np.expm1(-r * HBAR_C), 0.75, 0, 1, 60)
    assert freeing_energy(parse_sector("ccc", 0, "3/2"), screened(0.5)) == pytest.approx(diquark + 0.5, abs=1e-5)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            lambda m: mq.solve("cc~", 0, 0, model=m, method="gaussian", states=4),
            "Level 3 of cc~.* above 3300 MeV.*fewer",
        ),
        (lambda m: mq.resonances("cc~", 0, 0, model=m, window=(3000, 3400)), "3400 MeV lies above 3300 MeV"),
        (lambda m: mq.thresholds("ccc~c~", 0, 0, model=m, up_to=6700), "6700 MeV lies above 65.. MeV"),
        (lambda m: mq.resonances("ccc~c~", 0, 0, model=m, window=(6400, 6700)), "screening sets a quark free"),
        (lambda m: mq.scatter("ccc~c~", 0, 2, model=m, window=(6400, 6650)), "screening sets a quark free"),
    ],
)
def test_a_mass_at_which_screening_frees_a_quark_is_refused(command, message):
    with pytest.raises(mq.InputError, match=message):
        command(screened(0.3))


def test_a_model_needs_only_the_flavours_that_it_uses():
    hadrons = mq.hadrons(model="BGS")
    assert {hadron.system for hadron in hadrons} == {"cc~", "ccc"}
    differences = [2981.63 - hadrons[0].experiment_mev, 3089.98 - hadrons[1].experiment_mev]
    assert hadrons.rms_mev == {"mesons": pytest.approx(np.sqrt(np.mean(np.square(differences))), abs=0.02)}
    assert f"off by {hadrons.rms_mev['mesons']:.1f} MeV" in str(hadrons)
    with pytest.raises(mq.InputError, match=r"no q quark: add masses\.q"):
        mq.solve("cq~", spin=0, model="BGS")


@pytest.mark.slow
def test_a_result_that_leans_on_a_poor_hadron_says_so():
    nucleon = mq.solve("qqq", "1/2", "1/2", model="Salamanca", method="gaussian", precision=1)
    assert nucleon.notes == ["The model has N at 578 MeV, far from the measured 939 MeV."]
    assert nucleon.notes[0] in mq.thresholds("cqqqc~", "1/2", "3/2", model="Salamanca", up_to=0)[0].notes

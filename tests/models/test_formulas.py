"""Units, parameters and formulas in a model."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiquark as mq
from multiquark.models import BUILT_IN, model_text
from multiquark.models.formulas import Scope
from multiquark.symmetry.quarks import Quark
from multiquark.units import HBAR_C

CHIRAL = 'extends = "Salamanca"\n'


def read(folder, text):
    (path := folder / "mine.toml").write_bytes(text.encode())
    return mq.load_model(path)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *((text, 0.576 * HBAR_C) for text in ["0.576/fm", "0.576 fm^-1", "0.576 fm⁻¹", "0.576fm-1", "5.76e-1 / FM"]),
        *((text, 0.1425) for text in ["0.1425 GeV^2", "0.1425 GeV²", "0.1425 gev2", "142500 MeV**2"]),
        ("102.67 MeV fm", 0.10267 / HBAR_C),
        ("1 / 0.5 fm", 2 * HBAR_C),
        ("−313MeV", -0.313),
        ("sin(30°)", 0.5),
        ("-2^2 × pi / pi", -4),
        ("lambda - Lambda + α", 1.5),
        ("m_c * m_i * m_j / mu_ij", 2 * 2.5),
    ],
)
def test_a_formula_as_people_type_it_has_its_value(typed, value):
    scope = Scope({"lambda": 3, "Lambda": "2 GeV", "α": "1/Lambda"}, {"c": 2.0, "q": 0.5}, "cq")
    assert scope(typed) == pytest.approx(value, rel=1e-12)


@given(
    st.lists(st.sampled_from([*"()+-*/^.,#'[]_ \n9", "fm", "MeV", "log", "m_i", "x", "1e308", "0", "if"]), max_size=9)
)
def test_any_text_gives_a_finite_number_or_a_message(words):
    try:
        outcome = abs(Scope({"x": "x + 1"}, {"c": 2.0}, "cc")("".join(words))) < float("inf")
    except mq.InputError as error:
        outcome = "\n" not in str(error)
    assert outcome


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_model_passes_the_checks_and_survives_printing(tmp_path, name):
    model = mq.load_model(name.lower())
    assert (
        read(tmp_path, model_text(name)).label
        == read(tmp_path, model_text(model)).label
        == replace(model).label
        == name
    )


def test_a_formula_with_other_spaces_and_signs_is_the_same_model(tmp_path):
    assert read(tmp_path, model_text("BGS").replace('"-4/3 * alpha_s"', '"−4 / 3×alpha_s"')).label == "BGS"


def test_a_parameter_changes_every_term_that_shares_it(tmp_path):
    usual, (c, q) = mq.load_model("Salamanca"), map(Quark, "cq")
    in_python = replace(usual, parameters=usual.parameters | {"alpha_0": 2 * 2.118})
    assert read(tmp_path, CHIRAL + "parameters.alpha_0 = 4.236").digest == in_python.digest != usual.digest
    ratios = {
        a.name: a.strength / b.strength for a, b in zip(in_python.terms_of(c, q), usual.terms_of(c, q), strict=True)
    }
    assert {name for name, ratio in ratios.items() if ratio != 1} == {"coulomb", "hyperfine"}
    assert ratios["coulomb"] == ratios["hyperfine"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters.alpha0 = 2", "parameters.alpha0 is in no formula: remove it, or use alpha_0"),
        ("parameters.a_c = 500", 'parameters.a_c = 500 looks like MeV.*"500 MeV"'),
        ('parameters.alpha_0 = "2 * alpha_s"', "parameters.alpha_0 .* defined by itself"),
        ('parameters.g = "0,54"', "parameters.g cannot be '0,54': write a number"),
        ('parameters.g = "1/0"', "parameters.g .* no finite value"),
        ('parameters.g = "9^9^9^9"', "parameters.g .* no finite value"),
        ('parameters.g = "open(1)"', "parameters.g .* no function open"),
        ('parameters.g = "m_pi.real"', "parameters.g .* write a number"),
        ("parameters.g = [1]", "parameters.g cannot be"),
        ("parameters.m_c = 1.5", "parameters.m_c already means a mass"),
        ('parameters.m_pi = "0.7 fm"', "terms.pion.cutoff must lie above|terms.pion.mass .* a length"),
        ('parameters.r_hat_0 = "0.2 GeV"', "terms.hyperfine.range .* an energy, and it must be a length"),
        ('parameters.Lambda_0 = "1 GeV"\nparameters.mu_c = -1', "terms.confinement.range cannot be"),
        ('masses.c = "1.7 fm"', "masses.c .* a length, and it must be an energy"),
        ('terms.pion.strength = "gg"', "terms.pion.strength .* gg has no value here"),
        ('terms.pion.strength = "g * m_i"', "terms.pion.strength changes when m_i and m_j change places"),
        ("terms.pion.mass = 139", "terms.pion.mass cannot be .* give its unit"),
        ('terms.pion.cutoff = "100 MeV"', "terms.pion.cutoff must lie above"),
        ('terms.pion.operator = ["isospin", "exchange"]', "terms.pion.operator has both isospin and exchange"),
        ('terms.kaon = { form = "coulomb", strength = 1 }', "terms.kaon would exchange flavours at any distance"),
        ("terms.confinement.operator = []", "terms.confinement would act between hadrons"),
        ('terms.confinement.strength = "-a_c"', "terms.confinement.strength must be positive"),
        ('terms.confinement = { form = "power", exponent = 1, strength = "mu_ij^2" }', "makes confinement differ"),
        ("terms.confinement = false", "terms has none that confines"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_a_formula_is_named_by_its_key(tmp_path, text, message):
    with pytest.raises(mq.InputError, match=message):
        read(tmp_path, CHIRAL + text)

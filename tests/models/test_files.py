import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiquark as mq
from multiquark.models import model_text
from multiquark.symmetry.quarks import Quark

EXTENDS = 'extends = "AL1"\n'
TERM = EXTENDS + "[terms.mine]\n"


def read(folder, text):
    (path := folder / "mine.toml").write_bytes(text.encode())
    return mq.load_model(path)


def test_a_file_changes_only_what_it_names(tmp_path, al1):
    model = read(tmp_path, EXTENDS + "masses.c = 1.5\nterms.coulomb.strength = -0.4\nterms.hyperfine = false")
    assert (model.name, model.masses) == ("mine", al1.masses | {"c": 1.5})
    assert (model.terms[0].strength, model.terms[0].operator, model.terms[1:]) == (-0.4, ("colour",), al1.terms[1:3])
    assert read(tmp_path, EXTENDS).digest == al1.digest != model.digest


def test_a_file_as_windows_or_a_person_saves_it_is_the_same_model(tmp_path, al1):
    text = model_text("AL1").replace("\n", "\r\n").replace('["colour"]', '"Color"').replace("[masses]", "[Masses]")
    text = text.replace("range_exponent", "Range-Exponent").replace("exponent = 1\r", "exponent = 1.0\r")
    model = read(tmp_path, "\ufeff" + text.replace('"power"', '"Power"').replace("0.315", '"0.315"'))
    assert (model, model.digest) == (al1, al1.digest)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXTENDS + "mases.c = 1", "mases is not a known key: use masses"),
        (EXTENDS + "terms.coulomb.strenght = 1", "terms.coulomb.strenght is not a known key: use strength"),
        (EXTENDS + "terms.culomb.strength = 1", "terms.culomb.form is missing"),
        (model_text("BGS").replace("c = 1.4794", ""), "masses cannot be"),
        (EXTENDS + "masses.c = 1836", "masses.c = 1836 looks like MeV.*1.836"),
        (EXTENDS + "masses.s = 95", "masses.s = 95 looks like MeV"),
        (EXTENDS + "masses.c = -1", "masses.c cannot be"),
        (EXTENDS + "masses.c = nan", "masses.c cannot be"),
        (EXTENDS + "masses.c = true", "masses.c cannot be true"),
        (EXTENDS + "masses.u = 0.3", "masses.u cannot be set"),
        (EXTENDS + "masses.top = 173", "masses.top is not a flavour"),
        (EXTENDS + "terms.confinement.strength = -0.1", "terms.confinement.strength must be positive"),
        (EXTENDS + "terms.confinement.strength = 0", "terms.confinement.strength must be positive"),
        (EXTENDS + "terms.confinement = false", "terms has none that confines"),
        (EXTENDS + "terms.confinement.operator = []", "terms.confinement.operator must be"),
        (EXTENDS + "terms.confinement.pairs.cc = 2", "terms.confinement.pairs makes confinement differ"),
        (EXTENDS + "terms.constant.operator = []", "terms.constant would act between hadrons"),
        (EXTENDS + "terms.coulomb.range = 1", "terms.coulomb.range has no meaning"),
        (TERM + 'form = "yukawa"\nstrength = 1', "terms.mine.range is missing"),
        (TERM + 'form = "woods-saxon"', "terms.mine.form cannot be"),
        (TERM + 'form = "coulomb"\nstrength = "__import__(\'os\').abort()"', "terms.mine.strength cannot be"),
        (TERM + 'form = "coulomb"\nstrength = 1\noperator = ["tensor"]', "terms.mine.operator cannot be"),
        (TERM + 'form = "coulomb"\nstrength = 1\npairs.cx = 1', "terms.mine.pairs.cx is not a pair"),
        (TERM + 'form = "table"\nr = [2, 1]\nvalues = [1, 0]', "terms.mine.r must rise"),
        (TERM + 'form = "table"\nr = [1, 2]\nvalues = [0]', "terms.mine.values must hold"),
        ('extends = "AL3"', "extends cannot be 'AL3'"),
        ('extends = "AP1"\nflux_tube = 0.9', "flux_tube replaces linear confinement"),
        (EXTENDS + "masses.Q = 4", "masses.Q names no one flavour"),
        (EXTENDS + "terms.coulomb.pairs.Qq = 4", "pairs.Qq names no one flavour"),
        (EXTENDS + "terms.hyperfin = false", "terms.hyperfin is not a term.*use hyperfine"),
        (EXTENDS + "terms.mine = 3", "terms.mine cannot be 3: give it a form"),
        ("masses.c = 1,5", "not valid TOML.*line 1"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_in_a_file_is_named_by_its_key(tmp_path, text, message):
    with pytest.raises(mq.InputError, match=message):
        read(tmp_path, text)


KEYS = ["name", "extends", "masses", "masses.q", "terms", "terms.coulomb", "terms.x.form", "three_body", "flux_tube"]
KEYS += [f"terms.hyperfine.{key}" for key in ("form", "operator", "pairs", "pairs.cq", "range", "core", "r")]
VALUES = [
    "0",
    "1.5",
    "-3",
    "inf",
    "true",
    "false",
    '""',
    '"table"',
    '"AP1"',
    "[]",
    "[1, 2]",
    "{}",
    "{a = 1}",
    "2027-01-01",
]


@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), min_size=1, max_size=2))
def test_any_file_gives_a_model_or_a_message(tmp_path_factory, table):
    text = "\n".join(f"{key} = {value}" for key, value in ({"extends": '"AL1"'} | table).items())
    try:
        outcome = read(tmp_path_factory.mktemp("model"), text).masses["q"] > 0
    except mq.InputError as error:
        outcome = "mine.toml" in str(error)
    assert outcome


def test_a_strength_follows_the_pairs_masses_and_flavours(tmp_path):
    keys = 'form = "coulomb"\nstrength = 2\nmass_exponent = -1\nreduced_mass_exponent = 1\n'
    model = read(tmp_path, TERM + keys + 'pairs = { qc = 3, "c qbar" = 5, ss = 7, other = 0 }')
    term, (c, q, s, c_bar, s_bar) = model.terms[-1], [*map(Quark, "cqs"), Quark("c", True), Quark("s", True)]
    found = [term.radial(a, b, model.masses).strength for a, b in [(c, q), (q, c_bar), (s, s_bar), (c, s)]]
    assert found == pytest.approx([6 / 2.151, 10 / 2.151, 14 / 1.154, 0])

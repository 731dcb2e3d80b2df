from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiquark import InputError, load_model
from multiquark.requests.targets import select

AL1 = load_model("AL1")
LIST = [("bbqqb~", "0", "5/2"), ("ccq~q~", "0", "1"), ("cqqqc~", "1/2", "3/2")]


def chosen(*targets, isospin=None, spin=None):
    return [(s.name, str(s.isospin), str(s.spin)) for s in select(targets, AL1, isospin, spin)]


def listed(tmp_path, content):
    (path := tmp_path / "list.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return chosen(path)


def test_the_landscape_has_the_papers_387_systems_in_100_contents():
    systems = chosen("pentaquarks")
    assert (len(set(systems)), len({name for name, *_ in systems})) == (387, 100)
    assert chosen("Pentaquark", "bbqqb~") == systems


def test_the_tetraquarks_hold_one_of_each_conjugate_pair_and_no_light_pair_that_could_annihilate():
    systems = select(["tetraquarks"], AL1)
    names, both = {s.name for s in systems}, {twin.name for s in systems for twin in (s, s.conjugate())}
    assert (len(systems), len(names), len(both)) == (126, 36, 2 * 36 - 3)  # Three contents are their own conjugates.
    assert {"ccc~c~", "bcb~c~", "ccq~q~", "bsq~q~"} <= names
    assert not {"cqc~q~", "csq~s~"} & both


def test_the_dibaryons_are_the_six_quark_systems_of_every_content():
    names = {name for name, *_ in chosen("dibaryons")}
    assert len(names) == 84
    assert {"ssqqqq", "ccqqqq", "bbbccc"} <= names


def test_each_heavy_quark_of_a_pattern_is_charm_or_bottom_independently():
    assert Counter(name for name, *_ in chosen("QQq~q~")) == {"bbq~q~": 6, "bcq~q~": 6, "ccq~q~": 6}
    assert len({name for name, *_ in chosen("QQqqQbar")}) == 6
    assert chosen(r"Q\bar{Q}", spin=1) == [(name, "0", "1") for name in ("bb~", "bc~", "cb~", "cc~")]


def test_targets_may_be_triples_and_come_in_any_collection():
    assert chosen([LIST[0]], (triple for triple in LIST[1:])) == LIST
    assert chosen({"cc~"}) == chosen(("cc~", None, None)) == chosen("cc~")


def test_filters_keep_only_their_quantum_numbers():
    assert chosen("QQq~q~", "cqq", isospin="0", spin=["1", 0.5]) == [
        *((name, "0", "1") for name in ("bbq~q~", "bcq~q~", "ccq~q~")),
        ("cqq", "0", "1/2"),
    ]
    assert chosen("Quu", spin=1.5) == [("bqq", "1", "3/2"), ("cqq", "1", "3/2")]


@pytest.mark.parametrize(
    ("targets", "options", "cause"),
    [
        (["QQq~q~"], {"spin": "1/2"}, "0, 1 or 2"),
        (["pentaquarsk"], {}, "also takes pentaquarks"),
        (["CCQ~Q~"], {}, "heavy or light"),
        (["Q" * 40], {}, "2 to 6"),
        (["nowhere.csv"], {}, "Cannot read nowhere.csv"),
        ([], {}, "Name what to scan"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause(targets, options, cause):
    with pytest.raises(InputError, match=cause):
        chosen(*targets, **options)


@pytest.mark.parametrize(
    "content",
    [
        "system,isospin,spin\nbbqqb~,0,5/2\nccq~q~,0,1\ncqqqc~,1/2,3/2\n",
        "bbqqb~,0,5/2\nccq~q~,0,1\ncqqqc~,1/2,3/2",
        "\ufeffMy systems;;\r\n;;\r\nQuarks;I;S\r\nbbqqb~;0;2,5\r\n;;\r\nccq~q~;0,0;1\r\ncqqqc~;0,5;1,5\r\n",
        'sep=,\nSpin (S), Notes , Isospin, SYSTEM\n2 1/2,"a, b",0,b b q q bbar\n1,,0,ccq~q~\n\'3/2,x,½,uudcc~\n',
        "\tsystem\tI\tJ\r\tbbqqb~\t0\t2.5\r\tccq~q~\t0E+00\t1.0\r\tcqqqc~\t0.5\t1.5\r\tccq~q~\t0\t1\r",
        "# from the paper\nname,system,I,S\nP1,bbqqb~,0,5/2\n# skip\nTcc,ccq~q~,0,1\nPc,cqqqc~,1/2,3/2\n",
        "system,I,JP,model\nbbqqb~,0,5/2-,al1\nccq~q~,0,1^+,AL1\ncqqqc~,1/2,(3/2)⁻,\n",
        'system,I,J,P,note\nbbqqb~,0,5/2,-,"two\nlines"\nccq~q~,0,1,+1,\ncqqqc~,1/2,3/2,odd,\n',
        "Scan\nCandidates, 2027\nbbqqb~,0,5/2\nccq~q~,0,1\ncqqqc~,1/2,3/2",
        "system,I,S,note\nbbqqb~,0,5/2,déjà\nccq~q~,0,1,\ncqqqc~,1/2,3/2,\n".encode("cp1252"),
    ],
)
def test_a_list_as_people_save_it_gives_the_clean_result(tmp_path, content):
    assert listed(tmp_path, content) == LIST


def test_a_total_spin_and_the_parities_choose_their_sectors(tmp_path):
    (path := tmp_path / "list.csv").write_text("system,I,JPC,L\ncqc~q~,0,1++,\ncc~,0,2++,1\nccq~q~,0,3-,1\n")
    assert list(map(str, select([path], AL1))) == [
        "cqc~q~ (I = 0, S = 1, C = +)",
        "cc~ (I = 0, S = 1, L = 1)",
        "ccq~q~ (I = 0, S = 2, L = 1)",
    ]
    assert list(map(str, select(["cc~", "ccc~c~", "ccq"], AL1, spin=1, charge_parity="+"))) == [
        "ccc~c~ (I = 0, S = 1, C = +)"
    ]


def test_a_blank_quantum_number_stands_for_every_value(tmp_path):
    assert listed(tmp_path, "system,isospin,spin\nccq~q~,0,\n") == [("ccq~q~", "0", spin) for spin in "012"]
    assert listed(tmp_path, "system\nQq~\n") == chosen("Qq~")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("system,I,S\ncqqqc~,02-Jan,5/2\n", "row 2.*became a date"),
        ("system,I,S\ncqqqc~,1/2/2027,5/2\n", "became a date"),
        ("system,I,S\ncc~,0,1\nccq,1/2,5/2\n", "row 3.*1/2 or 3/2"),
        ("system,I,S\n,0,1\n", "system is missing"),
        ("system,I,S\nccx,0,1\n", "flavours are"),
        ("bbqqx~,0,5/2\nccq~q~,0,1\n", "row 1.*flavours are"),
        ("bbqq~\nccq~q~\n", "row 1.*no colour singlet"),
        ("My list\nbbqb~b~b,0,9\nccq~q~,0,1\n", "row 2"),
        ("Tcc;0;1\nccq~q~;0;1\n", "row 1.*flavours are"),
        ('system,I,S,note\ncc~,0,1,"open\nccq~q~,0,1,\n', "row 2.*not closed"),
        ('system,I,S,note\ncc~,0,1,"open\nccq~q~,0,1,\nbb~,0,1,"too\n', "row 2.*not closed"),
        ("system,I,J,L\nccq~q~,0,1,1\n", "J = 1 can have S = 0, 1 or 2"),
        ("system,I,S,J\nccq~q~,0,1,2\n", "cannot have J = 2"),
        ("system,I,S,P\nccq~q~,0,1,-\n", "has the parity \\+, not -"),
        ("system,I,JP\ncqqqc~,1/2,1/2+\n", "has the parity -, not \\+"),
        ("system,I,S,C\nccq~q~,0,1,+\n", "not its own antiparticle"),
        ("system,I,S,model\nccq~q~,0,1,AP1\n", "its model is 'AP1'"),
        ("system,I,S,Orbitl\ncc~,0,1,1\n", "'Orbitl' is not known: write orbital"),
        ("system,I,S\n", "lists no system"),
        ("what,two,one\nccq~q~,0,1\n", "columns system, isospin and spin"),
        ("system,I,S\nccq~q~,1,0,2,0\n", "row 2.*more numbers"),
        ("system,I,S\ncc~,0,1\n".encode("utf-16"), "UTF-8"),
        pytest.param("cc~,0,1\n" * 300_000, "limit of 2 MB", id="large"),
    ],
)
def test_a_list_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        listed(tmp_path, content)


@given(st.text('Qqscb~ ,;"\n/.12IS', max_size=30))
def test_any_pattern_or_list_gives_systems_or_a_message(tmp_path_factory, text):
    for read in (lambda: chosen(text), lambda: listed(tmp_path_factory.mktemp("list"), "system,I,S\n" + text)):
        try:
            outcome = len(read()) > 0
        except InputError as error:
            outcome = str(error).endswith(".")
        assert outcome

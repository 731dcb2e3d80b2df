from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import systems

from multiquark import InputError
from multiquark.symmetry.parsing import parse_sector
from multiquark.symmetry.quarks import partitions

SPELLINGS = [
    "ccqqc~", "c c q q cbar", "ccqqcbar", "cc nn anti-c", r"ccqq\bar{c}", "ccqqc̄", "c~qqcc", "CCnnC~", "CCUDCBAR",
    r"$cc\,qq\overline{c}$", r"ccqq \bar c", "c, c, q, q, c-bar", "(cc)(qq)c̅", " ccqq antic ", "ccqqc˜",
]  # fmt: skip


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_names_one_system(name):
    assert str(parse_sector(name, 0, "5/2")) == "ccqqc~ (I = 0, S = 5/2)"


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("bbbar", "bb~"),
        ("bbarb", "bb~"),
        ("cū", "cq~"),
        (r"cc\bar{ud}", "ccq~q~"),
        ("qsbcs~", "bcsqs~"),
        ("q~b~sc", "csb~q~"),
    ],
)
def test_canonical_names_put_quarks_first_and_heavier_first(typed, name):
    light = name.count("q")
    assert parse_sector(typed, Fraction(light, 2), Fraction(len(name.replace("~", "")), 2)).name == name


@pytest.mark.parametrize("spin", ["5/2", "2.5", "2,5", " 5 / 2 ", 2.5, Fraction(5, 2), "⁵⁄₂", "2½"])
def test_spin_is_read_as_a_fraction_or_a_decimal(spin):
    assert parse_sector("bbqqb~", 0, spin).spin == Fraction(5, 2)


@given(systems(), st.randoms())
def test_the_order_of_typing_changes_nothing(system, random):
    shuffled = random.sample(system.quarks, len(system.quarks))
    assert parse_sector("".join(map(str, shuffled)), system.isospin, system.spin) == system


@pytest.mark.parametrize(
    ("name", "spin", "isospin"), [("uuu", "3/2", "3/2"), ("ud~", 0, 1), ("uuccs~", "1/2", 1), ("ccq", "1/2", "1/2")]
)
def test_a_quantum_number_with_one_possible_value_may_be_left_out(name, spin, isospin):
    assert parse_sector(name, spin=spin).isospin == Fraction(isospin)


@pytest.mark.parametrize(
    ("name", "isospin", "spin", "message"),
    [
        ("ccq", None, "5/2", "spin 5/2: it can be 1/2 or 3/2"),
        ("qqqq", 0, 0, "no colour singlet"),
        ("ccqqx~", 0, "1/2", "Cannot read 'x~'"),
        ("ccqqc~", 3, "1/2", "isospin 3: it can be 0 or 1"),
        ("qqqqqq~q~", None, None, "2 to 6 quarks"),
        ("uudcc~", None, "1/2", r"isospin \(1/2 or 3/2\)"),
        ("uuccs~", 0, "1/2", "isospin 0: it can be 1"),
        ("QQqqb~", 0, "1/2", "Q stands for"),
        ("cc~~", 0, 0, "Cannot read '~'"),
        ("", None, None, "not 0"),
        ("cc~", None, "nan", "0 or 1"),
        ("cc~", None, "1/0", "0 or 1"),
    ],
)
def test_impossible_input_names_the_cause_and_the_values_possible(name, isospin, spin, message):
    with pytest.raises(InputError, match=message):
        parse_sector(name, isospin, spin)


@settings(max_examples=500)
@given(st.text() | st.text("udqscb~ bar\\{}-anti"), *[st.none() | st.text() | st.floats() | st.integers()] * 2)
def test_any_input_gives_a_system_or_one_line_of_error(name, isospin, spin):
    try:
        assert 2 <= len(parse_sector(name, isospin, spin).quarks) <= 6
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "count"), [("ccq~q~", 1), ("bcs~q~", 2), ("bcsqb~", 4), ("qqqqss", 2), ("bcsb~c~s~", 16)]
)
def test_partitions_count_every_set_of_singlet_contents(name, count):
    light = name.count("q")
    assert (
        len(partitions(parse_sector(name, Fraction(light, 2), Fraction(len(name.replace("~", "")), 2)).quarks)) == count
    )

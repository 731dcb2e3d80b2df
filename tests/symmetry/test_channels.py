from fractions import Fraction
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import systems

from multiquark.channels import Channels
from multiquark.symmetry.parsing import parse_sector


def total(channels, kind):
    return 2 * sum(channels.pair_operator([kind], i, j) for i, j in combinations(range(len(channels.quarks)), 2))


def multiplicity(doublets, value):
    down = int(Fraction(doublets, 2) - value)
    return comb(doublets, down) - (comb(doublets, down - 1) if down else 0)


@given(systems())
def test_casimirs_have_their_values_in_every_channel(system):
    channels, size, light = Channels(system), len(system.quarks), system.name.count("q")
    identity = channels.permutation(range(size))
    spin, isospin = float(system.spin), float(system.isospin)
    assert_allclose(identity, np.eye(len(identity)), atol=1e-12)
    assert_allclose(total(channels, "colour"), -16 / 3 * size * identity, atol=1e-10)
    assert_allclose(total(channels, "spin"), (spin * (spin + 1) - 0.75 * size) * identity, atol=1e-10)
    assert_allclose(total(channels, "isospin"), (isospin * (isospin + 1) - 0.75 * light) * identity, atol=1e-10)


@given(systems())
def test_no_channel_is_missing(system):
    size, antiquarks = len(system.quarks), system.name.count("~")
    singlets = {2: 1, 3: 1, 4: 2, 5: 3, 6: 6 if antiquarks == 3 else 5}[size]
    expected = singlets * multiplicity(size, system.spin) * multiplicity(system.name.count("q"), system.isospin)
    assert len(Channels(system).permutation(range(size))) == expected


@given(systems(), st.randoms())
def test_permutations_follow_the_multiplication_table_and_relabel_pair_operators(system, random):
    channels = Channels(system)
    orders = channels.identical_permutations()
    assert len(orders) == system.permutations
    p, q = random.choice(orders), random.choice(orders)
    matrix = channels.permutation(p)
    assert_allclose(matrix @ channels.permutation(q), channels.permutation([p[i] for i in q]), atol=1e-10)
    i, j = random.sample(range(len(p)), 2)
    kinds = ["colour", "spin"]
    assert_allclose(
        matrix @ channels.pair_operator(kinds, i, j) @ matrix.T, channels.pair_operator(kinds, p[i], p[j]), atol=1e-10
    )


def test_colour_operators_are_those_of_the_gell_mann_matrices():
    """Σ_a λ^a ⊗ λ^a from explicit generators, with −λ* for the antiquark."""
    units = np.eye(9).reshape(9, 3, 3)
    generators = [units[3 * a + b] + units[3 * b + a] for a, b in combinations(range(3), 2)]
    generators += [1j * (units[3 * b + a] - units[3 * a + b]) for a, b in combinations(range(3), 2)]
    generators += [np.diag([1, -1, 0]), np.diag([1, 1, -2]) / 3**0.5]
    channels = Channels(parse_sector("bcsbc~", 0, "5/2"))
    states = channels.colour.states

    def act(matrix, place, tensor):
        return np.moveaxis(np.tensordot(-matrix.conj() if place == 4 else matrix, tensor, (1, place + 1)), 0, place + 1)

    for i, j in combinations(range(5), 2):
        images = sum(act(g, i, act(g, j, states)) for g in generators)
        assert_allclose(channels.pair_operator(["colour"], i, j), channels.colour.overlap(images), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "spin", "keys"),
    [
        ("ccs~s~", 1, ["3bar x 3", "6 x 6bar"]),
        ("bbssb~", "1/2", ["3bar x 3bar", "3bar x 6", "6 x 3bar"]),
        ("bb~b~s~s~", "1/2", ["3 x 3", "3 x 6bar", "6bar x 3"]),
    ],
)
def test_colour_projectors_are_complete(name, spin, keys):
    projectors = Channels(parse_sector(name, 0, spin)).colour_projectors()
    assert list(projectors) == keys
    assert_allclose(whole := sum(projectors.values()), np.eye(len(whole)), atol=1e-12)

from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from published import label, table
from strategies import systems

import multiquark as mq
from multiquark.problem import Problem
from multiquark.solvers.gaussian.clusters import Clusters
from multiquark.solvers.gaussian.continuum import distinct
from multiquark.solvers.packet import packets
from multiquark.symmetry.parsing import parse_sector
from multiquark.symmetry.quarks import Quark, isospins, spins

LOW = Problem(parse_sector("cc~", 0, 0), mq.load_model("AL1"))


def names(*system, orbital=0):
    """Those that a solver is given."""
    problem = LOW.in_sector(replace(parse_sector(*system), orbital=orbital))
    return [(t.name, t.wave_letter) for t in problem.thresholds]


def listed(*system, **options):
    return {(t.name, t.wave): t.mass_mev for t in mq.thresholds(*system, **options)}


@pytest.mark.parametrize("row", table("thresholds"), ids=label)
def test_each_published_lowest_threshold_is_found(row):
    assert names(row["system"], row["isospin"], row["spin"])[0] == (row["threshold"], "S")


def test_nine_of_the_387_pentaquarks_have_a_p_wave_lowest_threshold():
    waves = []
    for flavours, anti in product(combinations_with_replacement("bcsq", 4), "bcsq"):
        if anti in "bc" or anti not in flavours:
            quarks = [*map(Quark, flavours), Quark(anti, True)]
            waves += [names("".join(map(str, quarks)), i, s)[0][1] for i, s in product(isospins(quarks), spins(quarks))]
    assert (len(waves), waves.count("P")) == (387, 9)


def test_a_p_wave_threshold_can_be_the_lowest():
    assert names("bsqqb~", 0, "5/2")[:2] == [("Upsilon Lambda*", "P"), ("B* Xi_b*", "S")]


def test_identical_mesons_obey_bose_statistics():
    assert names("ccq~q~", 0, 0)[0] == ("D D(1P)", "P")
    assert not {"D D", "D* D*"} & {name for name, _ in names("ccq~q~", 0, 0)}
    assert names("ccq~q~", 1, 0) == [("D D", "S"), ("D* D*", "S")]
    assert names("ccq~q~", 0, 0, orbital=1) == [("D D", "P"), ("D* D*", "P")]
    assert [name for name, _ in names("ccc~c~", 0, 1)][:1] == ["eta_c J/psi"]


def test_identical_baryons_obey_fermi_statistics():
    assert names("qqqqqq", 0, 1)[0] == names("qqqqqq", 1, 0)[0] == ("N N", "S")
    assert "N N" not in dict(names("qqqqqq", 0, 0))
    assert names("qqqqss", 0, 0)[0] == ("Lambda Lambda", "S")


def test_both_low_levels_of_a_baryon_are_listed():
    assert {"Dbar Xi_c", "Dbar Xi_c'"} <= set(dict(names("csqqc~", 0, "1/2")))


def test_antiparticles_have_the_same_thresholds():
    particle, antiparticle = mq.thresholds("bbqqb~", 0, "5/2"), mq.thresholds("b~b~q~q~b", 0, "5/2")
    assert [t.mass_mev for t in particle] == [t.mass_mev for t in antiparticle]
    assert antiparticle[0].hadrons == ["Bbar*", "Xibar_bb*"]


@pytest.mark.slow
def test_a_bound_tetraquark_and_a_meson_can_be_lower_than_three_mesons():
    found = mq.thresholds("bbsq~q~q~", "1/2", 0)
    by_name = {" ".join(sorted(t.hadrons)): t.mass_mev for t in found}
    assert {len(t.hadrons) for t in found} == {2, 3}
    assert by_name["Bbar Bbar* Kbar*"] - by_name["Kbar* T[bbq~q~ (I = 0, S = 1)]"] == pytest.approx(153.26, abs=0.1)


@given(systems(sizes=(4, 5)), st.sampled_from("+-"))
def test_every_listed_ground_state_channel_survives_antisymmetrisation(system, sign):
    """The selection rules, against the permutation matrices themselves."""
    problem = LOW.in_sector(system.with_charge_parity(sign))
    h = replace(problem.unsplit, splits=tuple(t for t in problem.thresholds if "2S" not in t.name))
    assert [packet.split for packet in packets(h)] == list(h.splits) != []
    assert all(np.trace(split.projector) > 0.5 for split in h.splits)
    assert all(sum(Fraction(hadron.sector.spin) for hadron in t.hadrons) >= system.spin for t in h.splits)


@pytest.mark.parametrize(
    "system",
    [("ccq~q~", 0, 0), ("ccc~c~", 0, 1), ("cqc~q~", 0, 1)]
    + [
        pytest.param(system, marks=pytest.mark.slow)
        for system in [("ccq~q~", 1, 1), ("ccc~c~", 0, 0), ("cqc~q~", 1, 2)]
    ],
    ids=str,
)
def test_the_complete_list_has_the_channels_that_the_symmetries_themselves_leave(system):
    """Complex scaling finds its own channels, and drops those whose functions vanish."""
    problem = LOW.in_sector(parse_sector(*system))
    ceiling = problem.thresholds[0].energy + 0.62
    for sign in problem.sector.charge_parities or [None]:
        h = replace(
            problem.in_sector(problem.sector.with_charge_parity(sign)).unsplit, splits=tuple(problem.thresholds)
        )
        channels = distinct(Clusters(h), Clusters(h).channels(ceiling))
        lowest = {(c.multiplets, c.orbitals, c.levels): problem.mass_mev(c.energy) for c in channels[::-1]}
        top = problem.mass_mev(ceiling)
        found = [mass for mass in listed(*system, charge_parity=sign, up_to=top).values() if mass <= top]
        assert found == pytest.approx(sorted(lowest.values()), abs=2)


def test_the_list_has_no_gap_under_its_last_entry():
    found = listed("ccq~q~", 0, 1, orbital=1)
    assert (found["D D*(1P)", "S"], found["D* D*(1P)", "S"]) == pytest.approx((4314, 4468), abs=1)
    assert [t.name for t in mq.solve("ccq~q~", 0, 1, orbital=1, method="gaussian", max_time=0.01).thresholds] == [
        "D D*"
    ]


@pytest.mark.slow
def test_a_pentaquarks_list_has_its_excited_hadrons_and_no_list_goes_past_what_can_be_solved():
    assert {("J/psi(1P) N", "P"), ("Dbar Lambda_c(1P)", "P")} <= listed("cqqqc~", "1/2", "1/2").keys()
    with pytest.raises(mq.InputError, match="would have gaps"):
        mq.thresholds("ccq~q~", 0, 1, up_to=9000)


@pytest.mark.slow
def test_each_threshold_has_its_charge_parity_and_says_if_it_is_far_from_nature():
    found = {t.name: t for t in mq.thresholds("cqc~q~", 0, 1)}
    assert [found[name].charge_parity for name in ("J/psi eta_q", "J/psi omega", "D* Dbar*", "D Dbar*")] == [
        "-",
        "+",
        "-",
        "both",
    ]
    assert "eta_q at 138 MeV, far from the measured 548" in found["J/psi eta_q"].notes[0]
    assert found["J/psi omega"].notes is None
    assert [t.name for t in mq.thresholds("cqc~q~", 0, 1, charge_parity="+")][:3] == [
        "J/psi(1P) eta_q",
        "J/psi omega",
        "D Dbar*",
    ]

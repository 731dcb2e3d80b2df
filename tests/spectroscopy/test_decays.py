"""Against section IV of the landscape paper, at its binding energies, and against known hadron decays."""

import pytest
from published import label, table

import multiquark as mq
from multiquark.problem import Problem
from multiquark.spectroscopy.decays import PION, open_decays
from multiquark.symmetry.hadron import Hadron
from multiquark.symmetry.parsing import parse_sector
from multiquark.symmetry.selection import decay_wave


def decays(name, isospin, spin, binding_mev):
    problem = Problem(parse_sector(name, isospin, spin), mq.load_model("AL1"))
    lowest = problem.thresholds[0]
    energy = (problem.threshold_mev(lowest) - binding_mev) / 1000
    found = open_decays(problem.sector, lowest.hadrons, energy, problem.library.mass, problem.library)
    return {(decay.kind, " ".join(decay.products), decay.wave) for decay in found}


def test_the_hidden_charm_state_has_the_papers_decays_and_more_d_waves():
    assert decays("cqqqc~", "1/2", "5/2", 2.4) == {
        *(("two-hadron", pair, 2) for pair in ("eta_c N", "J/psi N", "Dbar Lambda_c", "Dbar* Lambda_c")),
        *(("two-hadron", pair, 2) for pair in ("Dbar Sigma_c", "Dbar Sigma_c*", "Dbar* Sigma_c")),
        ("pion", "Dbar* Lambda_c pi", 1),
        ("pion", "Dbar Sigma_c* pi", 1),
        *(("radiative", f"{pair} gamma", None) for pair in ("Dbar Sigma_c*", "Dbar* Sigma_c", "Dbar* Lambda_c")),
        ("annihilation", "cc~", None),
    }


KAONS = [row for row in table("bound_states") if row["system"].endswith("s~")]


@pytest.mark.parametrize(
    "row", [pytest.param(r, marks=[pytest.mark.slow] * (r["spin"] == "1/2")) for r in KAONS], ids=label
)
def test_each_kaon_molecule_decays_as_the_paper_says_or_in_a_d_wave(row):
    found = decays(row["system"], row["isospin"], row["spin"], float(row["binding_mev"]))
    kinds = {kind for kind, *_ in found}
    if row["spin"] == "1/2":
        assert kinds == {"weak"}
    elif row["isospin"] == "0":
        assert kinds == {"radiative", "two-hadron"}
        assert ("two-hadron", row["threshold"].removesuffix("*"), 2) in found
    else:
        assert ("pion", f"K Lambda_{row['system'][0]} pi", 1) in found


def test_the_doubly_bottom_tetraquark_decays_only_weakly():
    assert decays("bbq~q~", 0, 1, 153) == {("weak", "", None)}
    assert decays("ccq~q~", 0, 1, 0.4) == {("pion", "D D pi", 1), ("radiative", "D D gamma", None)}


@pytest.mark.parametrize(
    ("parent", "daughter", "wave"),
    [
        (("qq~", 1, 1), ("qq~", 1, 0), 1),  # ρ → ππ
        (("qq~", 0, 1), ("qq~", 1, 0), None),  # ω → ππ breaks isospin
        (("qq~", 1, 1), ("qq~", 1, 1), None),  # ρ → ρπ breaks G parity
        (("qqq", "3/2", "3/2"), ("qqq", "1/2", "1/2"), 1),  # Δ → Nπ
        (("cq~", "1/2", 0), ("cq~", "1/2", 0), None),  # parity
        (("cs~", 0, 1), ("cs~", 0, 0), None),  # D_s* → D_s π breaks isospin
    ],
)
def test_pion_emission_keeps_the_quantum_numbers(parent, daughter, wave):
    assert decay_wave(parse_sector(*parent), Hadron(parse_sector(*daughter)), PION) == wave

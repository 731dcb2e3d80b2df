import pytest
from published import table

import multiquark as mq
from multiquark.solution import Goal
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import MEV

CORRECTED_MEV = {"Delta*": 1624.5}  # See docs/validation.md.
CORRECTED_EXPERIMENT_MEV = {"Xi": 1318.3}  # The paper has the neutral Ξ in place of the isospin average.


@pytest.fixture(scope="module")
def hadrons():
    return {hadron.name: hadron for hadron in mq.hadrons()}


@pytest.mark.parametrize("row", table("hadrons"), ids=lambda row: row["name"])
def test_each_published_hadron_has_its_name_and_masses(hadrons, row):
    hadron, system = hadrons[row["name"]], parse_sector(row["system"], row["isospin"], row["spin"])
    assert (hadron.system, hadron.isospin, hadron.spin) == (system.name, row["isospin"], row["spin"])
    assert (hadron.orbital, hadron.verdict, hadron.threshold) == (int(row["orbital"]), "confined", None)
    assert hadron.mass_mev == pytest.approx(CORRECTED_MEV.get(row["name"], float(row["mass_mev"])), abs=0.3)
    assert hadron.error_mev < 0.01
    assert sum(part.value for part in hadron.energy_parts_mev.values()) == pytest.approx(hadron.mass_mev, abs=0.01)
    measured = CORRECTED_EXPERIMENT_MEV.get(row["name"], row["experiment_mev"])
    # The paper averages some multiplets differently, by up to 2 MeV.
    assert hadron.experiment_mev == (pytest.approx(float(measured), abs=2) if measured else None)


def test_the_list_adds_only_second_levels_and_isoscalar_pseudoscalars(hadrons):
    extra = set(hadrons) - {row["name"] for row in table("hadrons")}
    assert extra == {"eta_q", "eta_s", "Xi_c'", "Xi_b'", "Xi_cb'", "Omega_cb'"}


@pytest.mark.slow
def test_every_hadron_is_within_its_error_of_a_far_larger_basis(hadrons):
    gains = {}
    for name, hadron in hadrons.items():
        level = name.count("'")
        finer = GaussianSolver()(hadron.hamiltonian, Goal(5e-4 * MEV, seed=1, levels=level + 1))[level]
        gains[name] = (hadron.track.energy.value - finer.energy.value) / MEV
    print("largest gains, MeV", sorted(gains.items(), key=lambda item: -item[1])[:5])
    assert max(gains.values()) < 0.01

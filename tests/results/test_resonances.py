import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import multiquark as mq
from multiquark.channels import Channels
from multiquark.cli.commands import app
from multiquark.problem import Problem
from multiquark.solvers.gaussian.clusters import Clusters
from multiquark.solvers.gaussian.continuum import distinct
from multiquark.symmetry.parsing import parse_sector

STORED = Path(__file__).parents[1] / "runs" / "version-1-resonances"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("poles")


@pytest.fixture(scope="module")
def bottom(folder):
    line = f"resonances bbq~q~ -I 0 -S 1 --out {folder} --json"
    return json.loads(CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout)


def test_both_bound_levels_of_the_bottom_tetraquark_are_poles_of_zero_width(bottom):
    deep, shallow, *others = bottom["poles"]
    levels = mq.solve("bbq~q~", 0, 1, states=2, method="gaussian").levels_mev
    assert [(pole["kind"], pole["width_mev"]) for pole in (deep, shallow)] == [("bound", 0)] * 2
    assert [deep["mass_mev"], shallow["mass_mev"]] == pytest.approx(levels, abs=0.2)
    assert next(iter(shallow["weights"])) == "Bbar Bbar*"
    assert [(pole["kind"], pole["threshold"]["hadrons"]) for pole in others] == [("resonance", ["Bbar*", "Bbar*"])]
    assert bottom["window_mev"][0] < deep["mass_mev"] < bottom["thresholds"][-1]["mass_mev"]


def test_stored_poles_come_back_whole_and_are_drawn(bottom, folder):
    (loaded,) = mq.load(folder).resonances
    assert loaded.to_dict() == bottom == mq.resonances("bbq~q~", 0, 1, out=folder).to_dict()
    page = mq.report(folder).read_text()
    assert "data:image/png" in page
    assert loaded.poles[0].cells()[1] in page
    assert loaded.poles[0].cells()[1] in str(loaded)
    with (folder / "resonances.csv").open() as file:
        assert float(next(csv.DictReader(file))["mass_mev"]) == pytest.approx(loaded.poles[0].mass_mev, abs=1e-6)
    assert (folder / "resonances.pdf").read_bytes().startswith(b"%PDF")


def test_poles_of_format_version_1_open_whole():
    """Never write this folder again: it stands for what users have stored."""
    (result,), (path,) = mq.load(STORED).resonances, STORED.glob("systems/*.json")
    assert json.loads(path.read_text())["result"].items() <= result.to_dict().items()


def test_closed_levels_lie_under_their_threshold_and_have_no_width():
    result = mq.resonances("bbq~q~", 0, 1, closed=True, basis_size=0.6, window=(10400, 10650))
    assert [(pole.kind, pole.width_mev) for pole in result.poles] == [("closed", None)] * 2
    assert result.poles[0].from_threshold_mev == pytest.approx(-153.26, abs=0.6)
    with pytest.raises(mq.InputError, match="Nothing was rotated"):
        result.plot()


@pytest.mark.slow
@pytest.mark.parametrize("system", [("bbq~q~", 0, 1), ("csq~q~", 0, 0), ("cqqqc~", "1/2", "3/2")], ids=str)
def test_every_seed_gives_the_same_closed_levels(system):
    first, *others = (mq.resonances(*system, closed=True, basis_size=0.6, seed=seed).poles for seed in range(3))
    print(system, *([(round(p.mass_mev, 2), round(p.error_mev, 2)) for p in poles] for poles in (first, *others)))
    assert first
    for poles in others:
        for pole, expected in zip(poles, first, strict=True):
            assert pole.mass_mev == pytest.approx(expected.mass_mev, abs=pole.error_mev + expected.error_mev)


def test_poles_of_format_version_1_are_resumed_by_complex_scaling(tmp_path):
    (stored,), (path,) = mq.load(STORED).resonances, STORED.glob("systems/*.json")
    settings = json.loads(path.read_text())["settings"]
    options = {"window": settings.pop("window_mev"), "out": shutil.copytree(STORED, tmp_path / "run"), **settings}
    assert mq.resonances(stored.system, stored.isospin, stored.spin, method="scaling", **options) == stored


def test_repelling_mesons_have_no_pole_by_either_method():
    result = mq.resonances("ccq~q~", 1, 2, basis_size=0.6, method="auto")
    assert (result.comparison, bool(result.spectra)) == (["Complex scaling finds no pole either."], True)
    assert [(part.sheet, part.width_mev > 80) for part in result.searched] == [("+", True), ("-", True)]
    assert (result.poles, result.candidates) == ([], [])
    assert result.reason.startswith("No stable pole")
    assert result.thresholds[0].epsilon > 1.5


def test_the_levels_of_a_meson_have_no_width():
    poles = mq.resonances("cc~", spin=1, window=(3000, 3700), charge_parity=-1).poles
    assert [pole.mass_mev for pole in poles] == pytest.approx([3101.26, 3641.1], abs=0.2)
    assert {(pole.kind, pole.width_mev, pole.charge_parity) for pole in poles} == {("confined", 0, "-")}


@pytest.mark.parametrize(
    ("system", "even", "odd"),
    [
        (("ccc~c~", 0, 0), {"eta_c eta_c", "J/psi J/psi"}, set()),
        (("ccc~c~", 0, 1), set(), {"eta_c J/psi"}),
        (("cqc~q~", 1, 1), {"rho J/psi", "D Dbar*"}, {"pi J/psi", "rho eta_c", "D Dbar*", "D* Dbar*"}),
        (("cqc~q~", 0, 0), {"eta_q eta_c", "omega J/psi", "D Dbar", "D* Dbar*"}, set()),
    ],
)
@pytest.mark.slow
def test_each_charge_parity_keeps_the_meson_pairs_that_have_it(al1, system, even, odd):
    problem = Problem(parse_sector(*system), al1)
    order, matrix = Channels(problem.sector).conjugation()
    for sign, expected in ((1, even), (-1, odd)):
        h = problem.hamiltonian.with_symmetry(order, sign * matrix)
        grounds = [c for c in Clusters(h).channels(h.splits[-1].energy + 0.02) if not c.quanta + sum(c.levels)]
        names = [c.name for c in distinct(Clusters(h), grounds)]
        assert sorted(sorted(n.replace("bar", "").split()) for n in names) == sorted(
            sorted(n.replace("bar", "").split()) for n in expected
        )
        assert np.allclose(matrix @ matrix, np.eye(len(matrix)))


def test_a_table_cannot_be_rotated(al1):
    table = mq.PairTerm("mine", "table", ("colour",), r=(1.0, 2.0), values=(0.1, 0.0))
    with pytest.raises(mq.InputError, match="mine is a table"):
        mq.resonances("ccq~q~", 0, 1, method="scaling", model=replace(al1, terms=(*al1.terms, table)))


@pytest.mark.slow
def test_the_bound_pentaquark_is_a_pole_of_zero_width_at_the_same_mass():
    (pole,) = mq.resonances("cqqqc~", "1/2", "5/2", method="scaling").poles
    assert (pole.kind, pole.width_mev, pole.mass_mev) == ("bound", 0, pytest.approx(4561.751 - 3.07, abs=0.05))


@pytest.mark.slow
def test_the_spin_three_halves_pentaquark_has_a_narrow_pole_under_its_threshold():
    (pole,) = mq.resonances("cqqqc~", "1/2", "3/2", method="scaling").poles
    assert (pole.kind, pole.threshold.hadrons, pole.width_is_limit) == ("resonance", ["Dbar*", "Sigma_c"], False)
    assert -10 < pole.from_threshold_mev < -3 * pole.error_mev
    assert pole.weights["Dbar* Sigma_c"] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("spin", "mass", "width"), [(0, 6970, 47), (2, 7007, 59)])
def test_the_fully_charmed_tetraquark_has_a_stable_pole_where_it_is_published(spin, mass, width):
    """Wu, Chen, Meng and Zhu (arXiv:2401.14899) find poles from 6.92 to 7.30 GeV. These two are our own lowest."""
    poles = mq.resonances("ccc~c~", 0, spin, window=(6900, 7300), charge_parity="+", method="scaling").poles
    print(*(pole.cells() for pole in poles), sep="\n")
    pole = min(poles, key=lambda pole: abs(pole.mass_mev - mass))
    assert (pole.kind, pole.error_mev < pole.width_mev / 4) == ("resonance", True)
    assert pole.mass_mev == pytest.approx(mass, abs=10)
    assert pole.width_mev == pytest.approx(width, abs=20)

"""Numbers that could look right and be wrong."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from typer.testing import CliRunner
from verdicts import found

import multiquark as mq
from multiquark.analysis.policy import free_only
from multiquark.cli.commands import app
from multiquark.problem import Problem
from multiquark.solution import Goal
from multiquark.solvers.neural import NeuralSolver, Recipe
from multiquark.solvers.neural.local_energy import apply_hamiltonian
from multiquark.solvers.neural.walk import Walk
from multiquark.symmetry.parsing import parse_sector
from multiquark.units import HBAR_C, MEV


def python(code, environment):
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_no_nan(folder):
    paths = list(folder.glob("systems/*.json"))
    assert paths
    for path in paths:
        json.loads(path.read_text(), parse_constant=pytest.fail)
        with np.load(path.with_suffix(".npz")) as arrays:
            tables = [arrays[name] for name in arrays if arrays[name].dtype.kind == "f"]
            tables += [arrays["history"][name] for name in ("energy", "error", "remaining")]
        assert not any(np.isnan(table).any() for table in tables)


@pytest.mark.parametrize("orbital", [pytest.param(0, marks=pytest.mark.slow), 1])
def test_walkers_on_a_node_at_one_point_or_far_away_leave_no_nan(tmp_path, monkeypatch, orbital):
    """At L = 1 the origin is a node. They are put there just before a step, so that it meets them."""
    expected = mq.solve("cs~", spin=0, orbital=orbital, method="gaussian").mass_mev

    def displaced(walk, parameters, lower):
        walk.advance([parameters])
        if len(looks) % 40 == 0:
            walk.x = walk.x.copy()
            walk.x[..., 0], walk.x[0, 0, 1] = 0, 1000 / HBAR_C
        looks.append(None)
        if len(looks) == 150:
            monkeypatch.undo()
        return walk.look([parameters, *lower])

    looks = []
    monkeypatch.setattr(Walk, "sample", displaced)
    state = mq.solve("cs~", spin=0, orbital=orbital, precision=0.3, out=tmp_path)
    assert (state.converged, state.mass_mev) == (True, pytest.approx(expected, abs=0.3 + 3 * state.error_mev))
    assert_no_nan(tmp_path)
    assert np.isfinite(state.wave_function([np.zeros((2, 3)), [[0, 0, 0], [1000, 0, 0]]])).all()


@pytest.mark.slow
def test_a_diverged_run_is_saved_without_nan_and_without_a_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr("multiquark.requests.methods.Recipe", lambda: Recipe(rate=1e4, radius=1e4, recoveries=0))
    state = mq.solve("ccq~q~", 0, 1, out=tmp_path)
    assert (state.failed, state.converged, state.verdict, state.radii_fm) == (True, False, "undecided", None)
    assert_no_nan(tmp_path)


@pytest.mark.slow
def test_an_unbound_system_on_few_samples_is_never_bound(al1):
    problem = Problem(parse_sector("ccq~q~", 1, 0), al1)
    solver = NeuralSolver(Recipe(walkers=32, max_steps=100))
    findings = [found(free_only, solver, problem.hamiltonian, Goal(5 * MEV, seed, sweeps=32)) for seed in range(20)]
    assert {finding.verdict for finding in findings} == {"undecided"}
    assert min(finding.levels[0].energy.value for finding in findings) < problem.thresholds[0].energy + 5 * MEV


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_shallow_state_trains_on_until_its_tail_has_grown(seed):
    """At this precision the energy has settled by step 200, when the radii are still over 10% too small."""
    network = mq.solve("ssqqc~", 0, "5/2", precision=0.3, seed=seed)
    assert max(row.step for row in network.history) >= Recipe().tail_steps
    assert network.radii_fm == pytest.approx(mq.solve("ssqqc~", 0, "5/2", method="gaussian").radii_fm, rel=0.05)


def test_one_second_never_shows_a_pentaquark_to_be_unbound():
    assert mq.solve("bbqqb~", 1, "5/2", max_time=1).verdict == "undecided"


def test_the_screen_the_json_the_csv_and_the_stored_samples_agree(tmp_path):
    line = f"solve csq -I 1/2 -S 1/2 --states 2 --precision 0.5 --out {tmp_path}".split()
    screen, printed = (CliRunner().invoke(app, line + more, catch_exceptions=False).stdout for more in ([], ["--json"]))
    expected = pytest.approx([json.loads(printed)[key] for key in ("mass_mev", "error_mev")], abs=1e-6)
    with (mq.report(tmp_path).parent / "landscape.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert [float(row["mass_mev"]), float(row["error_mev"])] == expected
    by_walker = mq.load(tmp_path)[0].samples_mev.mean(axis=0)
    assert [by_walker.mean(), by_walker.std(ddof=1) / len(by_walker) ** 0.5] == expected
    shown = map(float, re.search(r"mass +(\S+) ± (\S+) MeV", screen).groups())
    assert list(shown) == pytest.approx(expected.expected, abs=0.005)


@pytest.mark.slow
def test_local_energies_in_single_and_double_precision_agree(al1):
    (level,) = NeuralSolver()(Problem(parse_sector("ccq~q~", 0, 1), al1).hamiltonian, Goal(1 * MEV))
    walk, (network,), differences = level.wave_function.trainers[0].walk, level.wave_function.networks, []

    def energies(kind):
        arguments = (walk.ansatz, network, walk.potential, walk.x)
        local = jax.jit(apply_hamiltonian)(
            *jax.tree.map(lambda a: np.asarray(a, kind if a.dtype.kind == "f" else None), arguments)
        )
        assert local.actions.dtype == kind
        values, actions = np.asarray(local.amplitudes, float), np.asarray(local.actions, float).sum(axis=0)
        return (values * actions).sum(axis=(0, 1)) / (values**2).sum(axis=(0, 1))

    for _ in range(10):
        walk.advance([network], 3)
        single = energies(np.float32)
        with jax.enable_x64():
            differences.append(single - energies(np.float64))
    assert 0 < np.abs(differences).mean() < 0.01 * MEV


@pytest.mark.slow
def test_a_users_own_jax_settings_change_no_result_and_are_not_changed():
    code = """
import os, jax, numpy
for name, value in [("enable_x64", True), ("default_matmul_precision", "bfloat16"), ("numpy_rank_promotion", "raise")]:
    jax.config.update("jax_" + name, value)
jax.numpy.ones(1)
state = lambda: (dict(jax.config.values), dict(os.environ), numpy.geterr(), numpy.random.get_state()[1].tolist())
before = state()
import multiquark as mq
found = mq.solve("csq", "1/2", "1/2", precision=0.5)
assert found.wave_function(numpy.eye(3)).any() and state() == before and jax.numpy.ones(1).dtype == "float64"
print(found.mass_mev)
"""
    ours = ("JAX_", "XLA_", "OPENBLAS_NUM_THREADS")  # The choice of BLAS kernels belongs to the machine, and stays.
    plain = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    assert float(python(code, plain)) == mq.solve("csq", "1/2", "1/2", precision=0.5).mass_mev


@pytest.mark.slow
def test_walkers_spread_over_several_devices_give_the_result_of_one():
    code = """
import jax, multiquark as mq
from multiquark.solvers.neural.devices import Batches
used = Batches.of("cpu", 384).map(lambda part: jax.jit(jax.numpy.sin)(1.0).device.id)
print(used, mq.solve("bc~", spin=1, precision=0.5, samples=384, device="cpu").mass_mev)
"""
    one = mq.solve("bc~", spin=1, precision=0.5, samples=384, device="cpu")
    assert python(code, os.environ | {"JAX_NUM_CPU_DEVICES": "3"}) == f"[0, 1, 2] {one.mass_mev}\n"
    assert one.samples_mev.shape[1] == 384
    assert one.mass_mev == pytest.approx(mq.solve("bc~", spin=1, method="gaussian").mass_mev, abs=0.5)


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="this machine has a GPU")
def test_a_missing_gpu_is_refused_before_anything_is_solved():
    for command in (mq.solve, mq.scan):
        with pytest.raises(mq.InputError, match=r"no GPU: install multiquark\[cuda\]"):
            command("cc~", spin=0, device="GPU", progress=pytest.fail)


@pytest.mark.parametrize("number", [pytest.param(signal.SIGINT, marks=pytest.mark.slow), signal.SIGTERM])
def test_a_signal_in_a_single_solve_keeps_its_training(tmp_path, number):
    program = Path(sys.executable).with_name("multiquark")
    line = [program, "solve", "cqq", "-I", "0", "-S", "1/2", "--precision", "0.001", "--out", tmp_path]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as solving:
        # The training can fit between two lines of the log, but the measurement takes minutes.
        next(text for text in solving.stderr if "training" in text or "measuring" in text)
        solving.send_signal(number)
        said = solving.stderr.read()
    assert (solving.returncode, "the same command goes on" in said, "Traceback" in said) == (128 + number, True, False)
    (kept,) = mq.load(tmp_path)
    resumed = mq.solve("cqq", 0, "1/2", precision=0.001, out=tmp_path, max_time=0.01)
    assert not kept.converged
    assert resumed.history[: len(kept.history)] == kept.history != []


def test_a_folder_of_the_users_own_keeps_every_file(tmp_path):
    (tmp_path / "systems").mkdir()
    mine = {"systems/mine.json": "{}", "index.html": "mine", "notes.txt": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(mq.InputError, match="another program"):
        mq.solve("cc~", spin=0, method="gaussian", out=tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "mine"
    (tmp_path / "manifest.json").unlink()
    mq.solve("cc~", spin=0, method="gaussian", out=tmp_path)
    with pytest.raises(mq.InputError, match=r"index\.html is not as a report left it"):
        mq.report(tmp_path)
    assert {name: (tmp_path / name).read_text() for name in mine} == mine


def test_results_show_as_text_and_pictures_in_a_notebook(al1):
    state = mq.solve("cc~", spin=0, method="gaussian", model=replace(al1, name="<script>$x^"))
    assert "&lt;script&gt;" in state._repr_html_()
    assert f"{state.mass_mev:.2f}" in str(state)
    run, scattering = (
        mq.load(Path(__file__).parent / "runs" / "version-1"),
        mq.scatter("ccq~q~", 1, 0, precision=0.5, method="gaussian"),
    )
    for result, panels in ((state, 2), (run.find("ccq~q~", 1, 1), 1), (scattering, 1)):
        figure = result.plot()
        assert len(figure.axes) == panels
        assert all(axes.lines for axes in figure.axes)
        assert figure._repr_png_().startswith(b"\x89PNG")
    assert run.plot()._repr_png_().startswith(b"\x89PNG")
    assert all(result.system in result._repr_html_() for result in run)

"""The package inside other people's programs, pipes and batch systems."""

import copy
import inspect
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from distributed import Client

import multiquark as mq
from multiquark.runs import worker

PROGRAM = Path(sys.executable).with_name("multiquark")
LOCAL = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "threads_per_worker": 1}


def shell(line, **environment):
    line = line.replace("multiquark", str(PROGRAM), 1)
    return subprocess.run(line, shell=True, env=os.environ | environment, capture_output=True, check=False)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_results_pickle_and_copy(clone):
    run = mq.load(Path(__file__).parent / "runs" / "version-1")
    live = [
        mq.solve("cc~", 0, 0, method=method, precision=1, progress=lambda _: None) for method in ("vmc", "gaussian")
    ]
    for state in [*live, mq.hadrons(charge_parity="-")[0], run.find("ccq~q~", 0, 1)]:
        positions = np.random.default_rng(0).normal(size=(len(state.problem.sector.quarks), 3))
        before, twin = state.wave_function(positions), clone(state)
        assert (twin, twin.history) == (state, state.history)
        np.testing.assert_array_equal(twin.wave_function(positions), before)
    assert (clone(run), clone(run).missing) == (run, [])


def test_the_documented_names_and_paths_work():
    import multiquark.models.radial as radial
    from multiquark.channels import Channels

    assert mq.models.radial is radial
    assert [model.name for model in mq.models()] == ["AL1", "AP1", "AL2", "AP2", "Bhaduri", "BGS", "Salamanca"]
    assert isinstance(state := mq.solve("cc~", 0, 0, method="gaussian"), mq.State)
    assert Channels(state.problem.sector).colour.states.shape == (1, 3, 3)
    assert list(inspect.signature(mq.solve).parameters)[:3] == ["system", "isospin", "spin"]
    assert inspect.signature(mq.scan).parameters["method"].default == "auto"


def test_true_and_false_mean_what_they_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mq.solve("cc~", 0, 0, method="gaussian", out=False, progress=True, precision=np.float32(1), seed=np.int64(1))
    assert (list(tmp_path.iterdir()), "growing" in capsys.readouterr().out) == ([], True)
    for options in ({"out": True}, {"progress": "yes"}, {"states": 1.5}, {"precision": None}):
        with pytest.raises(mq.InputError, match="cannot be"):
            mq.solve("cc~", 0, 0, **options)


def test_a_scan_in_this_process_leaves_its_environment_and_refuses_other_code(monkeypatch, tmp_path):
    with Client(processes=False, **LOCAL) as client:
        before = dict(os.environ)
        assert len(mq.scan("cc~", method="gaussian", scheduler=client)) == 2
        assert dict(os.environ) == before
        monkeypatch.setattr(worker, "source_digest", iter(map(str, range(99))).__next__)
        with pytest.raises(mq.SolverError, match="does not run this code"):
            mq.scan("cc~", method="gaussian", scheduler=client, out=tmp_path)
    assert not list(tmp_path.glob("systems/*.json"))


@pytest.mark.slow
@pytest.mark.parametrize("source", ["edited", "absent"])
def test_a_real_worker_with_other_code_or_none_stops_the_scan(tmp_path, source):
    if source == "edited":
        shutil.copytree(Path(mq.__file__).parent, tmp_path / "multiquark")
        (model := tmp_path / "multiquark" / "units.py").write_text(model.read_text().replace("1e-3", "1.1e-3"))
    else:
        (tmp_path / "multiquark.py").write_text("raise ModuleNotFoundError(\"No module named 'multiquark'\")")
    with Client(processes=False, **LOCAL | {"n_workers": 0}) as client:
        line = [sys.executable, "-m", "dask", "worker", client.scheduler.address, "--no-nanny", "--no-dashboard"]
        local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        with subprocess.Popen(line + local, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            try:
                with pytest.raises(mq.SolverError, match="does not run this code"):
                    mq.scan("cc~", method="gaussian", scheduler=client)
            finally:
                process.kill()


def test_a_scan_is_saved_with_no_reader_and_no_scratch_folder(tmp_path):
    shell(f"multiquark scan cc~ --workers 1 --out {tmp_path} 2>&1 | true", DASK_TEMPORARY_DIRECTORY="/proc/nowhere")
    assert [state.verdict for state in mq.load(tmp_path)] == ["confined"] * 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["models AL1", "models", "models --json", "--help"])
def test_a_full_or_closed_output_is_one_sentence(line):
    done = shell(f"multiquark {line} >/dev/full")
    assert (done.returncode, done.stderr.count(b"\n"), b"No space left" in done.stderr) == (1, 1, True)


def test_a_narrow_encoding_or_a_closed_stderr_stops_nothing():
    assert "λ_i".encode() in shell("multiquark models AL1", PYTHONIOENCODING="cp1252").stdout
    assert b"3005.2" in shell("multiquark solve cc~ -S 0 --method gaussian 2>&-", PYTHONIOENCODING="ascii").stdout
    assert shell("multiquark solve cc 2>&-").returncode == 2


def test_an_interrupted_search_for_poles_does_not_claim_to_be_saved(tmp_path):
    line = [PROGRAM, "resonances", "ccc~c~", "-S", "0", "--out", tmp_path]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as search:
        next(search.stderr)
        search.send_signal(signal.SIGTERM)
        said = search.stderr.read()
    assert (search.returncode, said.splitlines()[-1]) == (143, "Interrupted. This calculation was not saved.")

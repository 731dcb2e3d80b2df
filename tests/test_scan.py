"""Scans of mesons and baryons, which take a moment each, through everything that can go wrong."""

import errno
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import multiquark as mq

PROGRAM = str(Path(sys.executable).with_name("multiquark"))
TARGETS, COUNT = ("QQ~", "QQq", "Qqq"), 22
OPTIONS = {"method": "gaussian", "precision": 0.3}
LINE = [PROGRAM, "scan", *TARGETS, "--method", "gaussian", "--precision", "0.3", "--json"]


def table(run):
    return run.to_pandas().drop(columns="seconds").to_csv()


def seconds(run):
    """A system that was solved again has a new time."""
    return {result.label: result.seconds for result in run}


def start(folder, *more):
    return psutil.Popen([*LINE, "--out", folder, *more], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, limit=120):
    deadline = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_results(folder, count):
    wait_for(lambda: len(list(folder.glob("systems/*.json"))) >= count)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def unbroken():
    return mq.scan(*TARGETS, **OPTIONS, workers=1)


def test_a_system_has_the_same_result_alone_as_in_a_scan(unbroken):
    assert len(unbroken) == COUNT
    assert unbroken.find("bcq", spin=1.5).mass_mev == mq.solve("bcq", spin=1.5, **OPTIONS).mass_mev


@pytest.mark.slow
def test_the_network_gives_one_result_alone_and_first_or_last_in_a_scan_with_one_worker_or_two():
    options, systems = {"method": "vmc", "precision": 0.5, "seed": 5}, [("bc~", 0, 0), ("cs~", 0, 0), ("bq~", 0.5, 1)]
    alone = [mq.solve(*system, **options).mass_mev for system in systems]
    assert [state.mass_mev for state in mq.scan(systems, **options, workers=1)] == alone
    assert [state.mass_mev for state in mq.scan(systems[::-1], **options, workers=2)] == alone[::-1]


@pytest.mark.slow
def test_a_killed_scan_resumes_to_the_same_table_and_redoes_nothing(tmp_path, unbroken):
    scan = start(tmp_path)
    wait_for_results(tmp_path, random.Random(1).randint(2, 8))
    workers = scan.children(recursive=True)
    scan.kill()
    scan.communicate()
    before = mq.load(tmp_path)
    assert len(before) + len(before.missing) == COUNT > len(before) > 0
    updates = []
    after = mq.scan(*TARGETS, **OPTIONS, out=tmp_path, progress=updates.append)
    assert table(after) == table(mq.load(tmp_path)) == table(unbroken)
    assert seconds(before).items() <= seconds(after).items()
    assert (updates[0].done, updates[-1].done, updates[-1].total) == (len(before), COUNT, COUNT)
    assert updates[-1].seconds_left == 0
    wait_for(lambda: all(map(has_ended, workers)))


@pytest.mark.slow
def test_a_scan_goes_on_when_its_only_worker_is_killed(tmp_path, unbroken):
    scan = start(tmp_path, "--workers", "1")
    wait_for_results(tmp_path, 3)
    processes = [scan, *scan.children(recursive=True)]
    (worker,) = (process for process in processes if "spawn_main" in " ".join(process.cmdline()))
    assert {link.laddr.ip for process in processes for link in process.net_connections()} == {"127.0.0.1"}
    worker.kill()
    printed = json.loads(scan.communicate()[0])
    assert (scan.wait(), len(printed)) == (0, COUNT)
    assert table(mq.load(tmp_path)) == table(unbroken)


@pytest.mark.slow
def test_two_scans_share_a_folder_and_a_truncated_file_is_solved_again(tmp_path, unbroken):
    scans = [start(tmp_path, "--workers", "1") for _ in range(2)]
    assert [(len(json.loads(scan.communicate()[0])), scan.wait()) for scan in scans] == [(COUNT, 0)] * 2
    whole = mq.load(tmp_path, every=True)
    assert table(whole) == table(unbroken)
    for path in (min(tmp_path.glob("systems/*.json")), max(tmp_path.glob("systems/*.npz")), tmp_path / "manifest.json"):
        path.write_bytes(path.read_bytes()[:100])
    mended = mq.scan(*TARGETS, **OPTIONS, out=tmp_path)
    assert table(mended) == table(unbroken)
    assert len(seconds(mended).items() - seconds(whole).items()) == 2
    assert seconds(mq.load(tmp_path)) == seconds(mended)


@pytest.mark.slow
def test_one_failed_system_is_recorded_while_the_rest_go_on(tmp_path):
    (model := tmp_path / "step.toml").write_text(
        'extends = "AL1"\n[terms.step]\nform = "table"\nr = [3, 3.001]\nvalues = [-1, 0]\npairs = {cc = 1, other = 0}'
    )
    line = [PROGRAM, "scan", "bbb", "ccc", "-S", "3/2", "--model", model, "--out", tmp_path, "--json"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    printed = json.loads(done.stdout)
    assert (done.returncode, [result["failed"] for result in printed]) == (1, [False, True])
    assert printed[-1].keys() == printed[0].keys()
    assert "1 of 2 systems failed" in done.stderr
    assert "Traceback" not in done.stderr
    assert "too sharply" in mq.load(tmp_path)[-1].reason
    assert "failed" in mq.report(tmp_path).read_text()


@pytest.mark.slow
def test_a_full_disk_is_one_sentence_and_loses_nothing(tmp_path, monkeypatch):
    def fsync(descriptor):
        if len(list(tmp_path.glob("systems/*.json"))) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(mq.StorageError, match="is full"):
            mq.scan("QQ~", **OPTIONS, out=tmp_path)
    kept = mq.load(tmp_path)
    assert (len(kept), len(kept.missing), list(tmp_path.rglob("*.part"))) == (3, 5, [])
    assert seconds(kept).items() < seconds(mq.scan("QQ~", **OPTIONS, out=tmp_path)).items()


@pytest.mark.slow
def test_a_real_scheduler_and_a_worker_with_no_shared_disk(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask, remote = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"], tmp_path / "remote"
    remote.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        for line in (["scheduler", "--port", str(port)], ["worker", address, "--nthreads", "1", "--no-nanny"]):
            environment = os.environ | {"MULTIQUARK_CACHE": str(remote / "cache")}
            process = subprocess.Popen([*dask, *line, *local], cwd=remote, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
        line = [PROGRAM, "scan", "ccq~q~", "-S", "1", "--precision", "0.5", "--scheduler", address, "--out", "run"]
        text = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "1 bound, 1 unbound" in text
    assert [path.name for path in remote.iterdir()] == ["cache"]
    bound, unbound = mq.load(tmp_path / "run")
    assert (bound.solvers_agree, bound.confirmation.verdict, bound.confirmation.method) == (True, "bound", "vmc")
    assert bound.binding_mev == pytest.approx(15.41, abs=0.5)
    assert (unbound.mass_mev, unbound.converged) == (unbound.threshold.mass_mev, True)


def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text("import multiquark as mq\nprint(len(mq.scan('cc~', workers=1)))")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_ctrl_c_keeps_what_is_done_and_says_how_to_go_on(tmp_path):
    scan = start(tmp_path, "--workers", "1")
    wait_for_results(tmp_path, 2)
    workers = scan.children(recursive=True)
    assert not any("MALLOC_TRIM_THRESHOLD_" in worker.environ() for worker in workers)  # Dask's default is slow.
    scan.send_signal(signal.SIGINT)
    printed, said = scan.communicate()
    assert (scan.wait(), printed, "Traceback" in said, all(map(has_ended, workers))) == (130, "", False, True)
    assert "the same command goes on" in said
    assert len(mq.load(tmp_path)) >= 2

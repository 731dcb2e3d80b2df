import errno
import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import multiquark as mq

VERSION_1 = Path(__file__).parent / "runs" / "version-1"


def meson(folder, **options):
    return mq.solve("cc~", spin=1, **{"method": "gaussian"} | options, out=folder)


@pytest.mark.parametrize(("method", "orbital"), [("gaussian", 1), ("vmc", 0)])
def test_a_stored_result_comes_back_whole(tmp_path, method, orbital):
    solved = meson(tmp_path, method=method, orbital=orbital, precision=1, states=2)
    (loaded,) = mq.load(tmp_path)
    positions = np.random.default_rng(0).normal(size=(7, 2, 3)) * 0.3
    assert loaded.to_dict() == solved.to_dict()
    assert loaded.history == solved.history != []
    assert loaded.pair_distributions() == solved.pair_distributions()
    np.testing.assert_array_equal(loaded.wave_function(positions), solved.wave_function(positions))
    assert meson(tmp_path, method=method, orbital=orbital, precision=1, states=2).seconds == solved.seconds


def test_other_settings_or_another_model_never_reuse_a_result_or_lose_one(tmp_path, al1):
    heavier = replace(al1, masses=al1.masses | {"c": 1.9})
    states = [meson(tmp_path, **change) for change in ({}, {"precision": 0.001}, {"seed": 1}, {"model": heavier})]
    assert len({state.seconds for state in states}) == 4
    assert states[3].mass_mev > states[0].mass_mev + 100
    assert [(state.model, state.seconds) for state in mq.load(tmp_path)] == [(s.model, s.seconds) for s in states[2:]]
    assert {state.seconds for state in mq.load(tmp_path, every=True)} == {state.seconds for state in states}
    assert meson(tmp_path).seconds == mq.load(tmp_path)[0].seconds == states[0].seconds


@pytest.mark.parametrize("method", ["gaussian", "vmc"])
def test_a_run_cut_short_goes_on_from_where_it_was(tmp_path, method):
    baryon = partial(mq.solve, "cqq", 0, "1/2", method=method, precision=0.5, out=tmp_path)
    short = baryon(max_time=1e-3)
    assert not short.converged
    assert mq.load(tmp_path)[0].to_dict() == short.to_dict()
    whole = baryon()
    assert whole.converged
    assert whole.history[: len(short.history)] == short.history
    assert whole.mass_mev == pytest.approx(2290.1, abs=0.5)


def test_a_result_that_cannot_be_saved_is_still_given(tmp_path, monkeypatch):
    def fsync(descriptor):
        if (tmp_path / "manifest.json").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(mq.StorageError, match="is full") as error:
        meson(tmp_path)
    assert error.value.result.mass_mev == pytest.approx(3101.26, abs=0.1)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("not ours", "another program"),
        ('{"name": "an extension"}', "another program"),
        ('{"format": "multiquark run", "version": 2}', "upgrade"),
    ],
)
def test_a_foreign_or_newer_folder_is_refused_and_left_alone(tmp_path, manifest, cause):
    (tmp_path / "manifest.json").write_text(manifest)
    for use in (meson, mq.load):
        with pytest.raises(mq.InputError, match=cause):
            use(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("manifest.json", manifest)]


def test_a_file_or_an_empty_folder_is_no_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(mq.InputError, match="Cannot write"):
        meson(tmp_path / "file")
    with pytest.raises(mq.InputError, match="holds no run"):
        mq.load(tmp_path)


def test_a_run_of_format_version_1_opens_whole():
    """Never write this folder again: it stands for what users have stored."""
    run, expected = mq.load(VERSION_1), json.loads((VERSION_1.parent / "version-1-amplitudes.json").read_text())
    records = {r["slot"]: r["result"] for r in (json.loads(p.read_text()) for p in VERSION_1.glob("systems/*.json"))}
    assert (len(run), run.missing, sum(result.failed for result in run)) == (len(records), [], 1)
    states = run.states + [state.confirmation for state in run.states if state.confirmation]
    assert {(state.method, state.recipe) for state in states} == {
        *((method, None) for method in ("auto", "gaussian", "collocation")),
        *(("vmc", recipe) for recipe in ("fast", "paper")),
    }
    for state in run.states:
        stored, loaded = records[f"{state.problem.sector} in {state.model}"], state.to_dict()
        assert (stored.pop("confirmation") or {}).items() <= (loaded["confirmation"] or {}).items()
        assert stored.items() <= loaded.items()
    for state, (positions, real, imaginary) in zip(states, expected, strict=True):
        amplitudes = np.array(real) + 1j * np.array(imaginary)
        np.testing.assert_allclose(state.wave_function(positions), amplitudes, atol=1e-4 * abs(amplitudes).max())
        assert state.history

"""No result goes by another model's name, and no damaged or unfinished one hides or replaces a sound one."""

import csv
import json
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiquark as mq
from multiquark.models import model_text
from multiquark.runs.archive import Request
from multiquark.runs.store import Store

VERSION_1 = Path(__file__).parent / "runs" / "version-1"
TCC = "ccqbarqbar_I0_S1_L0_5ccb49e29c10e5c9.json"


def meson(folder=None, **options):
    return mq.solve("cc~", spin=1, method="gaussian", out=folder, **options)


def test_two_models_never_share_a_label_or_a_slot(tmp_path, al1):
    (edited := tmp_path / "m.toml").write_text(model_text("AL1").replace("1.836", "1.7"))
    mine = replace(al1, name="mine")
    models = [al1, edited, replace(al1, masses=al1.masses | {"c": 1.9}), mine, replace(mine, three_body=0.01)]
    states = [meson(tmp_path, model=model) for model in models]
    assert (len({state.model for state in states}), states[0].model) == (len(models), "AL1")
    assert [(s.model, s.mass_mev) for s in mq.load(tmp_path)] == [(s.model, s.mass_mev) for s in states]
    assert meson(model=replace(al1, description="the same")).model == "AL1"


def test_an_edited_model_that_an_earlier_release_stored_as_al1_is_told_apart(tmp_path, al1):
    true, edited = meson(tmp_path), meson(tmp_path, model=replace(al1, masses=al1.masses | {"c": 1.9}))
    (path,) = (path for path in tmp_path.glob("systems/*.json") if "modified" in path.read_text())
    record = json.loads(path.read_text().replace(edited.model, "AL1").replace("AL1-modified", "AL1"))
    as_then = Request(str(edited.problem.sector), edited.problem.sector, al1, record["settings"], (None,))
    assert as_then.slot == record["slot"]
    Store(tmp_path).write(
        as_then.entry(
            record["result"],
            True,
            path.with_suffix(".npz").read_bytes(),
            **{"model": record["model"], "key": "old", "pair_distributions": {}},
        )
    )
    path.unlink()
    Store(tmp_path).ask({record["slot"]: "old"})
    assert {(s.model, s.mass_mev) for s in mq.load(tmp_path)} == {(s.model, s.mass_mev) for s in (true, edited)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"masses": {"q": 0.3, "s": 0.5, "c": -1.5, "b": 5}}, "masses.c cannot be"),
        ({"masses": {"q": 0.3, "s": 0.5, "c": 1836, "b": 5}}, "looks like MeV"),
        ({"masses": {}}, "masses cannot be"),
        ({"masses": {"Q": 4}}, "names no one flavour"),
        ({"three_body": float("nan")}, "three_body cannot be"),
        ({"terms": ()}, "none that confines"),
        ({"terms": (mq.PairTerm("w", "yukawa"),)}, "terms.w.range cannot be"),
        ({"terms": (mq.PairTerm("w", "woods-saxon"),)}, "terms.w.form cannot be"),
        ({"terms": (mq.PairTerm("w", "coulomb"),) * 2}, "one name"),
        ({"terms": ("coulomb",)}, "neither a PairTerm"),
    ],
)
def test_a_python_model_gets_the_checks_of_a_file(al1, change, cause):
    with pytest.raises(mq.InputError, match=cause):
        replace(al1, **change)


def test_a_python_model_may_be_spelled_as_a_file_may(al1):
    typed = mq.PairTerm("W", "Table", ["Spin"], pairs={"qc": 2}, r=np.array([1, 2]), values=[0.1, 0])
    clean = mq.PairTerm("W", "table", ("spin",), pairs={"cq": 2.0}, r=(1.0, 2.0), values=(0.1, 0.0))
    assert replace(al1, terms=[*al1.terms, typed]).terms[-1] == clean


def test_a_finished_result_stays_until_another_is_finished(tmp_path):
    baryon = partial(mq.solve, "ccs", spin=1.5, method="gaussian", out=tmp_path)
    finished = baryon()
    Store(tmp_path).ask({f"{finished.problem.sector} in AL1": "never_written"})
    assert [state.seconds for state in mq.load(tmp_path)] == [finished.seconds]
    assert not baryon(precision=0.01, max_time=1e-3).converged
    assert [state.seconds for state in mq.load(tmp_path)] == [finished.seconds]
    finer = baryon(precision=0.01)
    assert [state.seconds for state in mq.load(tmp_path)] == [finer.seconds]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    meson(folder := tmp_path_factory.mktemp("run"))
    (path,) = folder.glob("systems/*.json")
    return folder, path, path.read_text()


@given(st.data())
def test_any_changed_digit_or_letter_of_a_record_makes_it_missing(stored, data):
    folder, path, text = stored
    # The last digits of a float may not change its value.
    place = data.draw(st.sampled_from([m.start() for m in re.finditer(r"(?<!\d{8})\d|[a-df-z]", text)]))
    path.write_text(text[:place] + ("7" if text[place] != "7" else "3") + text[place + 1 :])
    assert (list(mq.load(folder)), len(mq.load(folder).missing)) == ([], 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"binding_mev": 15', '"binding_mev": 19'),
        ('"mass_mev": 3863', '"mass_mev": 3663'),
        ('"verdict"', '"verdikt"'),
        ("1.836", "1.936"),
    ],
)
def test_a_damaged_record_of_an_earlier_release_is_not_believed(tmp_path, old, new):
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "systems" / TCC
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    assert mq.load(tmp_path).missing == ["ccq~q~ (I = 0, S = 1) in AL1"]


def test_a_result_of_an_earlier_release_is_not_solved_again(tmp_path):
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    record = json.loads((tmp_path / "systems" / TCC).read_text())
    again = mq.solve("ccq~q~", 0, 1, method="auto", precision=record["settings"]["precision_mev"], out=tmp_path)
    assert again.seconds == record["result"]["seconds"]


def test_tables_hold_spins_as_numbers(tmp_path):
    run = mq.load(VERSION_1)
    assert len(run.to_pandas().query("isospin == 0 and spin == 1")) == 2
    for path in mq.report(VERSION_1, out=tmp_path).parent.glob("*.csv"):
        with path.open() as file:
            assert {row[name] for row in csv.DictReader(file) for name in ("isospin", "spin")} <= {
                "0.0",
                "0.5",
                "1.0",
                "1.5",
            }

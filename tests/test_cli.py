import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import multiquark as mq
from multiquark.cli.commands import app

INTERFACE = """system isospin spin orbital parity model method seed mass_mev error_mev converged threshold binding_mev
predicted_mass_mev verdict reason scattering_length_fm radii_fm colour_fractions levels_mev seconds"""


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_the_main_job_binds_the_bottom_pentaquark():
    command = [
        Path(sys.executable).with_name("multiquark"),
        "solve",
        "bbqqb~",
        "--isospin",
        "0",
        "--spin",
        "5/2",
        "--json",
    ]
    state = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert set(INTERFACE.split()) <= set(state)
    assert (state["verdict"], state["converged"], state["parity"], state["spin"]) == ("bound", True, "-", "5/2")
    assert state["threshold"]["hadrons"] == ["B*", "Xi_bb*"]
    assert state["threshold"]["mass_mev"] == pytest.approx(15582.915, abs=0.01)
    assert state["binding_mev"] == pytest.approx(14.81, abs=0.1 + 3 * state["error_mev"])
    assert state["radii_fm"] == pytest.approx(
        {"bb": 0.303, "bq": 0.966, "qq": 1.327, "bb~": 1.04, "qb~": 0.96}, rel=0.05
    )


def test_the_screen_shows_what_the_json_holds():
    line = "solve cc qbar qbar -I 0 -S 1 --method Gaussian --precision 0.5"
    text, state = run(line).stdout, json.loads(run(f"{line} --json").stdout)
    for shown in (
        f"{state['mass_mev']:.2f}",
        f"{state['binding_mev']:.2f}",
        "D D*",
        "bound",
        "3bar x 3",
        "hyperfine",
        "q~q~",
    ):
        assert shown in text


def test_thresholds_and_hadrons_print_tables_and_json():
    assert "Upsilon Lambda*" in run("thresholds bsqqb~ -I 0 -S 2.5").stdout
    masses = [t["mass_mev"] for t in json.loads(run("thresholds cqqqc~ -I 1/2 -S 1/2 --json").stdout)]
    assert masses == sorted(masses) != []
    assert json.loads(run("thresholds cc~ -S 0 --json").stdout) == []
    assert "3096.9" in run("hadrons").stdout
    assert {*INTERFACE.split(), "name", "experiment_mev"} <= set(json.loads(run("hadrons --json").stdout)[0])


def test_a_printed_model_is_a_file_that_gives_the_same_model(tmp_path):
    assert [model["name"] for model in json.loads(run("models --json").stdout)] == [
        "AL1",
        "AP1",
        "AL2",
        "AP2",
        "Bhaduri",
        "BGS",
        "Salamanca",
    ]
    assert "smooth core" in run("models").stdout
    for name in ("ap2", "AL1+three-body"):
        (path := tmp_path / "copy.toml").write_text(run(f"models {name}").stdout)
        assert mq.load_model(path) == mq.load_model(name)


@pytest.mark.slow
def test_scatter_and_structure_print_their_numbers():
    result = json.loads(run("scatter ccq~q~ -I 1 -S 0 --precision 0.2 --json").stdout)
    assert result["scattering_length_fm"] > 3 * result["scattering_length_error_fm"]  # Repulsive.
    assert all(shift["degrees"] < 0 for shift in result["phase_shifts"])
    assert "phase shift" in run("scatter ccq~q~ -I 1 -S 0 --precision 0.5").stdout
    assert "distribution" in run("solve cc~ -S 0 --method gaussian --structure").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve ccq --spin 5/2", "1/2 or 3/2"),
        ("solve qqqq", "multiple of 3"),
        ("solve ccqqx~", "flavours are"),
        ("solve ccqqc~ -I 3 -S 1/2", "0 or 1"),
        ("solve qqqqqq~q~", "2 to 6"),
        ("thresholds bbqqb~", "isospin (0 or 1) and its spin (1/2, 3/2 or 5/2)"),
        ("solve qqqqqq -I 0 -S 1 --method collocation", "at most 48"),
        ("solve cc~ -S 0 --precision 0", "precision"),
        ("solve cc~ -S 0 --precision nan", "precision"),
        ("solve cc~ -S 0 --max-time -1", "positive"),
        ("solve cc~ -S 0 --seed -1", "from 0 up"),
        ("solve cc~ -S 0 --states 99", "1 to 6"),
        ("solve cc~ -S 0 --orbital 3", "0, 1 or 2"),
        ("solve cc~ -S 0 --method dmc", "vmc, gaussian, auto or collocation"),
        ("hadrons --model ../AL1", "choose AL1"),
        ("solve cc~ -S 0 --method gaussian --recipe paper", "needs the method vmc"),
        ("solve cc~ -S 0 --box 1", "needs the method collocation"),
        ("solve cc~ -S 0 --method collocation --box 0", "0.3 to 20 fm"),
        ("solve cc~ -S 0 --start pakket", "random, packet, gaussian or the folder"),
        ("solve cc~ -S 0 --recipe paper --states 2", "ground state only"),
        ("solve cqq -I 0 -S 1/2 --model AL1+flux-tube --method gaussian", "pair potentials"),
        ("solve ccq~q~ -I 0 -S 1 --model AL1+flux-tube", "baryons only"),
        ("models AP1+three-body", "known for AL1 only"),
        ("scan QQq~q~ --workers 0", "1 to 512"),
        ("scan QQq~q~ -S 1/2", "0, 1 or 2"),
        ("scan QQq~q~ --workers 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("scan QQq~q~ --scheduler nonsense://", "tcp://HOST:PORT"),
        ("report nowhere", "holds no run"),
        ("scatter ccq -S 1/2", "four quarks or more"),
        ("resonances qqqqss -I 0 -S 0 --method scaling", "up to 5 quarks"),
        ("resonances ccc~c~ -S 0 --window 7300 6900", "the lower one first"),
        ("resonances ccc~c~ -S 0 --window 6.9 7.3", "give it in MeV"),
        ("resonances ccc~c~ -S 0 --window 6900 20000", "end the window under"),
        ("resonances ccc~c~ -S 0 --charge-parity 2", "give + or -"),
        ("resonances ccq~q~ -I 0 -S 1 --charge-parity +", "cannot have the charge parity"),
        ("resonances cc~ -S 1 --charge-parity +", "cannot have the charge parity"),
        ("resonances ccc~c~ -S 0 --basis-size 9", "0.5 to 2"),
        ("resonances cqqqc~ -I 1/2 -S 1/2 --model AL1+three-body", "pair potentials"),
        ("solve ccq~q~ -I 0 -S 1 -C +", "not its own antiparticle"),
        ("scatter cqc~q~ -I 0 -S 1 -C 0", "give + or -"),
        ("thresholds cc~ -S 1 -C +", "it has C = -"),
        ("scan ccq~q~ -C +", "No system here"),
        ("solve cc~ -S 0 --device tpu", "cpu or gpu"),
        ("solve cc~ -S 0 --device gpu --method gaussian", "needs the method vmc"),
        ("solve cc~ -S 0 --samples 100000", "32 to 16384"),
        ("solve cc~ -S 0 --out /proc/nowhere", "choose another folder"),
    ],
)
def test_bad_input_exits_with_2_and_one_sentence(line, cause):
    result = run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


WORDS = st.text("udqscbQ~ bar\\{}-,./", max_size=9) | st.text(max_size=5)
NUMBERS = st.sampled_from(["0", "1", "1/2", "1.5", "-1", "1/0", "1e99", "nan", "", "½"]) | st.text(max_size=3)


@settings(max_examples=150)
@given(st.sampled_from(["solve", "scan", "thresholds", "scatter", "resonances"]), WORDS, NUMBERS, NUMBERS)
def test_any_system_and_quantum_numbers_are_accepted_or_exit_with_2(command, word, isospin, spin):
    """Each command is stopped where it would begin to solve."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("problem.Problem.__init__", "runs.scan.run_scan"):
            patch.setattr(f"multiquark.{name}", lambda *arguments, **options: sys.exit(77))
        line = [command, f"--isospin={isospin}", f"--spin={spin}", "--", word]
        result = CliRunner().invoke(app, line, catch_exceptions=False)
    assert result.exit_code == 77 or (result.exit_code, result.stderr.count("\n")) == (2, 1)

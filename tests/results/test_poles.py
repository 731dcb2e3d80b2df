"""The poles of the S matrix, beside those of an independent prototype and of the other methods."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import multiquark as mq
from multiquark.cli.commands import app
from multiquark.records.poles import RotatedSpectrum
from multiquark.results.comparison import compare


def pole_near(result, threshold, distance):
    (mass,) = (t.mass_mev for t in result.thresholds if t.name == threshold)
    pole = min(result.poles, key=lambda pole: abs(pole.mass_mev - mass - distance))
    return pole, pole.mass_mev - mass


@pytest.fixture(scope="module")
def charm_strange():
    return mq.resonances("csq~q~", 0, 0)


def test_a_molecule_above_an_open_channel_has_its_sheet_width_and_couplings(charm_strange):
    pole, distance = pole_near(charm_strange, "D* Kbar*", -16.3)
    assert (distance, pole.width_mev) == pytest.approx((-16.3, 19.7), abs=1)
    assert (pole.kind, pole.sheet, pole.partial_widths_mev) == (
        "resonance",
        "-++",
        {"D Kbar": pytest.approx(pole.width_mev)},
    )
    momentum = (2 * 630.5 * (pole.mass_mev - charm_strange.thresholds[0].mass_mev)) ** 0.5
    assert pole.couplings["D Kbar"] * momentum == pytest.approx(pole.width_mev, rel=0.1)
    assert (charm_strange.spectra, pole.track_mev, charm_strange.thresholds[0].drift_mev) == ([], [], None)
    assert charm_strange.unitarity_error < 1e-4
    assert charm_strange.plot().axes


def test_a_comparison_says_why_complex_scaling_lacks_a_pole(charm_strange):
    bound, molecule, broad = charm_strange.poles
    false = replace(molecule, mass_mev=2600.0, width_mev=400.0)
    scaled = replace(
        charm_strange,
        poles=[bound, replace(molecule, mass_mev=molecule.mass_mev + 6), false],
        spectra=[RotatedSpectrum(None, 1, 0.12, [])],
    )
    agrees, differs, hidden, missed = compare(charm_strange, scaled)
    assert ("agrees" in agrees, "differs" in differs, "searched there only" in missed) == (True, True, True)
    assert f"{broad.mass_mev:.1f} MeV: it lies only" in hidden


def test_a_scan_for_poles_is_stored_resumed_and_reported(tmp_path):
    line = f"scan ccs~s~ -S 2 --resonances --workers 1 --out {tmp_path} --json".split()
    (cut,) = mq.scan("ccs~s~", spin=2, resonances=True, workers=1, out=tmp_path, max_time=1e-3)
    assert "time limit" in cut.reason
    first, again = (json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout) for _ in range(2))
    assert first == again == [mq.resonances("ccs~s~", 0, 2, out=tmp_path).to_dict()]
    assert (list(run := mq.load(tmp_path)), len(run.resonances)) == ([], 1)
    assert "none" in CliRunner().invoke(app, line[:-1]).stdout
    assert first[0]["reason"] in mq.report(tmp_path).read_text()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mq.resonances("cqqqc~", "1/2", "1/2", window=(4000, 9000)), "end the window under"),
        (lambda: mq.resonances("qqqqss", 0, 0, method="auto"), "use the method smatrix"),
        (lambda: mq.scan("ccq~q~", resonances=True, states=2), "states option has no meaning"),
        (lambda: mq.scan("ccq~q~", resonances=True, method="vmc"), "choose smatrix, scaling or auto"),
        (lambda: mq.scan("ccq~q~", method="smatrix"), "cannot use the method smatrix"),
    ],
)
def test_what_cannot_be_searched_is_refused_with_the_remedy(call, message):
    with pytest.raises(mq.InputError, match=message):
        call()


@pytest.mark.slow
def test_a_channel_just_short_of_binding_has_a_virtual_state():
    """The trap finds the same state, from its effective range."""
    (pole, *_), trapped = mq.resonances("csq~q~", 0, 2).poles, mq.scatter("csq~q~", 0, 2, method="gaussian").pole
    assert (pole.kind, trapped.kind, pole.sheet[0], pole.width_mev) == ("virtual", "virtual", "-", 0)
    assert pole.from_threshold_mev == pytest.approx(trapped.energy_mev, abs=pole.error_mev + trapped.error_mev)


@pytest.mark.slow
@pytest.mark.parametrize(
    "system", [("ccq~q~", 0, 1), ("bsq~q~", 0, 0), ("bbs~q~", "1/2", 1), ("cqqqc~", "1/2", "5/2")], ids=str
)
def test_a_bound_pole_lies_at_the_variational_level(system):
    pole = next(pole for pole in mq.resonances(*system).poles if pole.kind == "bound")
    assert pole.mass_mev == pytest.approx(mq.solve(*system, method="gaussian").mass_mev, abs=0.2)


@pytest.fixture(scope="module")
def hidden_charm():
    return {spin: mq.resonances("cqqqc~", "1/2", spin) for spin in ("1/2", "3/2")}


WIDER = pytest.mark.xfail(strict=True, reason="Its width is 35.2 MeV here; see docs/validation.md.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spin", "threshold", "expected", "tolerance"),
    [
        ("1/2", "Dbar Sigma_c", (-11.4, 19), 1),
        ("3/2", "Dbar* Sigma_c", (-2.35, 3.3), 1),
        pytest.param("3/2", "Dbar Sigma_c*", (-1.6, 32), 3, marks=WIDER),
    ],
)
def test_the_hidden_charm_pentaquarks_have_the_poles_of_the_prototype(
    hidden_charm, spin, threshold, expected, tolerance
):
    """A separate program, with other bases and only the S waves of ground states, gave these."""
    pole, distance = pole_near(hidden_charm[spin], threshold, expected[0])
    assert (distance, pole.width_mev) == pytest.approx(expected, abs=tolerance)


@pytest.mark.slow
def test_complex_scaling_sees_the_lowest_pentaquark_once_it_lies_under_the_next_threshold(al1):
    """With the real mass it lies just over Dbar* Lambda_c, whose rotated continuum hides it."""
    model = replace(al1, masses=al1.masses | {"c": 1.65})
    result = mq.resonances("cqqqc~", "1/2", "1/2", model=model, window=(3910, 3955), method="auto")
    print(*(pole.cells()[:4] for pole in result.poles), *result.comparison, sep="\n")
    assert [pole.threshold.name for pole in result.poles] == ["Dbar Sigma_c"]
    assert ["agrees" in line for line in result.comparison] == [True]


@pytest.mark.slow
def test_a_pole_among_excited_charmonia_is_that_of_complex_scaling():
    """Its fastest wave has 1 GeV. Complex scaling has it at 7120.9 ± 0.4 MeV, with a width of 16.6 ± 0.3."""
    result = mq.resonances("ccc~c~", 0, 2, window=(6900, 7300), charge_parity="+")
    pole = min(result.poles, key=lambda pole: abs(pole.mass_mev - 7121))
    assert (pole.kind, pole.mass_mev, pole.width_mev) == (
        "resonance",
        pytest.approx(7120.9, abs=1.3),
        pytest.approx(16.6, abs=0.6),
    )
    assert result.s_matrix_error < 0.05


@pytest.mark.slow
def test_the_narrow_pentaquark_has_the_partial_widths_of_the_prototype(hidden_charm):
    shares = {"Dbar* Lambda_c": 1.63, "Dbar Sigma_c*": 1.09, "J/psi N": 0.75}
    assert pole_near(hidden_charm["3/2"], "Dbar* Sigma_c", -2.35)[0].partial_widths_mev == pytest.approx(
        shares, abs=0.15
    )


@pytest.mark.slow
@pytest.mark.parametrize("system", [("csq~q~", 0, 0), ("bbq~q~", 0, 1), ("ccq~q~", 0, 1)], ids=str)
def test_a_pole_stays_within_its_error_in_a_larger_basis_and_in_another_window(system):
    usual = mq.resonances(*system)
    larger = mq.resonances(*system, basis_size=2, seed=1, window=(usual.window_mev[0], usual.window_mev[1] + 100))
    for pole in usual.poles:
        twin = min(larger.poles, key=lambda other: abs(other.mass_mev - pole.mass_mev))
        print(pole.cells()[:3], twin.cells()[:3])
        assert twin.mass_mev == pytest.approx(pole.mass_mev, abs=pole.error_mev)
        assert twin.width_mev == pytest.approx(pole.width_mev, abs=pole.width_error_mev)


@pytest.mark.slow
@pytest.mark.parametrize("system", [("csq~q~", 0, 0), ("bbq~q~", 0, 1)], ids=str)
def test_every_pole_of_complex_scaling_is_one_of_the_s_matrix(system):
    comparison = mq.resonances(*system, method="auto").comparison
    print(*comparison, sep="\n")
    assert sum("agrees" in line for line in comparison) >= 2
    assert not [line for line in comparison if "differs" in line or "Only complex scaling has a pole" in line]

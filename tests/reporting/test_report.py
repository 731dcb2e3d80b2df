"""The report of the stored run, in which one model has a name that is markup, a formula and LaTeX all at once."""

import csv
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import multiquark as mq
from multiquark.views import latex
from multiquark.views.convergence import convergence, moving_average

RUN = Path(__file__).parents[1] / "runs" / "version-1"
NAME = "=1+1 </script><script>alert(1)</script> 50%_a&b $x^ é λ"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return mq.report(RUN, out=tmp_path_factory.mktemp("report")).parent


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables_hold_the_runs_numbers_and_names_stay_text(folder):
    run = mq.load(RUN)
    state, (bound,) = run.find("ccq~q~", 0, 1), rows(folder / "table2.csv")
    assert float(bound["binding_mev"]) == pytest.approx(state.binding_mev, abs=1e-6)
    assert float(bound["network_binding_mev"]) == pytest.approx(state.confirmation.binding_mev, abs=1e-6)
    assert float(bound["colour_3bar3_pct"]) + float(bound["colour_66bar_pct"]) == pytest.approx(100)
    masses = {row["name"]: float(row["mass_mev"]) for row in rows(folder / "table3.csv") if row["model"] == "AL1"}
    assert (masses["J/psi"], masses["Lambda_c"]) == pytest.approx((3101.3, 2290.1), abs=0.1)
    assert [(row["threshold"], row["wave"]) for row in rows(folder / "table4.csv")] == [("D D(1P)", "P"), ("D D*", "S")]
    everything = rows(folder / "landscape.csv")
    assert len(everything) == len(run)
    assert f"'{NAME}" in {row["model"] for row in everything}
    assert {path.name for path in folder.glob("*.pdf") if path.read_bytes().startswith(b"%PDF")} == {
        f"{name}.pdf" for name in ("landscape", "figure1", "figure2", "figure3", "structure")
    }


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("name", ["table2", "table3", "table4"])
def test_the_latex_tables_compile(folder, tmp_path, name):
    line = ["pdflatex", "-halt-on-error", "-no-shell-escape", folder / f"{name}.tex"]
    done = subprocess.run(line, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-800:]
    assert r"50\%\_a\&b" in (folder / f"{name}.tex").read_text()


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_works_offline_in_a_browser(folder, tmp_path):
    alone, faults, requests = Path(shutil.copy(folder / "index.html", tmp_path)), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_context(offline=True).new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        details, shown = page.locator("#details"), page.locator("#systems tbody tr:visible")
        expect(details.locator("h2")).to_have_text("ccq~q~ (0, 1)")
        expect(details.locator("svg[role=img]")).to_have_count(3)  # Both solvers' convergence, and the pairs.
        for text in ("D D*", "3bar x 3", "D D gamma"):
            expect(details).to_contain_text(text)
        for cell in page.locator("#map td a").all():
            cell.click()
            expect(details.locator("h2")).to_have_text(cell.get_attribute("title").split(":")[0])
        expect(page.locator("#systems")).to_contain_text(NAME)

        page.get_by_role("button", name="mass, MeV").click()
        masses = [float(text) for text in shown.locator("td:nth-last-child(4)").all_inner_texts() if text]
        assert masses == sorted(masses) != masses[::-1]
        page.get_by_label("Filter").fill("bound")
        expect(shown).to_have_count(1)
        page.get_by_label("Filter").fill("CCq~")
        page.get_by_label("Verdict").select_option("unbound")
        expect(shown).to_have_count(2)

        colour = "getComputedStyle(document.querySelector('#map a[title$=\": bound\"]')).backgroundColor"
        before = page.evaluate(colour)
        page.get_by_label("attraction").check()
        assert page.evaluate(colour) != before
    assert (faults, requests) == ([], [alone.as_uri()])


def test_a_report_replaces_its_own_files_but_never_the_users(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    mq.solve("cc~", spin=0, method="gaussian", out=tmp_path)
    assert "1 system: 1 confined" in mq.report(tmp_path).read_text()
    assert not (tmp_path / "figure1.pdf").exists()
    (tmp_path / "table2.tex").write_text("edited")
    with pytest.raises(mq.InputError, match=r"table2\.tex is not as a report left it"):
        mq.report(tmp_path)
    assert (tmp_path / "table2.tex").read_text() == "edited"


def test_a_history_is_drawn_against_its_own_threshold():
    run = mq.load(RUN)
    bound, trapped = run.find("ccq~q~", 0, 1), run.find("ccq~q~", 1, 1)
    assert convergence(bound.confirmation).average[-1] == pytest.approx(-bound.binding_mev, abs=1)
    level = trapped.trapped_levels[-1]
    assert convergence(trapped).y[-1] == pytest.approx(level.epsilon * level.omega_mev, abs=1e-3)


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=120))
def test_the_moving_average_is_the_mean_of_41_points(values):
    means = [np.mean(values[max(k - 20, 0) : k + 21]) for k in range(len(values))]
    assert moving_average(np.array(values)) == pytest.approx(means, abs=1e-9)


def test_hadron_names_become_their_symbols():
    names = ["Dbar*", "Xi_c'", "J/psi", "Omega_bbb*", "D(1P)"]
    assert list(map(latex.hadron, names)) == [
        r"\bar{D}^{*}",
        r"{\Xi}_{c}^{\prime}",
        r"{J/\psi}",
        r"{\Omega}_{bbb}^{*}",
        "{D}(1P)",
    ]

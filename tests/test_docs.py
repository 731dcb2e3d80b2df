"""The commands of the README and the tutorial run as they are written, and the manual builds."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run_page(page, folder, edit=lambda line: line):
    """Each line of its `sh` blocks, and its `python` blocks, which share their names. Returns what they printed."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    script = []
    for language, code in blocks:
        lines = [edit(line.replace("uv run ", "")) for line in code.splitlines() if "pytest" not in line]
        script += (
            [code] if language == "python" else [f"subprocess.run({line!r}, shell=True, check=True)" for line in lines]
        )
    done = subprocess.run(
        [sys.executable, "-u", "-c", "\n".join(["import subprocess", *script])],
        cwd=folder,
        env=os.environ | PATH,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def test_the_readme_runs(tmp_path):
    """With two of the 387 systems; test_landscape.py has them all."""
    printed = run_page(
        "README.md", tmp_path, lambda line: line.replace("scan pentaquarks", "scan cccqb~ -S 5/2 bbbqc~")
    )
    assert re.search(r"binding +14\.\d+ ± 0\.0\d MeV", printed)
    assert (tmp_path / "runs" / "landscape" / "index.html").exists()


@pytest.mark.slow
def test_the_tutorial_runs_and_gives_what_it_says(tmp_path):
    printed = run_page("docs/tutorial.md", tmp_path)
    bindings = [float(number) for number in re.findall(r"binding +(\S+) ±", printed)]
    assert bindings[:3] == pytest.approx([15.4, 15.4, 0], abs=0.3)
    assert 0 < bindings[3] < 5
    assert re.search(r"^bound .*^bound .*^resonance +10699\.", printed, re.M | re.S)
    assert {"tcc.png", "index.html"} <= {path.name for path in tmp_path.rglob("*")}


def test_the_manual_builds_with_no_warning(tmp_path):
    line = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(line, cwd=ROOT, env=os.environ | PATH, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "samples_mev" in (tmp_path / "python.html").read_text()

"""Measure the package, and write the tables of docs/performance.md.

    uv run python benchmarks/run.py [TABLE ...] [--peer-python PATH] [--deepquark FOLDER] [--baseline PATH] [--gpu]

Every ratio in a table comes from one run on the same cores. Use an idle Linux machine. The peers are optional:
--peer-python is a Python with NetKet 3.17, --deepquark a checkout of wlwuphy/DeepQuark and --baseline the
`multiquark` command of another installation.
"""

import argparse
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import baseline
import commands
import gpu
import growth
import kernels
import models
import rivals
import smatrix
from harness import cli

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
OWN = {
    "commands": commands.table,
    "kernels": kernels.table,
    "models": models.table,
    "smatrix": smatrix.table,
    "precision": growth.precision,
    "growth": growth.tenfold,
    "landscape": growth.landscape,
    "gpu": gpu.table,
}
PEERS = {"deepquark": rivals.deepquark, "sweep": rivals.sweep, "netket": rivals.netket, "baseline": baseline.table}
NEEDS = {
    "deepquark": ("peer_python", "deepquark"),
    "sweep": ("peer_python",),
    "netket": ("peer_python",),
    "baseline": ("baseline",),
    "gpu": ("gpu",),
}


def write(name, rows):
    """Replace the table that follows `<!-- name -->`."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]]
    print("\n".join(lines), end="\n\n", flush=True)
    table = f"<!-- {name} -->\n\n" + "\n".join(lines) + "\n"
    text = re.sub(rf"<!-- {name} -->\n\n(\|.*\n)*", lambda _: table, PAGE.read_text())
    PAGE.write_text(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(OWN | PEERS)}; by default, all")
    parser.add_argument("--peer-python", type=Path)
    parser.add_argument("--deepquark", type=Path)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="for each row beside the baseline")
    parser.add_argument("--gpu", action="store_true", help="this machine has a GPU")
    parser.add_argument("--out", type=Path, help="keep the landscape's run in this new folder")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(OWN | PEERS):
        parser.error(f"there is no table {unknown.pop()}")
    with TemporaryDirectory() as folder:
        os.environ["MULTIQUARK_CACHE"] = folder
        cli("thresholds ccc~c~ -S 2")  # Numba compiles its kernel once for each installation.
        for name in options.tables or OWN | PEERS:
            if missing := [need for need in NEEDS.get(name, ()) if not getattr(options, need)]:
                print(f"{name}: skipped, since it needs --{missing[0].replace('_', '-')}")
            else:
                write(name, list((OWN | PEERS)[name](options)))


if __name__ == "__main__":
    main()

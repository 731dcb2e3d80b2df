"""Beside the peers: the paper's own code, and the paper's network written in NetKet."""

import json
import re
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from harness import HERE, cli, figure, forget_compiled_code, probe, timed

import multiquark as mq
from multiquark.hamiltonian import quark_hamiltonian
from multiquark.models import Power
from multiquark.symmetry.parsing import parse_sector

BARYON, TETRAQUARK, PENTAQUARK = ("cqq", "0", "1/2"), ("ccq~q~", "0", "1"), ("bbqqb~", "0", "5/2")
SCHEDULE, ACCEPTED_VARIANCE = 2000, 2000
"""DeepQuark's fewest steps, and the variance in MeV² at which it stops."""
SEEDS = 9
"""A warm time is the median over these, since the steps that a solve needs vary with the seed."""
FIRST_GUESS = {"samples": 256, "rate": 0.05, "damping": 1e-3, "step": 0.7}
ALTERNATIVES = {"rate": (0.1, 0.025), "samples": (128, 512), "damping": (1e-4, 1e-2), "step": (0.5, 1.0)}
MOVES, PATIENCE = 10, 100
"""Between samples; and the multiple of our own time after which a multiquark's baseline is stopped."""


def _solve(system, options=""):
    return cli("solve {} -I {} -S {} {}".format(*system, options))


def deepquark(options):
    columns = []
    for system, arguments in ((PENTAQUARK, "bbqqb 2.5 0"), (TETRAQUARK, "ccqq 1 0")):
        with TemporaryDirectory() as folder:
            script = [options.peer_python, HERE / "peers" / "deepquark_steps.py", options.deepquark.resolve(), "AL1"]
            peer = timed([*script, *arguments.split()], cwd=folder)
        cli("thresholds {} -I {} -S {}".format(*system))
        forget_compiled_code()
        cold, runs = _solve(system), [_solve(system, f"--seed {seed}") for seed in range(SEEDS)]
        seconds, own = [run.seconds for run in runs], probe("sampling", system).result
        both = cold.seconds, median(seconds)
        step, sample = fmean(peer.result["steps"]), fmean(peer.result["sampling"]) / peer.result["samples"]
        cost = own["variance"] * own["seconds"]
        columns.append(
            {
                "": f"`{system[0]}`",
                "DeepQuark: a step, s": figure(step),
                "DeepQuark: its shortest schedule, extrapolated, s": figure(SCHEDULE * step),
                "ours: a whole `solve`, cold and warm, s": ", ".join(map(figure, both)),
                "ours: the fastest and the slowest warm seed, s": f"{figure(min(seconds))}, {figure(max(seconds))}",
                "**ratio, cold and warm**": ", ".join(figure(SCHEDULE * step / ours) for ours in both),
                "ours: the largest error, MeV": f"{max(run.result['error_mev'] for run in runs):.2f}",
                "peak MB: DeepQuark, ours": f"{peer.megabytes:,.0f}, {cold.megabytes:,.0f}",
                "DeepQuark: µs to draw a sample": figure(1e6 * sample),
                "ours: µs for an independent local energy": figure(1e6 * own["seconds"]),
                "ours: variance, MeV²": figure(own["variance"]),
                "ours: variance × time, MeV² s": figure(cost),
                "**ratio of that cost**, if DeepQuark had our variance": figure(sample / own["seconds"]),
                "the same, at the variance that it accepts": figure(ACCEPTED_VARIANCE * sample / cost),
            }
        )
    yield from ([label, *(column[label] for column in columns)] for label in columns[0])


def _exact_mev(system):
    return _solve(system, "--method gaussian --precision 0.05").result["mass_mev"]


def _baseline(options, system, exact_mev, settings, limit):
    h = quark_hamiltonian(parse_sector(*system), mq.load_model("AL1"))
    job = {
        "forms": h.pair_forms.tolist(),
        "turns": [(side * h.rearrangement(p.order)).tolist() for side in (1, -1) for p in h.group],
        "signs": [p.matrix.tolist() for _ in range(2) for p in h.group],
        "terms": [(h.pairs.index(t.pair), t.matrix.tolist(), isinstance(t.radial, Power), *t.radial) for t in h.terms],
        "exact": exact_mev / 1e3 - sum(h.masses),
    }
    script = [options.peer_python, HERE / "peers" / "netket_vmc.py"]
    return timed(script, json.dumps(job | settings | {"moves": MOVES, "limit": limit})).result


def _outcome(result):
    late = f"over {figure(result['training'])} ({figure(abs(result['excess_mev']))} MeV off)"
    return figure(result["training"]) if result["arrived"] else late if result["excess_mev"] < 1e5 else "diverged"


def sweep(options):
    """One setting at a time, keeping the best so far. A run stops once it is slower than that."""
    yield *FIRST_GUESS, "steps", "seconds"
    exact, best, limit = _exact_mev(BARYON), FIRST_GUESS, 120.0
    for change in [{}] + [{name: value} for name, values in ALTERNATIVES.items() for value in values]:
        result = _baseline(options, BARYON, exact, settings := best | change, limit)
        yield *settings.values(), result["steps"], _outcome(result)
        if result["arrived"]:
            best, limit = settings, result["training"]


def _best_settings():
    """From the recorded sweep."""
    page = (Path(__file__).parents[1] / "docs" / "performance.md").read_text()
    rows = re.findall(r"^\|" + r" (\d[\d.e-]*) \|" * 6 + "$", page.partition("<!-- sweep -->")[2], re.MULTILINE)
    best = min(rows, key=lambda row: float(row[-1]))
    return dict(zip(FIRST_GUESS, map(json.loads, best), strict=False))


def netket(options):
    yield "system", "NetKet, s", "our `paper` recipe, s", "our `fast` recipe, s", "NetKet / `fast`"
    for system in (BARYON, TETRAQUARK, PENTAQUARK):
        exact = _exact_mev(system)
        fast = probe("arrival", system, "fast", exact, 60).result
        limit = 120 if system == BARYON else PATIENCE * fast["training"]
        peer, paper = (
            _baseline(options, system, exact, _best_settings(), limit),
            probe("arrival", system, "paper", exact, limit).result,
        )
        ratio = "over " * (not peer["arrived"]) + figure(peer["training"] / fast["training"])
        yield f"`{system[0]}`", *map(_outcome, (peer, paper, fast)), ratio

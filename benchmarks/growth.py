"""How the cost grows with the precision, the walkers and the systems."""

from collections import Counter
from tempfile import TemporaryDirectory

from harness import cli, figure, probe

from multiquark import load_model
from multiquark.requests.targets import select

SYSTEM = ("bbqqb~", "0", "5/2")


def precision(options):
    yield "`solve bbqqb~ --precision 0.01`", "binding, MeV", "error, MeV", "remaining gain, MeV", "seconds", "peak MB"
    for method in ("vmc", "gaussian"):
        run = cli(f"solve bbqqb~ -I 0 -S 5/2 --precision 0.01 --method {method}")
        numbers = (f"{run.result[key]:.3f}" for key in ("binding_mev", "error_mev", "remaining_gain_mev"))
        yield method, *numbers, figure(run.seconds), round(run.megabytes)


def tenfold(options):
    yield "", "seconds", "ten times as many, seconds", "ratio", "peak MB", "ten times as many, MB"
    small, large = (probe("step", SYSTEM, walkers) for walkers in (128, 1280))
    yield _compared(
        "a step of `bbqqb~` with 128 walkers", small.result["seconds"], large.result["seconds"], small, large
    )
    systems = select(["tetraquarks"], load_model("AL1"))[:120]
    cli("hadrons")
    with TemporaryDirectory() as folder:
        runs = []
        for chosen in (systems[5::10], systems):
            with open(path := f"{folder}/{len(chosen)}.csv", "w") as file:  # noqa: PTH123
                file.writelines(f"{system.name},{system.isospin},{system.spin}\n" for system in chosen)
            runs.append(cli(f"scan {path} --method gaussian"))
    yield _compared("a `gaussian` scan of every tenth of 120 tetraquarks", runs[0].seconds, runs[1].seconds, *runs)


def _compared(label, seconds, tenfold_seconds, small, large):
    times = map(figure, (seconds, tenfold_seconds, tenfold_seconds / seconds))
    return label, *times, round(small.megabytes), round(large.megabytes)


def landscape(options):
    """With an empty cache. The run is stored, as a user's would be."""
    yield "command", "systems", "minutes"
    with TemporaryDirectory() as folder:
        run = cli(f"scan pentaquarks --out {options.out or folder}", cache=f"{folder}/cache")
    verdicts = Counter(result["verdict"] for result in run.result)
    yield (
        "`scan pentaquarks --out DIR`",
        ", ".join(f"{n} {v}" for v, n in sorted(verdicts.items())),
        f"{run.seconds / 60:.1f}",
    )

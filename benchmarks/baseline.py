"""Every command beside another installation of multiquark, such as an earlier release with its own libraries."""

from tempfile import TemporaryDirectory

from commands import compiles, jobs
from harness import COMMAND, cli, figure, forget_compiled_code


def table(options):
    """A solver's steps change with the rounding, and the machine's speed drifts. So the two take turns on each seed."""
    yield "command", "baseline, s", "ours, s", "ours / baseline"
    with TemporaryDirectory() as folder:
        caches = {command: f"{folder}/cache-{k}" for k, command in enumerate((options.baseline, COMMAND))}
        for command, cache in caches.items():
            cli("thresholds ccc~c~ -S 2", command, cache)  # Numba compiles its kernel once for each installation.
        yield _row("`hadrons`, the first time", caches, ["hadrons"])
        for line, _ in jobs(run := f"{folder}/run"):
            label = f"`{line.replace(run, 'RUN')}`"
            seeded = line.startswith(("solve", "scatter", "resonances", "scan"))
            lines = [line + f" --seed {seed}" * seeded for seed in range(options.seeds)]
            if line.startswith(("solve", "thresholds")):
                for command, cache in caches.items():  # So that any excited hadron is solved already.
                    cli(" ".join(["thresholds", *line.split()[1:6]]), command, cache)
            if compiles(line):
                yield _row(f"{label}, cold", caches, lines[:1] * min(2, options.seeds), cold=True)
            yield _row(label, caches, lines if seeded else lines * 3)


def _row(label, caches, lines, cold=False):
    """The mean seconds of each installation."""
    seconds = dict.fromkeys(caches, 0.0)
    for line in lines:
        for command, cache in caches.items():
            if cold:
                forget_compiled_code(cache)
            seconds[command] += cli(line, command, cache).seconds / len(lines)
    theirs, ours = seconds.values()
    return label, figure(theirs), figure(ours), f"{ours / theirs:.2f}"

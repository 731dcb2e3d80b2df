"""Every command, through the command line and through Python, from a meson to a hexaquark."""

from tempfile import TemporaryDirectory

from harness import cli, figure, forget_compiled_code, probe

# Of these, the network was tuned on bbqqb~ and cqqqs~, and its unbound path on bcq~q~ (1, 0).
SYSTEMS = [
    ("solve", "bs~", "0", "1", {}),
    ("solve", "bcs", "0", "3/2", {}),
    ("solve", "bcq~q~", "0", "1", {}),
    ("solve", "bbqqb~", "0", "5/2", {}),
    ("solve", "bcq~q~", "1", "0", {}),
    ("solve", "bcqqb~", "0", "5/2", {}),
    ("solve", "cqqqs~", "1/2", "3/2", {}),
    ("solve", "cs~", "0", "0", {"recipe": "paper", "precision": 0.5}),
    ("solve", "cqq", "0", "1/2", {"method": "collocation", "precision": 0.5}),
    ("solve", "bcq~q~", "0", "1", {"method": "gaussian"}),
    ("solve", "bbqqb~", "0", "5/2", {"method": "gaussian"}),
    ("solve", "cqqqs~", "1/2", "3/2", {"method": "gaussian"}),
    ("solve", "sqqqc~", "1/2", "1/2", {"method": "gaussian"}),
    ("solve", "qqqqc~", "1", "1/2", {"method": "auto"}),
    ("solve", "bbccss", "0", "3", {"method": "auto"}),
    ("thresholds", "bcsqc~", "1/2", "1/2", {}),
    ("scatter", "bsq~q~", "0", "0", {}),
    ("resonances", "ccq~q~", "1", "2", {}),
]


def jobs(folder):
    """Each as a line and as a call."""
    for command, system, isospin, spin, options in SYSTEMS:
        line = f"{command} {system} -I {isospin} -S {spin}" + "".join(f" --{k} {v}" for k, v in options.items())
        yield line, f"mq.{command}({system!r}, {isospin!r}, {spin!r}, **{options})"
    cli(f"scan ccq~q~ --out {folder}")
    yield "scan QQQ~Q~", "mq.scan('QQQ~Q~')"
    yield f"report {folder}", f"mq.report({folder!r})"
    yield "hadrons", "mq.hadrons()"
    yield "models", "mq.models()"


def compiles(line):
    """Whether it runs the network."""
    return line.startswith("solve") and "gaussian" not in line and "auto" not in line


def table(options):
    yield "command", "cold, s", "warm, s", "Python, s", "again, s", "import", "compile", "arithmetic", "peak MB"
    first = cli("hadrons")
    yield "`hadrons`, the first time", figure(first.seconds), *[""] * 6, round(first.megabytes)
    with TemporaryDirectory() as folder:
        for line, call in jobs(folder):
            forget_compiled_code()
            python = probe("twice", call)  # This also solves any excited hadron, so that the others do not.
            once, again = python.result
            forget_compiled_code()
            cold = cli(line)
            warm = cli(line) if compiles(line) else cold
            whole = python.seconds - again
            shares = (python.importing, whole - python.importing - again, again)
            seconds = map(figure, (cold.seconds, warm.seconds, once, again))
            label = f"`{line.replace(folder, 'RUN')}`"
            yield label, *seconds, *(f"{min(max(s / whole, 0), 1):.0%}" for s in shares), round(cold.megabytes)

"""The network on a GPU, beside the CPU of the same machine."""

from harness import cli, figure, forget_compiled_code

LINES = ["solve bbqqb~ -I 0 -S 5/2", "solve cqqqs~ -I 1/2 -S 3/2", "solve bbqqb~ -I 0 -S 5/2 --precision 0.02"]
DEVICES = ("gpu", "cpu")


def table(options):
    columns = ("cold and warm, s", "binding, MeV")
    yield "command", *(f"{device.upper()}: {column}" for device in DEVICES for column in columns)
    for line in LINES:
        cli(" ".join(["thresholds", *line.split()[1:6]]))  # So that its hadrons are solved already.
        yield f"`{line}`", *(cell for device in DEVICES for cell in _cells(f"{line} --device {device}"))


def _cells(line):
    forget_compiled_code()
    cold, warm = cli(line), cli(line)
    binding = "{binding_mev:.2f} ± {error_mev:.2f}".format_map(warm.result)
    return f"{figure(cold.seconds)}, {figure(warm.seconds)}", binding

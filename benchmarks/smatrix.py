"""The S matrix, and verdicts from channel functions."""

from harness import cli, figure

LINES = [
    "resonances ccq~q~ -I 0 -S 1",
    "resonances cqqqc~ -I 1/2 -S 1/2",
    "solve bbbbs~ -I 0 -S 1/2 --method auto",
    "solve qqqqqq -I 0 -S 1",
]


def table(options):
    yield "command", "the first time, s", "again, s", "peak MB"
    for line in LINES:
        first, again = cli(line), cli(line)
        yield f"`{line}`", figure(first.seconds), figure(again.seconds), round(max(first.megabytes, again.megabytes))

"""Time a fresh process, start-up included."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

HERE = Path(__file__).parent
COMMAND = str(Path(sys.executable).with_name("multiquark"))
ZSTD_MAGIC = bytes.fromhex("28b52ffd")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process. It is never below that of this one, so nothing is solved here."""
    importing: float
    """Seconds, if the process ran with `-X importtime`."""
    result: Any
    """The JSON that it printed last."""


def timed(arguments, stdin="", **options):
    with TemporaryFile("w+") as source, TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        source.write(stdin)
        source.seek(0)
        started = time.perf_counter()
        with subprocess.Popen(
            list(map(str, arguments)), stdin=source, stdout=output, stderr=errors, **options
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        text, log = output.read(), errors.read()
    if status:
        raise RuntimeError(f"{arguments} failed:\n{log[-2000:]}")
    importing = sum(map(int, re.findall(r"^import time: +(\d+)", log, re.MULTILINE))) / 1e6
    starts = [match.start() for match in re.finditer(r"^[{\[]", text, re.MULTILINE)]
    return Timing(seconds, usage.ru_maxrss / 1024, importing, json.loads(text[starts[-1] :]) if starts else None)


def cli(line, command=COMMAND, cache=None):
    return timed([command, *line.split(), "--json"], env=os.environ | ({"MULTIQUARK_CACHE": cache} if cache else {}))


def probe(name, *arguments):
    """A function of probes.py."""
    return timed([sys.executable, "-X", "importtime", HERE / "probes.py", name, json.dumps(arguments)])


def forget_compiled_code(cache=None):
    """JAX's programs alone, which in this release are the entries that hold a zstd frame after their checksum."""
    folder = Path(cache or os.environ["MULTIQUARK_CACHE"])
    shutil.rmtree(folder / "jax", ignore_errors=True)
    for entry in folder.glob("entries/*"):
        if entry.read_bytes()[32:].startswith(ZSTD_MAGIC):
            entry.unlink()


def figure(number):
    """To two digits, or as a whole number."""
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 10 else f"{number:#.2g}".rstrip(".")

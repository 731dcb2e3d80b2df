"""Put a report's files in a folder, without replacing anything that the user wrote or changed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from multiquark.errors import InputError
from multiquark.files import write_whole, writing_to
from multiquark.progress import Listener
from multiquark.reporting import figures, page, tables
from multiquark.results.run import Run

PAGE, LEDGER = "index.html", ".report.json"


def write_report(run: Run, folder: Path, listener: Listener | None = None) -> Path:
    if not (run or run.resonances):
        raise InputError("This run has no finished system yet: run its command again, and then the report.")
    files = tables.files(run, listener) | figures.files(run)
    files[PAGE] = page.render(run, sorted(files)).encode()
    with writing_to(folder):
        ledger, ours = folder / LEDGER, set[str]()
        with suppress(FileNotFoundError, ValueError, TypeError):
            ours = set(json.loads(ledger.read_bytes()))
        ours |= {_stamp(name, content) for name, content in files.items()}
        for name in files:
            if (folder / name).exists() and _stamp(name, (folder / name).read_bytes()) not in ours:
                raise InputError(f"{folder / name} is not as a report left it: move it, or write elsewhere with --out.")
        write_whole(ledger, json.dumps(sorted(ours)).encode())
        for name, content in files.items():
            write_whole(folder / name, content)
        for path in folder.glob("*.pdf"):  # A figure that no longer has anything to show.
            if path.name not in files and _stamp(path.name, path.read_bytes()) in ours:
                path.unlink()
    return folder / PAGE


def _stamp(name: str, content: bytes) -> str:
    return f"{name} {hashlib.sha256(content).hexdigest()}"

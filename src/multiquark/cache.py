"""Results and compiled code that are worth keeping between runs.

An entry is filed under its name and the package's source, and begins with a checksum of those and of its content. So
whatever is stale, damaged or out of reach reads as missing, and the folder may be deleted or read-only at any time.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any
lazy import json
lazy import re
lazy from hashlib import sha256
lazy from pathlib import Path

lazy from platformdirs import user_cache_path

lazy from multiquark.files import user_path, write_whole

MAX_BYTES = 500_000_000
MIN_ENTRY_BYTES = 25_000
"""A smaller entry counts as this large, which bounds the number of files too."""
OUR_FILES = {
    "entries/*": r"[0-9a-f]{64}\.multiquark|\.[0-9a-f]{16}\.part",
    # Releases up to 0.5 wrote these.
    "jax/*": r"[0-9a-f]{64}",
    "hadrons-[0-9]/" + 20 * "[0-9a-f]" + "/*": r".+(-\d+){4}\.json",
    "pdg-*": r"pdg-\d+\.\d+\.\d+\.json",
}
"""Where they lie, and their names. The folder may hold a user's own files as well, which are never removed."""
JAX_FILES = {"jax/*-cache": r".+-[0-9a-f]{64}-cache"}
"""Releases up to 0.3 kept JAX's own cache. In a folder that a user has chosen, such files may be the user's."""

_PACKAGE = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
_IMPORTED_NS = time.time_ns()
_IMPORTED_INODE = os.path.exists(__file__) and os.stat(__file__).st_ino  # noqa: PTH110, PTH116
"""It shows if an older copy of the package has since been moved or linked into this one's place."""
_source_changed = False
_bytes_until_trim = 0


def read(name: str) -> Any:
    """The stored JSON value, or None."""
    content = read_bytes(name)
    return None if content is None else json.loads(content)


def write(name: str, value: object) -> None:
    write_bytes(name, json.dumps(value).encode())


def read_bytes(name: str, sources: tuple[str, ...] = ()) -> bytes | None:
    """The stored content, or None. It depends on the files `sources` of the package, or by default on all of them."""
    _check_source(int(time.monotonic()), len(sys.modules))
    if not _source_changed:
        with suppress(OSError):
            path = _path(name, sources)
            stored = path.read_bytes()
            if stored == _with_checksum(path, content := stored[sha256().digest_size :]):
                with suppress(OSError):
                    os.utime(path)  # Which marks it as recently used.
                return content
    return None


def write_bytes(name: str, content: bytes, sources: tuple[str, ...] = ()) -> None:
    global _bytes_until_trim
    if not source_digest():
        return
    with suppress(OSError):
        _bytes_until_trim -= max(len(content), MIN_ENTRY_BYTES)
        if _bytes_until_trim < 0:  # So at a process's first write, and seldom after that.
            _bytes_until_trim = MAX_BYTES // 20
            _trim(cache_folder())
        path = _path(name, sources)
        write_whole(path, _with_checksum(path, content))


def cache_folder() -> Path:
    """Raises OSError if there is none."""
    if chosen := os.environ.get("MULTIQUARK_CACHE"):
        return user_path(chosen)
    with suppress(RuntimeError):
        if (usual := user_cache_path("multiquark")).is_absolute():
            return usual
    raise FileNotFoundError("This user has no home folder.")


def _path(name: str, sources: tuple[str, ...]) -> Path:
    key = sha256(repr((name, _digest(sources))).encode()).hexdigest()
    return cache_folder() / "entries" / f"{key}.multiquark"


def _with_checksum(path: Path, content: bytes) -> bytes:
    return sha256(path.name.encode() + content).digest() + content


def _trim(folder: Path) -> None:
    """Keep the most recently used entries that fit. Other processes may read, write and trim at the same time."""
    entries, ours = [], OUR_FILES if os.environ.get("MULTIQUARK_CACHE") else OUR_FILES | JAX_FILES
    for place, names in ours.items():
        for path in folder.glob(place):
            with suppress(OSError):
                if re.fullmatch(names, path.name):
                    status = path.lstat()
                    entries.append((status.st_mtime_ns, max(status.st_size, MIN_ENTRY_BYTES), path))
    room = MAX_BYTES
    for _, size, path in sorted(entries, reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                path.unlink()


def source_digest() -> str | None:
    """A hash of the package's code and models, wherever they lie; or None if they may have changed since its import.

    Modules are loaded as they are needed, so after a change the process may hold both old and new code.
    """
    return _digest(()) if _is_unchanged() else None


@cache
def _digest(sources: tuple[str, ...]) -> str:
    hashes = _first_look()[1]
    return sha256(repr([(name, hashes[name]) for name in sources or sorted(hashes)]).encode()).hexdigest()


@cache
def _first_look() -> tuple[dict[str, int], dict[str, str]]:
    """When each source file was last changed, and its hash."""
    times = dict(_change_times(_PACKAGE))
    if "cache.py" not in times or any(map(_has_lost_or_gained, {Path(_PACKAGE, name).parent for name in times})):
        raise FileNotFoundError("The source that was imported is not all there.")
    return times, {name: sha256(Path(_PACKAGE, name).read_bytes()).hexdigest() for name in times}


def _is_unchanged() -> bool:
    """Once false, always false."""
    global _source_changed
    try:
        times = _first_look()[0]
        same = times == dict(_change_times(_PACKAGE)) and Path(__file__).stat().st_ino == _IMPORTED_INODE
        if not same or any(map(_is_after_import, times.values())):
            _source_changed = True
    except OSError:
        _source_changed = True
    return not _source_changed


def _has_lost_or_gained(folder: Path) -> bool:
    """Whether something in it was removed or renamed since the import, unless Python's own bytecode explains that."""
    return _is_after_import(_changed_ns(folder)) and not any(
        _is_after_import(_changed_ns(bytecode)) for bytecode in folder.glob("__pycache__")
    )


def _changed_ns(path: Path | os.DirEntry[str]) -> int:
    """The inode's time, which a copy that keeps a file's own time cannot set back. Windows lacks it."""
    return path.stat().st_mtime_ns if os.name == "nt" else path.stat().st_ctime_ns


def _is_after_import(stamp_ns: int) -> bool:
    """Or may be: a file's time lags the clock by up to 10 ms, and some file systems round it down to 2 s."""
    return stamp_ns + (10**7 if stamp_ns % 10**9 else 2 * 10**9) >= _IMPORTED_NS


def _change_times(folder: str, prefix: str = "") -> Iterator[tuple[str, int]]:
    for entry in list(os.scandir(folder)):
        if entry.name.startswith((".", "__pycache__")):
            continue
        if entry.is_dir():
            yield from _change_times(entry.path, f"{prefix}{entry.name}/")
        elif entry.name.endswith((".py", ".toml")):
            yield prefix + entry.name, _changed_ns(entry)


@lru_cache(1)
def _check_source(second: int, modules: int) -> None:
    """The check takes far longer than a read, so reads repeat it only in a new second or after a new import."""
    _is_unchanged()

"""A run is a folder: a manifest, and a JSON record and an array file for each result. See docs/runs.md."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

lazy from filelock import FileLock

from multiquark.errors import InputError, StorageError
from multiquark.files import user_path, write_whole, writing_to
from multiquark.runs.archive import Entry

FORMAT, VERSION = "multiquark run", 1


class Store:
    """A key names one calculation. A slot is a system in a model, and holds the key last asked for."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = user_path(folder)
        self._manifest, self._systems = self.folder / "manifest.json", self.folder / "systems"

    def ask(self, keys: Mapping[str, str]) -> None:
        """Make these keys their slots' current ones, creating the run if need be."""
        with writing_to(self.folder):
            if keys.items() <= (self._listed() or {}).items():
                return
            self._systems.mkdir(parents=True, exist_ok=True)
            with self._lock():
                slots = (self._listed() or self._relisted()) | dict(keys)
                write_whole(self._manifest, _encoded({"format": FORMAT, "version": VERSION, "current": slots}))

    def current(self) -> dict[str, str]:
        """Each slot's key, whether its result is there yet or not."""
        if slots := self._listed() or self._relisted():
            return slots
        raise InputError(f"{self.folder} holds no run: give the folder that --out named in solve or scan.")

    def every_key(self) -> list[str]:
        """Oldest first."""
        return [path.stem for path in sorted(self._systems.glob("*.json"), key=lambda path: path.stat().st_mtime)]

    def read(self, key: str) -> Entry | None:
        """None unless both files are there, whole."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads(self._path(key, "json").read_bytes())
            arrays = self._path(key, "npz").read_bytes() if record["sha256"] else b""
            if record["key"] == key and (entry := Entry(record, arrays)).is_whole():
                return entry
        return None

    def write(self, entry: Entry) -> None:
        """The record goes last, so its presence means that the result is whole. A finished result is never replaced."""
        key = entry.record["key"]
        with writing_to(self.folder), self._lock():
            if (present := self.read(key)) and (present.finished or (present.arrays and not entry.arrays)):
                return
            if entry.arrays:
                write_whole(self._path(key, "npz"), entry.arrays)
            write_whole(self._path(key, "json"), _encoded(entry.record))

    def keep(self, entry: Entry, result: object) -> None:
        """Write it. If that fails, the error carries the result."""
        try:
            self.write(entry)
        except StorageError as error:
            error.result = result
            raise

    @property
    def resuming_hint(self) -> str:
        return f"What was done is in {self.folder}, and the same command goes on."

    def _path(self, key: str, suffix: str) -> Path:
        return self._systems / Path(f"{key}.{suffix}").name

    def _lock(self) -> FileLock:
        return FileLock(self._systems / ".lock")

    def _listed(self) -> dict[str, str] | None:
        """None if the manifest is missing or damaged."""
        try:
            manifest = json.loads(self._manifest.read_bytes())
        except ValueError:
            if (self._systems / ".lock").exists() or self._relisted():
                return None
            manifest = None
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read {self._manifest} ({error.strerror}): check its permissions.") from None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise InputError(f"{self._manifest} belongs to another program: choose another folder.")
        if manifest.get("version") != VERSION:
            raise InputError(
                f"{self.folder} has format version {manifest.get('version')}, and this release reads {VERSION}: "
                "upgrade multiquark."
            )
        slots = manifest.get("current")
        return slots if isinstance(slots, dict) and all(isinstance(key, str) for key in slots.values()) else None

    def _relisted(self) -> dict[str, str]:
        return {entry.record["slot"]: key for key in self.every_key() if (entry := self.read(key))}


def _encoded(value: object) -> bytes:
    return json.dumps(value, indent=1).encode()

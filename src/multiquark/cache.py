"""Results that are worth keeping between runs. The cache may be deleted, damaged or read-only at any time."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from multiquark.files import write_whole


def cache_folder() -> Path:
    return Path(os.environ.get("MULTIQUARK_CACHE") or user_cache_path("multiquark"))


def read(name: str) -> Any:
    """The stored value, or None."""
    with suppress(OSError, ValueError):
        return json.loads((cache_folder() / name).read_text())
    return None


def write(name: str, value: object) -> None:
    with suppress(OSError):
        write_whole(cache_folder() / name, json.dumps(value).encode())

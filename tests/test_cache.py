"""No cache may change a result or stop a run, and none grows without bound."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest

from multiquark import cache
from multiquark.solvers.gaussian import lanes


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIQUARK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(folder):
    return sorted(folder.glob("entries/*"))


def test_any_changed_byte_or_lost_end_reads_as_missing(folder):
    cache.write("J/psi", {"mass": 3101.26})
    (path,) = entries(folder)
    assert cache.read("J/psi") == {"mass": 3101.26}
    good = path.read_bytes()
    for k in range(len(good)):
        for damaged in (good[:k], good[:k] + bytes([good[k] ^ 1]) + good[k + 1 :]):
            path.write_bytes(damaged)
            assert cache.read("J/psi") is None


def test_an_entry_copied_over_another_reads_as_missing(folder):
    cache.write("eta_c", 3005)
    cache.write("J/psi", 3101)
    shutil.copy(*entries(folder))
    assert (cache.read("eta_c"), cache.read("J/psi")) in [(3005, None), (None, 3101)]


def test_a_user_with_no_home_or_a_file_for_a_folder_has_no_cache(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    folder.touch()
    cache.write("J/psi", 3101)
    assert cache.read("J/psi") is None
    for name in ("MULTIQUARK_CACHE", "HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    cache.write("J/psi", 3101)
    assert cache.read("J/psi") is None
    assert list(folder.parent.iterdir()) == [folder]


@pytest.fixture
def room_for_five(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 4 * cache.MIN_ENTRY_BYTES)  # The newest is written after the trim.
    monkeypatch.setattr(cache, "_bytes_until_trim", 0)


def test_the_least_recently_used_entries_go_and_a_users_files_stay(folder, room_for_five):
    earlier = ["jax/" + "a" * 64, "hadrons-3/" + "b" * 20 + "/cc~-0-2-0-1.json", "pdg-1.1.2.json"]
    own = ["jax/notes", f"jax/jit_f-{64 * 'a'}-cache", "entries/notes", "hadrons-3/fit.json", "pdg-2024.json", "a" * 64]
    for name in earlier + own:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    for k in range(9):
        time.sleep(0.02)
        cache.write(str(k), k)
        assert cache.read("0") == 0
    assert [k for k in range(9) if cache.read(str(k)) == k] == [0, 5, 6, 7, 8]
    assert [name for name in earlier + own if (folder / name).exists()] == own


def test_writers_that_trim_each_others_entries_read_right_or_nothing(folder, room_for_five):
    def wrong(k):
        cache.write(str(k % 9), k % 9)
        return cache.read(str(k % 9)) not in (None, k % 9)

    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(wrong, range(100)))
    assert 0 < len(entries(folder)) < 9


@pytest.fixture
def python(tmp_path, folder):
    """Runs code beside a new copy of the package's cache module, with one model and one more module."""

    def run(code, place="one"):
        if not (package := tmp_path / place / "multiquark").exists():
            (package / "models").mkdir(parents=True)
            for name in ("cache.py", "files.py", "errors.py", "units.py", "models/AL1.toml"):
                shutil.copy(Path(cache.__file__).parent / name, package / name)
            (package / "__init__.py").touch()
        time.sleep(0.02)
        start = f"from multiquark import cache\nimport os, pathlib\nhere = pathlib.Path({str(package)!r})\n"
        settings = os.environ | {"PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", start + code], env=settings, text=True).split()

    return run


def test_entries_follow_the_content_of_the_source_and_not_its_place(python, tmp_path):
    show = "print(cache.source_digest(), cache.read('a'), cache.read_bytes('b', ('units.py',)))"
    first = python("cache.write('a', 1); cache.write_bytes('b', b'2', ('units.py',));" + show)
    assert first[1:] == ["1", "b'2'"]
    assert python(show, "two") == first
    (tmp_path / "two/multiquark/models/AL1.toml").write_text("")
    digest, *values = python(show, "two")
    assert (digest in (first[0], "None"), values) == (False, ["None", "b'2'"])
    (tmp_path / "two/multiquark/units.py").write_text("")
    assert python(show, "two")[1:] == ["None", "None"]


CHANGES = {
    "edited": "(here / 'units.py').write_text('')",
    "backdated": "(here / 'units.py').write_text(''); os.utime(here / 'units.py', (1, 1))",
    "after a first use": "cache.read('a'); (here / 'models/AL1.toml').write_text('')",
    "removed": "(here / 'units.py').unlink()",
    "swapped": "here.parent.rename(here.parent.with_name('old')); here.parent.with_name('two').rename(here.parent)",
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_of_the_source_after_the_import_turns_the_cache_off(python, folder, change):
    python("cache.write('a', 1)", "two")
    assert python(change + "; cache.write('b', 2); print(cache.source_digest(), cache.read('a'))") == ["None", "None"]
    assert len(entries(folder)) == 1


def doubled(values):
    values[0] *= 2


@pytest.fixture
def compilations():
    """Runs a new copy of a small kernel, and counts Numba's compilations."""

    def run(*kinds):
        kernel = lanes.compiled(doubled)
        with numba.core.event.install_recorder("numba:compile") as recorder:
            for kind in kinds or [float]:
                kernel(values := np.ones(1, kind))
                assert values[0] == 2
        return len(recorder.buffer) // 2

    return run


def test_a_kernel_is_compiled_once_for_its_types_and_settings(folder, compilations, monkeypatch):
    settings = dict(vars(numba.config)), dict(os.environ)
    assert [compilations(), compilations(), compilations(int, float, int)] == [1, 0, 1]
    assert (vars(numba.config), os.environ) == settings
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    assert compilations() == 1


def test_a_damaged_kernel_is_compiled_again(folder, compilations):
    compilations()
    (path,) = entries(folder)
    for damaged in (b"", path.read_bytes().replace(b"ELF", b"elf")):
        path.write_bytes(damaged)
        assert [compilations(), compilations()] == [1, 0]


def test_a_kernel_runs_with_nowhere_to_write(folder, compilations, monkeypatch):
    folder.touch()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert compilations() == 1


def test_a_kernel_runs_with_a_full_quota(folder, compilations):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        count = compilations()
        cache.write("long", 100 * [0])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (count, entries(folder)) == (1, [])


@pytest.mark.slow
def test_the_kernel_follows_its_own_two_files_alone(folder, tmp_path):
    package = shutil.copytree(Path(cache.__file__).parent, tmp_path / "multiquark")
    code = """
import multiquark as mq, numba
with numba.core.event.install_recorder("numba:compile") as recorder:
    print(mq.solve("cc~", spin=1, method="gaussian").mass_mev, bool(recorder.buffer))
"""
    printed = []
    for edited in ("units.py", "units.py", "solvers/gaussian/lanes.py"):
        with (package / edited).open("a") as file:
            file.write("\n")
        time.sleep(0.02)
        settings = os.environ | {"PYTHONPATH": str(tmp_path)}
        printed.append(subprocess.check_output([sys.executable, "-c", code], env=settings, text=True).split())
    mass = printed[0][0]
    assert printed == [[mass, "True"], [mass, "False"], [mass, "True"]]

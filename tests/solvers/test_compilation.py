"""Stored programs must be the ones that would have been compiled."""

import os
import subprocess
import sys
from typing import NamedTuple

import jax
import numpy as np
import pytest

from multiquark.models.radial import Cored
from multiquark.solvers.neural.compilation import Program

X = np.arange(4, dtype=np.float32)
SOLVE = """
import jax, multiquark as mq
traced = set()
jax.monitoring.register_event_duration_secs_listener(lambda event, seconds, fun_name=0, **_: traced.add(fun_name))
print(mq.solve("bc~", spin=1, precision=0.5).mass_mev, "apply_hamiltonian" in traced)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIQUARK_CACHE", str(tmp_path))
    return tmp_path / "jax"


@pytest.fixture
def doubled():
    def doubled(x):
        doubled.traces += 1
        return 2 * x

    doubled.traces = 0
    return doubled


def test_a_warm_run_traces_nothing_and_gives_the_cold_digits_on_any_number_of_cores(folder):
    def solved(**settings):
        done = subprocess.run([sys.executable, "-c", SOLVE], env=os.environ | settings, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    mass, traced = solved()
    assert (traced, solved(PJRT_NPROC="1")) == ("True", [mass, "False"])


def test_the_users_own_jax_cache_leaves_no_broken_program_in_ours(folder):
    code = """
import numpy, jax.numpy
from multiquark.solvers.neural.compilation import Program
print(Program(lambda x: jax.numpy.exp(x) + 1)(numpy.zeros(1, "f4")))
"""
    own = {"JAX_COMPILATION_CACHE_DIR": str(folder.parent / "own"), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    for ours in ("first", "second", "second"):
        settings = os.environ | own | {"MULTIQUARK_CACHE": str(folder.parent / ours)}
        assert subprocess.check_output([sys.executable, "-c", code], env=settings, text=True) == "[2.]\n"


def test_each_shape_and_type_has_its_own_program(folder, doubled):
    inputs = [X, X[:2], X.astype(np.int32)]
    for _ in range(2):
        jax.clear_caches()
        for x in inputs:
            np.testing.assert_array_equal(Program(doubled)(x), 2 * x, strict=True)
    assert doubled.traces == len(inputs)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:900] + bytes(9) + b[909:]])
def test_a_damaged_program_is_compiled_again(folder, doubled, damage):
    Program(doubled)(X)
    (path,) = folder.iterdir()
    path.write_bytes(broken := damage(path.read_bytes()))
    assert Program(doubled)(X).tolist() == [0, 2, 4, 6]
    assert path.read_bytes() != broken


def test_a_users_function_or_radial_form_that_has_changed_is_not_taken_from_the_store(folder):
    class Linear(NamedTuple):
        strength: float

        def __call__(self, r):
            return factor * self.strength * r

    terms = jax.tree_util.Partial(lambda r: factor * r), Linear(X[1]), Cored(Linear(X[1]), np.float32(1e-3))
    for factor in (2, 3):
        jax.clear_caches()
        assert [Program(lambda term, r: term(r))(term, X)[1] for term in terms] == [factor] * 3

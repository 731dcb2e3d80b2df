"""Stored programs must be the ones that would have been compiled."""

import os
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from exact import two_bodies

import multiquark as mq
from multiquark.hamiltonian import Field, quark_hamiltonian
from multiquark.models import Cored, Power, Table
from multiquark.solution import Goal
from multiquark.solvers.gaussian import GaussianSolver
from multiquark.solvers.neural import NeuralSolver
from multiquark.solvers.neural.compilation import Program
from multiquark.symmetry.parsing import parse_sector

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
    return tmp_path / "entries"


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


@pytest.mark.parametrize(
    ("setting", "value"), [("jax_disable_most_optimizations", True), ("jax_optimization_level", "O3")]
)
def test_each_setting_of_jax_has_its_own_program(folder, doubled, setting, value):
    program, usual = Program(doubled), jax.config.values[setting]
    program(X)
    jax.config.update(setting, value)
    try:
        program(X)
    finally:
        jax.config.update(setting, usual)
    assert len(list(folder.iterdir())) == 2


def test_a_program_is_filed_under_the_flags_that_xla_has_read(folder):
    code = """
import os, numpy, jax
from multiquark.solvers.neural.compilation import Program
jax.jit(lambda x: x + 1)(0)
os.environ.pop("XLA_FLAGS")
Program(lambda x: x / 3)(numpy.ones(1, "f4"))
"""
    for flags in ("--xla_cpu_enable_fast_math=true", ""):
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"XLA_FLAGS": flags}, check=True)
    assert len(list(folder.iterdir())) == 2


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


@pytest.mark.parametrize(
    "wrapped", [pytest.param(lambda function: function, marks=pytest.mark.slow), jax.jit], ids=["plain", "jitted"]
)
@pytest.mark.slow
def test_a_function_term_has_the_table_that_it_reads_now(al1, wrapped):
    """JAX leaves so large a table out of a program's text. It is constant, so it only shifts the ηc of 3005.25 MeV."""
    r, table = np.linspace(0, 30, 300), np.zeros(300)
    interpolated = wrapped(lambda distance: jnp.interp(distance, r, table))

    def tabulated(positions, quarks):
        return interpolated(jnp.linalg.norm(positions[0] - positions[1]))

    model = replace(al1, terms=(*al1.terms, mq.FunctionTerm("table", tabulated, bodies=2)))
    states = {}  # The first stays alive, as in a sweep.
    for constant in (0.1, 0.2):
        table[:] = constant
        states[constant] = mq.solve("cc~", 0, 0, model=model)
    for constant, state in states.items():
        assert state.mass_mev == pytest.approx(3005.25 + 1000 * constant, abs=0.1 + 3 * state.error_mev)


def test_a_subclass_of_a_term_is_neither_cached_nor_stored(al1, tmp_path):
    class Constant(mq.PairTerm):
        def radial(self, a, b, masses):
            return Power(constant, 0)

    model = replace(al1, terms=(*al1.terms, Constant("shift", "power")))
    for constant in (0.1, 0.2):
        state = mq.solve("cc~", 0, 0, model=model, method="gaussian")
        assert state.mass_mev == pytest.approx(3005.25 + 1000 * constant, abs=0.1)
        lowest = mq.thresholds("ccc~c~", 0, 0, model=model)[0]
        assert lowest.mass_mev == pytest.approx(2 * state.mass_mev, abs=0.2)
    with pytest.raises(mq.InputError, match="cannot store"):
        mq.solve("cc~", 0, 0, model=model, out=tmp_path)


def local_potentials(hamiltonian):
    """Each part of the potential at the network's first walkers."""
    solver, rng = NeuralSolver(), np.random.default_rng(0)
    walk = solver.walk(solver.layout(hamiltonian, 1), rng)
    batch = walk.look([walk.layout.parameters(solver.recipe.width, 0, rng)])
    return (batch.parts[0, 1:] * batch.amplitudes[0]).sum(axis=1)


@pytest.mark.slow
def test_one_hamiltonian_follows_the_users_code_from_call_to_call():
    class Bump(NamedTuple):
        range: float
        cusp = 0.0
        tail = None

        def __call__(self, r):
            return height * r.__array_namespace__().exp(-((r / self.range) ** 2))

    pairwise = two_bodies(Power(1.0, 2), Bump(1.0))
    with_field = replace(pairwise, fields=(Field("field", np.eye(1), lambda r: jnp.asarray(height)),))
    bumps, levels = [], []
    for height in (0.0, 0.001, 0.002):
        _, bump, field = local_potentials(with_field)
        np.testing.assert_allclose(field, height, rtol=1e-5)
        bumps.append(bump)
        levels.append(GaussianSolver()(pairwise, Goal(1e-7))[0].energy.value)
    assert bumps[1].mean() > 0
    assert bumps[2].mean() == pytest.approx(2 * bumps[1].mean(), rel=0.01)
    assert levels[2] - levels[1] == pytest.approx(levels[1] - levels[0], rel=0.01)
    assert levels[1] - levels[0] > 1e-4


def test_terms_of_one_name_keep_their_own_tables(al1):
    h, r = quark_hamiltonian(parse_sector("cc~", 0, 0), al1), np.array([0.0, 1.0])
    tables = [replace(h.terms[0], name="table", radial=Table(1.0, r, np.full(2, level))) for level in (0.1, 0.3)]
    potentials = local_potentials(replace(h, terms=(*h.terms, *tables)))
    np.testing.assert_allclose(potentials[len(h.terms) :].sum(axis=0), 0.4, rtol=1e-5)


def test_one_stored_program_serves_every_flux_tube(folder, al1):
    """The excess energy is linear in the string's share."""
    system, excesses = parse_sector("bcs", 0, "3/2"), []
    for share in (0.8, 0.9, 1.0):
        excesses.append(local_potentials(quark_hamiltonian(system, replace(al1, flux_tube=share)))[-1])
    assert len(list(folder.iterdir())) == 1
    assert (excesses[1] - excesses[0]).min() > 0
    np.testing.assert_allclose(excesses[2] - excesses[1], excesses[1] - excesses[0], atol=1e-5)

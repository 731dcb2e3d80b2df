"""A solve shares its process: with other threads, with forks, and with the user's settings."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

import multiquark as mq
from multiquark import threads
from multiquark.solvers.gaussian import basis
from multiquark.solvers.neural.devices import Batches, find_devices

needs_two_cores = pytest.mark.skipif(os.process_cpu_count() < 2, reason="needs two cores")


def python(code, **settings):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | settings, text=True, timeout=120).splitlines()


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_gets_its_threads_back_when_the_last_of_two_solves_ends(request):
    def set_blas(count):
        with ThreadPoolExecutor(1) as pool:  # A thread that lives on would keep the limit to itself.
            pool.submit(threadpool_limits, count, "blas").result()

    request.addfinalizer(partial(set_blas, max(blas_threads())))
    set_blas(2)
    first, second = threads.one_blas_thread(), threads.one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        with first:
            other.submit(second.__enter__).result()
        assert other.submit(blas_threads).result() == {1}
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {2}


def threads_used():
    """By each solver, for work that is worth two."""
    gaussians = set()
    basis.share(lambda part: gaussians.add(threading.get_ident()), np.full(2, basis.ELEMENTS_PER_THREAD))
    return len(gaussians), len(set(Batches.of("cpu", 256).map(lambda part: threading.get_ident())))


@needs_two_cores
def test_one_core_holds_for_both_solvers_and_for_its_own_thread_alone(monkeypatch):
    monkeypatch.delenv("PJRT_NPROC", raising=False)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(threads_used).result() == (2, 2)
        with threads.one_core():
            assert (threads_used(), other.submit(threads_used).result()) == ((1, 1), (2, 2))
    assert threads_used() == (2, 2)


@needs_two_cores
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_no_more_threads_run_than_the_affinity_allows(monkeypatch):
    monkeypatch.setenv("PJRT_NPROC", "8")
    find_devices("cpu")  # Or JAX's own threads would keep the narrow affinity.
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(usual)])
    try:
        assert threads_used() == (1, 1)
    finally:
        os.sched_setaffinity(0, usual)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gaussian", "vmc"])
def test_one_core_gives_the_same_digits(method):
    with threads.one_core():
        alone = mq.solve("bbqqb~", 0, "5/2", method=method)
    assert mq.solve("bbqqb~", 0, "5/2", method=method).mass_mev == alone.mass_mev


FORKED = """
import multiprocessing, warnings, jax, multiquark as mq
from multiquark.solvers.neural.devices import find_devices
warnings.simplefilter("ignore")

def forked(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(function, arguments).get(60))
        except mq.InputError as error:
            print(error)

def mass(method):
    return round(mq.solve("cc~", spin=1, method=method, precision=0.3).mass_mev, -1)

def platform():
    return find_devices("cpu")[0].platform
"""


def test_the_network_is_refused_only_in_a_fork_of_a_started_jax():
    before, after = python(FORKED + "forked(platform); jax.devices(); forked(mass, 'vmc')")
    assert before == "cpu"
    assert 'get_context("spawn")' in after


@pytest.mark.slow
def test_a_forked_pool_solves_whatever_it_can():
    code = "mass('gaussian'); forked(mass, 'vmc'); mass('vmc'); forked(mass, 'gaussian')"
    assert python(FORKED + code) == ["3100.0", "3100.0"]


def test_a_platform_that_jax_lacks_is_named_with_its_variable():
    code = """
import jax, multiquark as mq
from multiquark.solvers.neural.devices import find_devices
for platforms, kind in [("cdu", None), ("cdu", "cpu"), ("gpu", None), ("cuda", None), ("cpu", "gpu")]:
    jax.config.update("jax_platforms", platforms)
    try:
        find_devices(kind)
    except mq.InputError as error:
        print(f"JAX_PLATFORMS={platforms}: unset" in str(error))
"""
    assert python(code, CUDA_VISIBLE_DEVICES="") == 5 * ["True"]


@pytest.mark.parametrize("value", ["two", "0", "-1", "1.5", "100000", "²"])
def test_a_bad_number_of_threads_is_refused(value, monkeypatch):
    monkeypatch.setenv("PJRT_NPROC", value)
    with pytest.raises(mq.InputError, match=f"PJRT_NPROC={value} is no number of threads"):
        mq.solve("cc~", spin=1)

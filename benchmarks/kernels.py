"""The two hot kernels against this core's matrix product. Run as a script, it prints their rates."""

import json
import os
import sys
import time

from harness import figure, timed

SYSTEMS = [("bbqqb~", "0", "5/2"), ("cqqqc~", "1/2", "1/2"), ("qqqqss", "0", "0")]


def rate(function, operations):
    """In GFLOP/s, at its best of several."""
    seconds = []
    for _ in range(12):
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    return operations / min(seconds) / 1e9


def gaussian_operations(h):
    """For one element of AL1: the inverse, K, each pair's C w and two tables, and the channels."""
    n, pairs = len(h.jacobi), len(h.pairs)
    matrices = len({term.matrix.tobytes() for term in h.terms}) + 1
    return 4 * n**3 + 3 * n**2 + pairs * (2 * n**2 + 2 * n + 2 * 17) + 2 * matrices * (h.channels + 1)


def rates():
    from multiquark import process

    os.environ.update(process.environment(one_thread=True))
    import jax
    import numpy as np

    from multiquark import load_model
    from multiquark.problem import Problem
    from multiquark.solvers.gaussian.basis import Integrals, as_kets
    from multiquark.solvers.gaussian.growth import fresh
    from multiquark.solvers.neural import NeuralSolver
    from multiquark.solvers.neural.compilation import Program
    from multiquark.solvers.neural.local_energy import apply_hamiltonian
    from multiquark.solvers.packet import packets
    from multiquark.symmetry.parsing import parse_sector

    rng, rows = np.random.default_rng(0), []
    peaks = [rate(lambda a=a: a @ a, 2e9) for a in (np.ones((1000, 1000), kind) for kind in ("f8", "f4"))]
    for system in SYSTEMS:
        h, solver = Problem(parse_sector(*system), load_model("AL1")).hamiltonian, NeuralSolver()
        integrals, basis = Integrals(h), fresh(packets(h), h, 100, rng).normalised(0)
        bras, kets, count = (
            integrals.bras(basis),
            as_kets(integrals.images(basis), len(h.group)),
            basis.size**2 * len(h.group),
        )
        gaussian = rate(lambda i=integrals, b=bras, k=kets: i.elements(b, k), count * gaussian_operations(h))
        walk = solver.walk(solver.layout(h, 1), rng)
        arguments = (walk.ansatz, walk.layout.parameters(solver.recipe.width, 0, rng), walk.potential, walk.x)
        # XLA counts before it hands its matrix products to a library.
        operations = jax.jit(apply_hamiltonian).lower(*arguments).cost_analysis()["flops"]
        code = Program(apply_hamiltonian)
        network = rate(lambda c=code, a=arguments: jax.block_until_ready(c(*a)), operations)
        rows.append([system[0], len(h.group), h.channels, gaussian, network])
    return {"peaks": peaks, "rows": rows}


def table(options):
    core = min(os.sched_getaffinity(0))
    result = timed([sys.executable, __file__], preexec_fn=lambda: os.sched_setaffinity(0, [core])).result
    yield "", "permutations", "channels", "Gaussian elements, GFLOP/s", "local energy, GFLOP/s"
    yield (
        "matrix product",
        "",
        "",
        *(f"{figure(p)} ({kind})" for p, kind in zip(result["peaks"], ("float64", "float32"), strict=True)),
    )
    for name, permutations, channels, *both in result["rows"]:
        cells = (f"{figure(own)} ({own / peak:.0%})" for own, peak in zip(both, result["peaks"], strict=True))
        yield f"`{name}`", permutations, channels, *cells


if __name__ == "__main__":
    print(json.dumps(rates()))

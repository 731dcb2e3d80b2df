"""What each built-in model costs beside AL1: a Gaussian element, and a step of the network."""

import json
import os
import sys
import time

from harness import figure, timed

SYSTEMS = [
    ("ccq~q~", "0", "1"),
    ("cqqqc~", "1/2", "5/2"),
    ("cqqqc~", "1/2", "1/2"),
    ("ccs~q~", "1/2", "1"),
    ("csqqc~", "0", "1/2"),
    ("ssqqb~", "1", "3/2"),
]
MODELS = ("AL1", "AP2", "Bhaduri", "Salamanca")


def best_seconds(functions, rounds=12):
    """The functions take turns, so that a change in the machine's speed meets them all."""
    seconds = [[] for _ in functions]
    for _ in range(rounds):
        for function, own in zip(functions, seconds, strict=True):
            started = time.perf_counter()
            function()
            own.append(time.perf_counter() - started)
    return list(map(min, seconds))


def costs():
    from multiquark import process

    os.environ.update(process.environment(one_thread=True))
    import jax
    import numpy as np

    from multiquark import load_model
    from multiquark.problem import Problem
    from multiquark.solvers.gaussian.basis import Integrals
    from multiquark.solvers.gaussian.growth import fresh
    from multiquark.solvers.neural import NeuralSolver
    from multiquark.solvers.neural.devices import solving
    from multiquark.solvers.neural.training import Trainer
    from multiquark.solvers.packet import packets
    from multiquark.symmetry.parsing import parse_sector

    def elements(h):
        """The matrices and their gradient, as in one step of a refinement."""
        integrals, basis = Integrals(h), fresh(packets(h), h, 120, rng).normalised(0)

        def run():
            matrices, derivatives = integrals.differentiable(basis)
            derivatives(matrices)

        return run

    def steps(h):
        trainer = Trainer(solver.walk(solver.layout(h, 1), rng), solver.recipe, [])
        return lambda: (trainer.take_step(), jax.block_until_ready(trainer.state))

    rng, solver, rows = np.random.default_rng(0), NeuralSolver(), []
    for system in SYSTEMS:
        hamiltonians = [Problem(parse_sector(*system), load_model(model)).hamiltonian for model in MODELS]
        with solving("cpu"):
            rows.append([system, *(best_seconds(list(map(kind, hamiltonians))) for kind in (elements, steps))])
    return rows


def table(options):
    core = min(os.sched_getaffinity(0))
    rows = timed([sys.executable, __file__], preexec_fn=lambda: os.sched_setaffinity(0, [core])).result
    yield "system", *(f"{kind}: {model}" for kind in ("element", "step") for model in MODELS[1:])
    for (name, isospin, spin), *kinds in rows:
        yield f"`{name}` ({isospin}, {spin})", *(figure(own / first) for first, *others in kinds for own in others)


if __name__ == "__main__":
    print(json.dumps(costs()))

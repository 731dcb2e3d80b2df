"""What the benchmarks run in a fresh Python: `python probes.py NAME ARGUMENTS_AS_JSON`."""

import json
import sys
import time
from dataclasses import replace

import multiquark as mq
from multiquark import process


def twice(call):
    """The seconds of an API call, and of the same again, which has nothing left to import or compile."""
    seconds = []
    for _ in range(2):
        started = time.perf_counter()
        eval(call, {"mq": mq})
        seconds.append(time.perf_counter() - started)
    return seconds


def _trainer(system, recipe="fast", walkers=None):
    process.configure()
    import numpy as np

    from multiquark.problem import Problem
    from multiquark.solvers.neural import NeuralSolver
    from multiquark.solvers.papers.landscape import PaperSolver
    from multiquark.symmetry.parsing import parse_sector

    problem = Problem(parse_sector(*system), mq.load_model("AL1"))
    solver = {"fast": NeuralSolver, "paper": PaperSolver}[recipe]()
    solver = replace(solver, recipe=replace(solver.recipe, walkers=walkers or solver.recipe.walkers))
    walk = solver.walk(solver.layout(problem.hamiltonian, 1), np.random.default_rng(0))
    return solver.trainer(walk, solver.recipe, []), problem


def arrival(system, recipe, exact_mev, limit):
    """Train by the peers' rule. The first run of a few steps compiles, and is not timed."""
    from peers.arrival import has_arrived

    _trainer(system, recipe)[0].take_step()
    (trainer, problem), started, arrived = _trainer(system, recipe), time.perf_counter(), False
    exact, energies = exact_mev / 1e3 - problem.rest_mass, []
    while not arrived and time.perf_counter() - started < limit:
        trainer.take_step()
        energies.append(trainer.history[-1].energy)
        arrived = has_arrived(energies, exact)
    last = energies[-max(20, len(energies) // 4) :]
    excess = 1e3 * (sum(last) / len(last) - exact)
    return {"arrived": arrived, "steps": len(energies), "training": time.perf_counter() - started, "excess_mev": excess}


def step(system, walkers):
    """The seconds of one training step."""
    trainer = _trainer(system, walkers=walkers)[0]
    trainer.take_step()
    started = time.perf_counter()
    for _ in range(200):
        trainer.take_step()
    return {"seconds": (time.perf_counter() - started) / 200}


def sampling(system):
    """The variance in MeV² and the seconds of one independent sample of a trained network."""
    import numpy as np

    from multiquark.solution import Goal
    from multiquark.solvers.neural.measurement import measure

    trainer = _trainer(system)[0]
    trainer.run(Goal(1e-4))
    started, rows = time.perf_counter(), []
    (result,), _ = measure(
        trainer.walk, [trainer.state.mean], [[1.0]], Goal(5e-5, threshold=-np.inf, report=rows.append)
    )
    independent = rows[-1].step * trainer.walk.batches.walkers / result.energy.autocorrelation
    return {
        "variance": 1e6 * result.energy.error**2 * independent,
        "seconds": (time.perf_counter() - started) / independent,
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))

"""Run a verdict's policy with real solvers."""

from collections.abc import Mapping
from dataclasses import replace

from multiquark.analysis.evidence import Finding, Role
from multiquark.analysis.policy import Policy
from multiquark.solution import Goal, Solver


def follow(policy: Policy[Finding], solvers: Mapping[Role, Solver], goal: Goal) -> Finding:
    """The goal gives each calculation its seed, its deadline and its reports."""
    step = next(policy)
    while True:
        own = replace(
            goal,
            precision=step.precision,
            levels=step.levels,
            threshold=step.threshold,
            give_up_early=step.give_up_early,
            proof_under=step.proof_under,
        )
        levels = solvers[step.role](step.hamiltonian, own, step.start)
        try:
            step = policy.send(levels)
        except StopIteration as end:
            return end.value

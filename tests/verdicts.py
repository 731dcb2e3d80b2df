"""A verdict's policy, run with one real solver."""

from multiquark.analysis.driver import follow
from multiquark.analysis.evidence import Question, Role


def found(policy, solver, hamiltonian, goal):
    solvers = {Role.CHOSEN: solver, Role.SEPARATED: lambda *_: []}
    return follow(policy(Question(hamiltonian, goal.precision)), solvers, goal)

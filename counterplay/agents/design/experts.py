"""Experts who demonstrate in whatever environment is designed."""

from functools import partial

from counterplay.agents.cooperative.followers import Responder
from counterplay.core.checks import Integers
from counterplay.core.cooperative.followers import Follower
from counterplay.core.design.problems import ExpertProblem
from counterplay.core.mdp import MDP


class OptimalExpert(Responder):
    """Plays the optimal policy of the design. Ties are broken at random."""

    def __init__(self, problem: ExpertProblem, seed: int | None = None) -> None:
        super().__init__(partial(_mdp, problem), Follower(), seed)


class BoltzmannExpert(Responder):
    """Plays π(a | s) ∝ exp(β Q*(s, a)), with `beta` as β: by default what the designer assumes."""

    def __init__(
        self, problem: ExpertProblem, seed: int | None = None, *, beta: float | None = None
    ) -> None:
        model = Follower("boltzmann", problem.beta if beta is None else beta)
        super().__init__(partial(_mdp, problem), model, seed)


def _mdp(problem: ExpertProblem, design: Integers) -> MDP:
    family = problem.family
    return MDP(family.transitions(design), problem.rewards, problem.discount, family.start)

"""Experts who demonstrate in whatever environment is designed."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.cooperative.followers import Responder
from counterplay.core.checks import Integers
from counterplay.core.cooperative.followers import Follower
from counterplay.core.design.lattice import LatticePolicy
from counterplay.core.design.point_maze import PointMaze
from counterplay.core.design.problems import ExpertProblem
from counterplay.core.design.simulators import DemonstratorProblem, PointMazeProblem
from counterplay.core.mdp import MDP
from counterplay.core.policies import Policy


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


class MyopicExpert(Responder):
    """Plays the best policy under its own `discount`."""

    def __init__(
        self, problem: ExpertProblem, seed: int | None = None, *, discount: float = 0.5
    ) -> None:
        model = Follower("myopic", discount=discount)
        super().__init__(partial(_mdp, problem), model, seed)


class OverconfidentExpert(Responder):
    """Plays the best policy as if nothing slipped: see `core.Follower`."""

    def __init__(self, problem: ExpertProblem, seed: int | None = None) -> None:
        model = Follower("overconfident")
        super().__init__(partial(_mdp, problem), model, seed)


class LossAverseExpert(Responder):
    """Plays the best policy as if negative rewards were multiplied by `factor`."""

    def __init__(
        self, problem: ExpertProblem, seed: int | None = None, *, factor: float = 5.0
    ) -> None:
        model = Follower("loss-averse", factor=factor)
        super().__init__(partial(_mdp, problem), model, seed)


def _mdp(problem: ExpertProblem, design: Integers) -> MDP:
    family = problem.family
    return MDP(family.transitions(design), problem.rewards, problem.discount, family.start)


class Demonstrator:
    """An oracle that plays the task's own expert in each design."""

    def __init__(self, problem: DemonstratorProblem, seed: int | None, instance: Any) -> None:
        self.problem, self.task = problem, instance
        self._design = b""

    def act(self, observation: ArrayLike) -> Any:
        """The expert's action."""
        seen, design = self.problem.split(observation)
        if design.tobytes() != self._design:
            self._design, self._policy = design.tobytes(), Policy(self.task.expert(design))
        return np.asarray(self._policy(seen), self.problem.action_space.dtype)[()]

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

    def __getstate__(self) -> dict[str, object]:
        return {"problem": self.problem, "task": self.task, "_design": b""}


class GoalPlanner:
    """An oracle that knows the walls of a point maze, and plans its way to the goals."""

    def __init__(self, problem: PointMazeProblem, seed: int | None, instance: PointMaze) -> None:
        self.plan = LatticePolicy.to_goals(instance)

    def act(self, observation: ArrayLike) -> np.ndarray:
        """The force."""
        return self.plan.predict(observation)[0]

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        """Learn nothing."""

"""The designer and the expert as two players in PettingZoo."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.design.problems import DesignProblem, ExpertProblem
from counterplay.core.design.tasks import Task
from counterplay.core.problems import MAX_HORIZON
from counterplay.envs.base import GRID_METADATA
from counterplay.envs.canvas import Picture
from counterplay.envs.design.rounds import Rounds
from counterplay.envs.design.sources import ChoiceTasks, MazeTasks, MazeTasksV1, TaskSource
from counterplay.envs.multiagent import TurnGame
from counterplay.envs.responses import Responses


class DesignTurns(TurnGame[Task]):
    """`designer` chooses an environment; then `expert` gives the round's demonstrations in it.

    Args:
        horizon: The number of rounds.
        beta: The β that the designer and the fixed estimator assume. The expert acts as it likes.

    Action:
        The designer's is as in Gymnasium. The expert's is `Discrete`.

    Observation:
        The designer sees the round's finished demonstrations. The expert sees the state followed
        by the design.

    Reward:
        The expert is paid the reward of each state in which it acts. At the end of a round the
        designer is paid minus the test loss of the fixed estimator.
    """

    source: TaskSource
    learner_seat = "designer"
    headline = "test_loss"
    _regret: float  # the sum of the fixed estimator's losses
    _loss: float | None  # its latest
    _scored: float | None  # the loss of the estimate scored since then

    def __init__(self, *, horizon: int = 10, render_mode: str | None = None, **task: Any) -> None:
        super().__init__(self.source_type(**task), horizon, render_mode)
        source, designs = self.source, self.source.action_space()
        entries = math.prod(designs.shape or ())
        view = spaces.MultiDiscrete([source.states] + [source.options] * entries)
        self._seat(
            observations={"designer": source.observation_space(), "expert": view},
            actions={"designer": designs, "expert": spaces.Discrete(source.actions)},
        )

    @property
    def problem(self) -> DesignProblem:
        """What the designer may know."""
        return DesignProblem(
            self.source.family or self.instance.family,
            **self.source.terms,
            **self._problem_fields(),
        )

    def observe(self, agent: str) -> Integers:
        """What an agent sees now."""
        if checks.choice("agent", agent, self.possible_agents) == "designer":
            return self._rounds.observation()
        return np.append(self._rounds.state, self._rounds.design)

    def score(self, recommendation: ArrayLike) -> float:
        """The test loss of the designer's estimate `[s]`: `test_loss`, until another round ends."""
        self._scored = self.instance.test_loss(recommendation)
        return self._scored

    def _other_problem(self, agent: str) -> ExpertProblem:
        task, told = self.instance, self.problem
        steps = min(self.horizon * told.demonstrations * told.length, MAX_HORIZON)
        terms = task.family, task.rewards, task.discount, told.beta
        return ExpertProblem(*terms, **self._seat_fields(agent, steps))

    def _metrics(self) -> dict[str, float]:
        if self._loss is None:  # the fixed estimator starts from the middle of the range
            middle = sum(self._rounds.problem.reward_range) / 2
            self._loss = self.instance.test_loss(np.full(self.source.states, middle))
        self._responses.settle()
        return {
            "test_loss": self._loss if self._scored is None else self._scored,
            "last_regret": self._loss,
            "regret_designer": self._regret,
            "regret_expert": self._responses.regret,
        }

    def _start(self) -> None:
        self._rounds = Rounds(self.instance, self.problem, self._noise)
        self._regret, self._loss, self._scored = 0.0, None, None
        self._responses = Responses(self.instance.mdp)

    def _turn(self, agent: str, action: ArrayLike) -> tuple[dict[str, float], str]:
        rounds = self._rounds
        if agent == "designer":
            rounds.begin(action)
            self._responses.begin(rounds.design)
            return {}, "expert"
        paid = {"expert": float(self.instance.rewards[rounds.state])}
        move = checks.index("the expert's action", action, self.source.actions)
        self._responses.add(rounds.state, move)
        rounds.move(move)
        if not rounds.complete:
            return paid, "expert"
        self.t += 1
        self._loss, self._scored = rounds.finish(), None
        self._regret += self._loss
        return paid | {"designer": -self._loss}, "designer"

    def _render(self) -> Picture:
        title = f"Round {self.t + (self.agent_selection == 'expert')} of {self.horizon}"
        shown = self._rounds.design, self._rounds.paths(), title
        return self.source.picture(self.render_mode, self.instance, *shown)


class DesignMazeTurns(DesignTurns):
    """`DesignTurns` in a lava maze."""

    metadata = GRID_METADATA
    source_type = MazeTasks


class DesignMazeV1Turns(DesignMazeTurns):
    """`DesignTurns` in a lava maze, whose recordings stop only at a goal."""

    source_type = MazeTasksV1


class DesignMDPTurns(DesignTurns):
    """`DesignTurns` in a family of MDPs."""

    source_type = ChoiceTasks

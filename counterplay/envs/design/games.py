"""The designer and the expert as two players in PettingZoo."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.design.problems import DesignProblem
from counterplay.core.design.tasks import Task
from counterplay.envs.base import GRID_METADATA
from counterplay.envs.canvas import Picture
from counterplay.envs.design.rounds import Rounds
from counterplay.envs.design.sources import ChoiceTasks, MazeTasks, TaskSource
from counterplay.envs.multiagent import TurnGame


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

    def __init__(self, *, horizon: int = 10, render_mode: str | None = None, **task: Any) -> None:
        super().__init__(self.source_type(**task), horizon, render_mode)
        source, designs = self.source, self.source.action_space()
        view = spaces.MultiDiscrete([source.states] + [source.options] * source.states)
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

    def _start(self) -> None:
        self._rounds = Rounds(self.instance, self.problem, self._noise)

    def _turn(self, agent: str, action: ArrayLike) -> tuple[dict[str, float], str]:
        rounds = self._rounds
        if agent == "designer":
            rounds.begin(action)
            return {}, "expert"
        paid = {"expert": float(self.instance.rewards[rounds.state])}
        rounds.move(checks.index("the expert's action", action, self.source.actions))
        if not rounds.complete:
            return paid, "expert"
        self.t += 1
        return paid | {"designer": -rounds.finish()}, "designer"

    def _render(self) -> Picture:
        title = f"Round {self.t + (self.agent_selection == 'expert')} of {self.horizon}"
        shown = self._rounds.design, self._rounds.paths(), title
        return self.source.picture(self.render_mode, self.instance, *shown)


class DesignMazeTurns(DesignTurns):
    """`DesignTurns` in a lava maze."""

    metadata = GRID_METADATA
    source_type = MazeTasks


class DesignMDPTurns(DesignTurns):
    """`DesignTurns` in a family of MDPs."""

    source_type = ChoiceTasks

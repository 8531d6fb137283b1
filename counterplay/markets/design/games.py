"""The designer and the expert as two players in PettingZoo."""

import copy
import math
from typing import Any

import numpy as np
from gymnasium import spaces

from counterplay.agents.airl.interfaces import Reward
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.design.simulators import DemonstratorProblem, SimulatorDesignProblem
from counterplay.core.policies import Model
from counterplay.core.problems import MAX_HORIZON
from counterplay.envs.canvas import Frame
from counterplay.envs.multiagent import TurnGame
from counterplay.markets.design.rounds import SimulatorRounds
from counterplay.markets.design.sources import PhysicsTasks, PointMazeTasks, SimulatorTasks
from counterplay.markets.design.tasks import DIRECTIONS, SimulatorTask


class SimulatorDesignTurns(TurnGame[SimulatorTask]):
    """`designer` chooses a simulator; then `expert` gives the round's demonstrations in it.

    Args:
        horizon: The number of rounds.
        expert, expert_for: The policy by which test losses are measured. The seat acts as it likes.

    Action:
        The designer's is as in Gymnasium. The expert's is the simulator's.

    Observation:
        The designer sees the round's finished demonstrations. The expert sees the simulator's
        observation, flattened and followed by the design.

    Reward:
        The expert is paid the simulator's reward. At the end of a round the designer is paid minus
        the test loss of the fixed estimator.
    """

    source: SimulatorTasks
    learner_seat = "designer"
    headline, directions = "test_loss", DIRECTIONS

    def __init__(self, *, horizon: int = 5, render_mode: str | None = None, **task: Any) -> None:
        super().__init__(self.source_type(**task), horizon, render_mode)
        family, (designs, shown) = self.source.family, self.source.spaces()
        self._size = math.prod(family.observation_space.shape)
        size, bound = self._size + family.base().size, self.source.bound
        self._seat(
            observations={
                "designer": shown,
                "expert": spaces.Box(-bound, bound, (size,), np.float64),
            },
            actions={"designer": designs, "expert": copy.deepcopy(family.action_space)},
        )

    @property
    def problem(self) -> SimulatorDesignProblem:
        """What the designer may know."""
        return SimulatorDesignProblem(**self.source.terms, **self._problem_fields())

    def observe(self, agent: str) -> Floats:
        """What an agent sees now. Between rounds the expert sees zeros and the last design."""
        if checks.choice("agent", agent, self.possible_agents) == "designer":
            return self._rounds.observation()
        seen = self._rounds.seen[-1] if self._rounds.seen else np.zeros(self._size)
        return np.append(seen, self._rounds.design).astype(np.float64)

    def score(self, recommendation: Reward | Model) -> float:
        """The test loss of the designer's estimate: `test_loss`, until another round ends."""
        return self._rounds.score(recommendation)

    def _other_problem(self, agent: str) -> DemonstratorProblem:
        told = self.problem
        steps = min(self.horizon * told.demonstrations * told.length, MAX_HORIZON)
        return DemonstratorProblem(told.family, **self._seat_fields(agent, steps))

    def _metrics(self) -> dict[str, float]:
        return self._rounds.metrics() | {"regret_designer": self._regret}

    def _start(self) -> None:
        self._rounds = SimulatorRounds(
            self.instance, self.problem, self._noise, self.source.estimator
        )
        self._regret = 0.0

    def _turn(self, agent: str, action: Any) -> tuple[dict[str, float], str]:
        if agent == "designer":
            self._rounds.begin(action)
            return {}, "expert"
        paid = {"expert": self._rounds.move(action)}
        if self._rounds.is_open:
            return paid, "expert"
        loss = self._rounds.finish()
        self.t, self._regret = self.t + 1, self._regret + loss
        return paid | {"designer": -loss}, "designer"

    def _render(self) -> Frame:
        title = f"Round {self.t + (self.agent_selection == 'expert')} of {self.horizon}"
        return self.source.picture(self._rounds.design, self._rounds.shown(), title)


class DesignPointMazeTurns(SimulatorDesignTurns):
    """`SimulatorDesignTurns` in a point maze."""

    source_type = PointMazeTasks


class DesignPhysicsTurns(SimulatorDesignTurns):
    """`SimulatorDesignTurns` among variants of a body."""

    source_type = PhysicsTasks

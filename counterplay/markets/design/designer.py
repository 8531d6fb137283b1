"""The designer's view: one step is one designed simulator, with the expert's answer."""

import copy
from typing import Any

from numpy.typing import ArrayLike

from counterplay.agents.airl.interfaces import Reward
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.design.simulators import SimulatorDesignProblem
from counterplay.core.policies import Model, Policy
from counterplay.envs.base import Env, Step
from counterplay.envs.canvas import Frame
from counterplay.markets.design.rounds import SimulatorRounds
from counterplay.markets.design.sources import PhysicsTasks, PointMazeTasks, SimulatorTasks
from counterplay.markets.design.tasks import DIRECTIONS, SimulatorTask


class SimulatorDesignEnv(Env[SimulatorTask]):
    """Framework 5 among simulators."""

    source: SimulatorTasks
    headline, directions = "test_loss", DIRECTIONS

    def __init__(
        self,
        *,
        horizon: int = 5,
        score_every: int | None = None,
        render_mode: str | None = None,
        **task: Any,
    ) -> None:
        super().__init__(self.source_type(**task), horizon, render_mode)
        every = self.horizon if score_every is None else score_every
        self.score_every = checks.integer("score_every", every, 1)
        self.action_space, self.observation_space = self.source.spaces()

    @property
    def problem(self) -> SimulatorDesignProblem:
        """The simulators and the expert's terms, without the rewards or the test environments."""
        return SimulatorDesignProblem(**self.source.terms, **self._problem_fields())

    @property
    def wants_recommendation(self) -> bool:
        """Whether an estimate is scored after this round, even if it is not the last."""
        return self.t % self.score_every == 0

    def step(self, action: ArrayLike) -> Step:
        """Have the expert demonstrate in a design."""
        if self.t >= self._last:
            raise self.out_of_turn()
        rounds = self._rounds
        expert = Policy(self.instance.expert(self.source.family.design(action)))
        rounds.begin(action)
        while rounds.is_open:
            if len(rounds.seen) == 1:
                expert.reset()
            rounds.move(expert(copy.copy(rounds.seen[-1])))
        loss = rounds.finish()
        self.t += 1
        return rounds.observation(), -loss, False, not self.running, {"regret": loss}

    def score(self, recommendation: Reward | Model) -> float:
        """The test loss of a reward, a function of a batch of observations, or of a policy."""
        return self._rounds.score(recommendation)

    def metrics(self) -> dict[str, float]:
        """The test loss of the designer's estimate, its returns, and the fixed estimator's loss.

        A designer that has had none scored since the last step gets the fixed estimator's.
        """
        return self._rounds.metrics()

    def _start(self) -> Floats:
        self._rounds = SimulatorRounds(
            self.instance, self.problem, self._noise, self.source.estimator
        )
        return self._rounds.observation()

    def _render(self) -> Frame:
        title = f"Round {self.t} of {self.horizon}"
        return self.source.picture(self._rounds.design, self._rounds.shown(), title)


class DesignPointMazeEnv(SimulatorDesignEnv):
    """Put walls in a point maze, so that the expert's ways show what it is after.

    Args:
        horizon: The number of rounds.
        score_every: The rounds between the scorings of an agent's estimate in an evaluation. By
            default only the last is scored.
        tests, expert, …: See `PointMazeTasks`.

    Action:
        `Box(16)`: the ends (x₁, y₁, x₂, y₂) of four walls. One on the start, or of no length, is
        left out.

    Observation:
        `Box`: the round's demonstrations. `problem.episodes` reads them.

    Reward:
        Minus the regret: the test loss of a fixed estimator on all demonstrations so far.
        Hidden in evaluation.
    """

    source_type = PointMazeTasks


class DesignPhysicsEnv(SimulatorDesignEnv):
    """Choose variants of a body, so as to learn a reward that holds in other physics.

    Args:
        horizon, score_every: As for `DesignPointMaze-v0`.
        body, environments, tests, expert, …: See `PhysicsTasks`.

    Action:
        `Discrete`: a variant to demonstrate in. The first is the unchanged body.

    Observation:
        `Box`: the round's demonstrations. `problem.episodes` reads them.

    Reward:
        Minus the regret: the test loss of copying the nearest step of all demonstrations so far.
        Hidden in evaluation.
    """

    source_type = PhysicsTasks

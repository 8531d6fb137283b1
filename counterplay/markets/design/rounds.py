"""What the designer's environment and the two-player game share: the record of an episode."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.airl.interfaces import Reward
from counterplay.agents.airl.simulation import past_time_limit
from counterplay.core.checks import Floats
from counterplay.core.design.simulators import Shown, SimulatorDesignProblem
from counterplay.core.policies import Model
from counterplay.envs.design.variants import legal
from counterplay.kernels.draws import KernelStream, below
from counterplay.markets.design.tasks import Round, SimulatorTask


class SimulatorRounds:
    """Records the expert's demonstrations in one design after another, and scores them.

    Args:
        estimator: Gives the fixed estimator's returns in the tests.

    Attributes:
        design: The present round's.
        episodes: Its finished demonstrations.
        seen: The observations of the one under way.
    """

    def __init__(
        self,
        task: SimulatorTask,
        problem: SimulatorDesignProblem,
        rng: KernelStream,
        estimator: Callable[[SimulatorTask, list[Round]], Floats],
    ) -> None:
        self.task, self.problem, self.rng = task, problem, rng
        self.design, self.is_open = task.family.base(), False
        self.episodes: list[Shown] = []
        self.seen: list[Any] = []
        self._estimator, self._finished = estimator, list[Round]()
        self._loss: float | None = None  # the fixed estimator's
        self._scored: float | None = None  # that of the estimate scored since

    def begin(self, action: ArrayLike) -> None:
        """Start a round."""
        self.design = self.task.family.design(action)
        self._env, self.episodes, self.is_open = self.task.environment(self.design)(), [], True
        self._restart()

    def move(self, action: Any) -> float:
        """Record the expert's action, and return its reward."""
        action = legal(action, self.task.family.action_space, "the expert's action")
        observation, reward, terminated, cut, _ = self._env.step(action)
        self.seen.append(copy.copy(observation))
        self._taken.append(action)
        if terminated or len(self._taken) == self.problem.length:
            self.episodes.append(
                Shown(np.array(self.seen), np.array(self._taken), bool(terminated))
            )
            self.is_open = len(self.episodes) < self.problem.demonstrations
            self._restart()
        elif cut:
            raise past_time_limit(len(self._taken), self.problem.length, "length")
        return float(reward)

    def finish(self) -> float:
        """End the round, and return the test loss of the fixed estimator on all rounds so far."""
        self._env.close()
        self._finished.append((self.design, self.episodes))
        returns = self._estimator(self.task, self._finished)
        self._loss, self._scored = float((self.task.expert_returns - returns).mean()), None
        return self._loss

    def score(self, estimate: Reward | Model) -> float:
        """The test loss of the designer's own estimate."""
        self._scored = self.task.test_loss(estimate)
        return self._scored

    def metrics(self) -> dict[str, float]:
        """Before any demonstration, the fixed estimator acts at random."""
        task, loss = self.task, self._loss
        if loss is None:
            loss = float((task.expert_returns - task.random_returns).mean())
        return task.figures(loss if self._scored is None else self._scored) | {"last_regret": loss}

    def observation(self) -> Floats:
        """The designer's view of the round."""
        return self.problem.observation(self.episodes)

    def shown(self) -> list[Shown]:
        """The round's demonstrations, with any that is under way."""
        walking = [Shown(np.array(self.seen), np.array(self._taken), False)] if self.seen else []
        return [*self.episodes, *walking]

    def _restart(self) -> None:
        self._taken: list[Any] = []
        self.seen = []
        if self.is_open:
            self.seen.append(copy.copy(self._env.reset(seed=int(below(self.rng, 2**31)))[0]))

"""What the designers share."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.problems import DesignProblem
from counterplay.core.irl.demonstrations import read_demonstration
from counterplay.core.streams import Purpose, stream
from counterplay.core.trajectories import Trajectory, TrajectoryLike


class Designer:
    """Framework 5. A subclass chooses environments in `_propose`, and estimates in `_learn`.

    Only the expert's actions are evidence. Where a demonstration stops says nothing of the reward.

    Attributes:
        rewards: `[s]`, the present estimate: at first the middle of the problem's range.
    """

    def __init__(self, problem: DesignProblem, seed: int | None) -> None:
        self.problem, self.family, self.rng = problem, problem.family, stream(seed, Purpose.AGENT)
        self.rewards: Floats = np.full(self.family.states, sum(problem.reward_range) / 2)
        self._design: Integers | None = None

    def act(self, observation: object = None) -> Integers:
        """The next design: the same one until a demonstration arrives."""
        if self._design is None:
            self._design = self._propose()
        return self._design.copy()

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Learn from the demonstrations in an observation."""
        self.teach(action, self.problem.trajectories(observation))

    def teach(self, action: ArrayLike, trajectories: Iterable[TrajectoryLike]) -> None:
        """Learn from any demonstrations in a design, each `(states, actions)` of any length."""
        if not isinstance(trajectories, Iterable):
            raise ValueError(f"trajectories must be a list, got {checks.shown(trajectories)}")
        transitions, checked = self.family.transitions(action), []
        for number, trajectory in enumerate(trajectories):
            try:
                if not (isinstance(trajectory, list | tuple) and len(trajectory) == 2):
                    raise ValueError(f"expected (states, actions), got {checks.shown(trajectory)}")
                if read_demonstration((transitions, *trajectory))[1].any():
                    states, actions = (np.array(part, np.int64) for part in trajectory)
                    checked.append(Trajectory(states[: len(actions)], actions))
            except ValueError as error:
                raise ValueError(f"demonstration {number}: {error}") from None
        if not checked:
            raise ValueError("there must be a demonstration of one step or more, got none")
        self._learn(transitions, checked)
        self._design = None

    def recommend(self) -> Floats:
        """`[s]`, the present estimate of the reward."""
        return self.rewards.copy()

    def _propose(self) -> Integers:
        """Choose a design."""
        raise NotImplementedError

    def _learn(self, transitions: sparse.csr_array, trajectories: list[Trajectory]) -> None:
        """Update `rewards` from one round's demonstrations, made under `transitions`."""
        raise NotImplementedError

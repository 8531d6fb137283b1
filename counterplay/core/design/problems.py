"""What a designer and an expert are told, and how demonstrations travel in an observation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.families import Family, ListFamily, MazeFamily
from counterplay.core.grids import successors
from counterplay.core.irl.priors import MAX_BETA
from counterplay.core.problems import Problem
from counterplay.core.trajectories import Trajectory, TrajectoryLike

MAX_DISCOUNT = 0.99
MOVE_NAMES = ("north", "east", "south", "west", "stay")


@dataclass(frozen=True)
class DesignProblem(Problem):
    """Choose an environment, and see an expert act in it (Framework 5).

    An observation is a flattened table `[demonstration, step, (state, action)]`. The steps after
    a demonstration's end hold (S, A).

    Attributes:
        family: The environments to choose from. An action is one of its designs. A list of
            transitions is taken as a `ListFamily`.
        discount: γ.
        beta: β, the expert's inverse temperature.
        reward_range: Bounds on the reward of a state, on the scale to which β belongs.
        demonstrations: How many are shown a round.
        length: The most steps that one has.
        sparse_rewards: Whether most states pay exactly 0.
    """

    kind = "design"
    reward_hidden = True

    family: Family
    discount: float = 0.9
    beta: float = 30.0
    reward_range: tuple[float, float] = (-1.0, 1.0)
    demonstrations: int = 1
    length: int = 18
    sparse_rewards: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.family, list | tuple):
            object.__setattr__(self, "family", ListFamily(self.family))
        if not isinstance(self.family, Family):
            raise ValueError(
                "family must be a MazeFamily, a ChoiceFamily, a ListFamily or a list of "
                f"transitions, got {checks.shown(self.family)}"
            )
        self._check_count("demonstrations", 1, 1000)
        self._check_count("length", 1, 1000)
        checks.number("discount", self.discount, 0, MAX_DISCOUNT)
        checks.number("beta", self.beta, 0, MAX_BETA)
        checks.flag("sparse_rewards", self.sparse_rewards)
        low, high = checks.array("reward_range", self.reward_range, (2,), -1e6, 1e6).tolist()
        if low >= high:
            raise ValueError(f"reward_range must be a range (low, high), got {(low, high)}")
        object.__setattr__(self, "reward_range", (low, high))

    def observation(self, trajectories: Sequence[TrajectoryLike]) -> Integers:
        """The observation that shows these demonstrations, each a pair (states, actions)."""
        trajectories = [Trajectory(*map(np.asarray, pair)) for pair in trajectories]
        padding = self.family.states, self.family.actions
        table = np.tile(padding, (self.demonstrations, self.length, 1))
        if len(trajectories) > len(table) or any(len(t.states) > self.length for t in trajectories):
            raise ValueError(
                f"an observation holds {self.demonstrations} demonstrations of {self.length} "
                f"steps at most, got lengths {checks.shown([len(t.states) for t in trajectories])}"
            )
        for steps, trajectory in zip(table, trajectories, strict=False):
            steps[: len(trajectory.states)] = np.transpose(trajectory)
        return table.ravel()

    def trajectories(self, observation: ArrayLike) -> list[Trajectory]:
        """The demonstrations in an observation: their states, and the action taken in each."""
        states, actions = self.family.states, self.family.actions
        size = 2 * self.demonstrations * self.length
        table = checks.indices("observation", observation, max(states, actions) + 1, size)
        shown = [steps[steps[:, 0] != states] for steps in table.reshape(-1, self.length, 2)]
        return [Trajectory(*steps.T) for steps in shown if len(steps)]

    def walk(self, action: ArrayLike, moves: Sequence[str | int] | Integers) -> Trajectory:
        """The demonstration that a list of moves, by name or number, makes in a designed maze."""
        if not isinstance(self.family, MazeFamily):
            raise ValueError("moves tell the states only in a maze: give (states, actions) instead")
        if not isinstance(moves, list | tuple | np.ndarray) or not np.size(moves):
            raise ValueError(f"moves must be a list of one move or more, got {checks.shown(moves)}")
        reached, state, steps = successors(self.family.walls(action)), self.family.origin, []
        for number, move in enumerate(moves, 1):
            with_place = f"move {number}"
            if isinstance(move, str):
                move = MOVE_NAMES.index(checks.choice(f"{with_place}:", move.lower(), MOVE_NAMES))
            steps.append((state, checks.index(with_place, move, len(MOVE_NAMES))))
            state = reached[steps[-1]]
        return Trajectory(*np.array(steps).T)


@dataclass(frozen=True, eq=False)
class ExpertProblem(Problem):
    """See the state followed by the design, and act, knowing all but the test environments.

    The horizon is the most steps that all demonstrations can have.

    Attributes:
        rewards: `[s]`, R*.
        beta: The β that the designer assumes.
    """

    kind = "expert"
    rewards_known = True

    family: Family
    rewards: Floats
    discount: float = 0.9
    beta: float = 30.0

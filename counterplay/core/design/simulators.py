"""Design among simulators: what a designer is told, and how episodes travel in an observation."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.problems import Problem

MAX_DISCOUNT = 0.999
MAX_SHOWN = 10**7  # numbers in a designer's observation


class Shown(NamedTuple):
    """A demonstration, with one observation more than it has actions."""

    observations: np.ndarray
    actions: np.ndarray
    terminated: bool


class SimulatorFamily:
    """The environments that a designer may choose, as simulators that pay nothing.

    Attributes:
        designs: The space of the designer's actions.
        observation_space, action_space: Those of every simulator.
        optimiser: The name of a policy optimiser that suits them.
        training: The options of that optimiser.
        learning: Options of Algorithm 9 that suit them.
        comparisons: How many candidates Algorithm 8 can afford to compare in a round.
    """

    designs: Any
    observation_space: Any
    action_space: Any
    optimiser: str
    training: Mapping[str, Any]
    learning: Mapping[str, Any]
    comparisons: int

    def base(self) -> np.ndarray:
        """The design that changes nothing."""
        raise NotImplementedError

    def design(self, action: ArrayLike) -> np.ndarray:
        """Validate an action. Those that give one simulator give one design."""
        raise NotImplementedError

    def candidates(
        self, count: int, rng: np.random.Generator, used: Collection[bytes] = ()
    ) -> list[np.ndarray]:
        """Up to `count` random designs. None has the bytes of one `used`, while others remain."""
        raise NotImplementedError

    def simulator(self, design: np.ndarray) -> Callable[[], Any]:
        """A function that builds the Gymnasium environment of a design."""
        raise NotImplementedError


@dataclass(frozen=True)
class SimulatorDesignProblem(Problem):
    """Choose a simulator, and see an expert act in it (Framework 5).

    An observation is a flattened table `[demonstration, step, column]`. A row holds a 1, the
    observation and the action taken. The row of the last observation has no action, and any after
    it are zero.

    Attributes:
        family: The simulators to choose from. An action is one of its designs.
        discount: γ.
        demonstrations: How many are shown a round.
        length: The steps of one, unless it terminates.
    """

    kind = "simulator-design"
    reward_hidden = True

    family: SimulatorFamily
    discount: float = 0.95
    demonstrations: int = 5
    length: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.family, SimulatorFamily):
            raise ValueError(f"family must be a SimulatorFamily, got {checks.shown(self.family)}")
        checks.number("discount", self.discount, 0, MAX_DISCOUNT)
        self._check_count("demonstrations", 1, 1000)
        self._check_count("length", 1, 10_000)
        sizes = {"demonstrations": self.demonstrations, "length": self.length}
        checks.at_most("an observation's size", math.prod(self.shape), MAX_SHOWN, **sizes)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the table."""
        columns = 1 + _size(self.family.observation_space) + _size(self.family.action_space)
        return self.demonstrations, self.length + 1, columns

    def observation(self, episodes: Sequence[Shown]) -> Floats:
        """The observation that shows these demonstrations."""
        table, split = np.zeros(self.shape), 1 + _size(self.family.observation_space)
        for rows, (seen, taken, _) in zip(table[: len(episodes)], episodes, strict=True):
            rows[: len(seen), 0] = 1
            rows[: len(seen), 1:split] = np.reshape(seen, (len(seen), -1))
            rows[: len(taken), split:] = np.reshape(taken, (len(taken), -1))
        return table.ravel()

    def episodes(self, observation: ArrayLike) -> list[Shown]:
        """The demonstrations in an observation."""
        table = checks.array("observation", observation, (math.prod(self.shape),))
        family, split = self.family, 1 + _size(self.family.observation_space)
        shown = [rows[rows[:, 0] == 1] for rows in table.reshape(self.shape)]
        return [
            Shown(
                _members(family.observation_space, rows[:, 1:split]),
                _members(family.action_space, rows[:-1, split:]),
                len(rows) <= self.length,
            )
            for rows in shown
            if len(rows)
        ]


@dataclass(frozen=True)
class DemonstratorProblem(Problem):
    """See a simulator's observation, flattened and followed by the design, and act in it.

    The horizon is the most steps that all demonstrations can have.
    """

    kind = "demonstrator"
    has_regret = False

    family: SimulatorFamily

    def split(self, observation: ArrayLike) -> tuple[Any, np.ndarray]:
        """The simulator's observation, and the design."""
        space, view = self.family.observation_space, np.asarray(observation)
        design = _members(self.family.designs, view[_size(space) :])[0]
        return _members(space, view[: _size(space)])[0], self.family.design(design)


@dataclass(frozen=True)
class PointMazeProblem(Problem):
    """Steer a point to goals, seeing its position and which goals it has found, but no walls."""

    kind = "point-maze"


def _size(space: Any) -> int:
    return math.prod(space.shape)


def _members(space: Any, numbers: Floats) -> np.ndarray:
    return numbers.reshape(-1, *space.shape).astype(space.dtype)

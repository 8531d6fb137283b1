"""Random play that looks the same in all three APIs, and comparisons of what it returns."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
import pettingzoo


@dataclass(frozen=True)
class EnvCase:
    """A registered environment to check, with arguments that make it quick."""

    id: str
    api: str = "gymnasium"
    arguments: Mapping[str, Any] = field(default_factory=dict)
    deterministic: bool = False

    def make(self, **more: Any) -> Any:
        """Make the environment."""
        if self.api == "gymnasium":
            return gymnasium.make(self.id, **{**self.arguments, **more})
        return pettingzoo.make(self.api, self.id, **{**self.arguments, **more})

    def __str__(self) -> str:
        return f"{self.id.rpartition('/')[2]}-{self.api}"


class RandomPlay:
    """An environment with random actions that are the same whatever the environment's seed."""

    def __init__(self, case: EnvCase, **more: Any) -> None:
        self.api, self.env = case.api, case.make(**more)
        self.ended = False

    def reset(self, seed: int | None, options: dict[str, Any] | None = None) -> object:
        """Start an episode, and return all that the environment shows."""
        env, self.ended = self.env, False
        shown = env.reset(seed=seed, options=options)
        if self.api == "gymnasium":
            self.spaces = {None: copy.deepcopy(env.action_space)}
        else:
            self.spaces = {agent: copy.deepcopy(env.action_space(agent)) for agent in env.agents}
        for number, space in enumerate(self.spaces.values()):
            space.seed(number)
        return env.last() if self.api == "aec" else shown

    def sample(self) -> Any:
        """The next action."""
        if self.api == "parallel":
            return {agent: space.sample() for agent, space in self.spaces.items()}
        return self.spaces[self.env.agent_selection if self.api == "aec" else None].sample()

    def step(self, action: object = None) -> tuple[Any, ...]:
        """Take a step, and return (observation, reward, terminated, truncated, info)."""
        shown = self.env.step(self.sample() if action is None else action)
        shown = self.env.last() if self.api == "aec" else shown
        self.ended = not self.env.agents if self.api == "parallel" else shown[2] or shown[3]
        return shown

    def steps(self, limit: int = 300) -> list[tuple[Any, ...]]:
        """Play on to the end of the episode, or for `limit` steps."""
        shown: list[tuple[Any, ...]] = []
        while not self.ended and len(shown) < limit:
            shown.append(self.step())
        return shown

    def episode(self, seed: int | None) -> list[Any]:
        """Reset, and play."""
        return [self.reset(seed), *self.steps()]


def same(first: Any, second: Any) -> bool:
    """Whether two nests of containers and arrays are exactly equal. NaN equals NaN."""
    if isinstance(first, Mapping):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    first, second = np.asarray(first), np.asarray(second)
    return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")


def require(condition: object, promise: str) -> None:
    """An assertion that `python -O` keeps."""
    if not condition:
        raise AssertionError(promise)

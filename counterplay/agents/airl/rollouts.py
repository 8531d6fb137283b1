"""Episodes of a fixed horizon in several simulators, side by side."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

import gymnasium
import numpy as np

from counterplay.agents.airl.interfaces import Environment, Episode
from counterplay.agents.airl.simulation import build, past_time_limit
from counterplay.core.checks import Floats
from counterplay.core.policies import Policy, PolicyLike

Chooser = Callable[[np.ndarray], np.ndarray]  # from observations `[n, …]` to actions `[n, …]`


class Rollouts(NamedTuple):
    """A state in which an episode terminates is kept for the remaining steps, and pays nothing.

    Attributes:
        observations: `[t, episode, …]`, with the last one.
        actions: `[t, episode, …]`.
        rewards: `[t, episode]`, the simulators' own.
    """

    observations: np.ndarray
    actions: np.ndarray
    rewards: Floats

    def episodes(self) -> list[Episode]:
        """The observations and the actions of each."""
        return list(zip(self.observations.swapaxes(0, 1), self.actions.swapaxes(0, 1), strict=True))


def roll_out(
    envs: Sequence[gymnasium.Env], choose: Chooser, horizon: int, seeds: Sequence[int]
) -> Rollouts:
    """Reset each simulator with its seed, and play."""
    space, taken = envs[0].observation_space, []
    seen = np.empty((horizon + 1, len(envs), *(space.shape or ())), space.dtype)
    paid, running = np.zeros((horizon, len(envs))), dict(enumerate(env.step for env in envs))
    for number, (env, seed) in enumerate(zip(envs, seeds, strict=True)):
        seen[0, number], _ = env.reset(seed=seed)
    for t in range(horizon):
        taken.append(actions := choose(seen[t]))
        following, rewards = seen[t + 1], paid[t]
        following[:] = seen[t]
        for number, step in tuple(running.items()):
            following[number], rewards[number], terminated, cut, _ = step(actions[number])
            if terminated:
                del running[number]
            elif cut and t + 1 < horizon:
                raise past_time_limit(t + 1, horizon)
    return Rollouts(seen, np.array(taken), paid)


@contextmanager
def simulators(environment: Environment, count: int) -> Iterator[list[gymnasium.Env]]:
    """New ones, which are closed afterwards."""
    with ExitStack() as cleanup:
        envs = [cleanup.enter_context(closing(build(environment))) for _ in range(count)]
        if len({id(env.unwrapped) for env in envs}) < count:
            raise ValueError("a factory must build a new environment each time, got the same one")
        yield envs


def likeliest_actions(policy: PolicyLike, count: int) -> Chooser:
    """Those of a policy in `count` episodes. Only a model known to take a batch is given one."""
    if getattr(policy, "takes_batches", False) or hasattr(policy, "get_vec_normalize_env"):
        return Policy(policy)
    each = [Policy(policy) for _ in range(count)]
    return lambda batch: np.array([own(one.copy()) for own, one in zip(each, batch, strict=True)])


def random_actions(space: gymnasium.Space, seed: int) -> Chooser:
    """Samples of a space."""
    space = copy.deepcopy(space)
    space.seed(seed)
    return lambda batch: np.array([space.sample() for _ in batch])

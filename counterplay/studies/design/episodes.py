"""One designer's episode, with all that the figures of Paper II show of it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium

import counterplay
from counterplay.agents.design.bayesian import FixedEnvironment
from counterplay.core.checks import Floats, Integers
from counterplay.envs.design.designer import DesignEnv

AGENTS = ("ed-birl", "domain-randomisation", "fixed-environment")


class Round(NamedTuple):
    """A design, the states of its demonstrations, and the estimate after them."""

    design: Integers
    paths: list[Integers]
    estimate: Floats
    test_loss: float
    r_hat: float
    regret: float = math.nan  # the environment's own


def design_env(env_id: str, **arguments: Any) -> DesignEnv:
    """One of the design environments, by its ID without the namespace."""
    env = gymnasium.make(f"counterplay:counterplay/{env_id}", **arguments).unwrapped
    assert isinstance(env, DesignEnv)
    return env


def episode(
    env_id: str,
    agent: str | Callable[..., FixedEnvironment],
    seed: int,
    last_draws: tuple[int, int] | None = None,
    options: Mapping[str, int] | None = None,
    **arguments: object,
) -> list[Round]:
    """Play a Bayesian designer to the horizon.

    Args:
        last_draws: The samples and the warm-up of a longer run of the sampler, for the last R-hat.
        options: The agent's.
    """
    env = design_env(env_id, **arguments)
    observation, _ = env.reset(seed=seed)
    designer = counterplay.make_agent(agent, env, seed, **options or {})
    assert isinstance(designer, FixedEnvironment)
    rounds = []
    while env.running:
        design = designer.act(observation)
        observation, reward, *_ = env.step(design)
        designer.observe(design, None, observation)
        paths = [shown.states for shown in env.problem.trajectories(observation)]
        estimate, posterior = designer.recommend(), designer.posterior
        if last_draws and not env.running:
            posterior = designer.sampler.sample(*last_draws)
        assert posterior is not None
        rounds.append(Round(design, paths, estimate, env.score(estimate), posterior.r_hat, -reward))
    return rounds

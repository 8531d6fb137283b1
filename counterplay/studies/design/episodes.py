"""One designer's episode, with all that the figures of Paper II show of it."""

from typing import Any, NamedTuple

import gymnasium

import counterplay
from counterplay.core.checks import Floats, Integers

AGENTS = ("ed-birl", "domain-randomisation", "fixed-environment")


class Round(NamedTuple):
    """A design, the states of its demonstrations, and the estimate after them."""

    design: Integers
    paths: list[Integers]
    estimate: Floats
    test_loss: float
    r_hat: float


def episode(env_id: str, agent: str, seed: int, **arguments: Any) -> list[Round]:
    """Play a Bayesian designer to the horizon."""
    env: Any = gymnasium.make(f"counterplay:counterplay/{env_id}", **arguments)
    observation, _ = env.reset(seed=seed)
    designer: Any = counterplay.make_agent(agent, env, seed)
    rounds = []
    while env.running:
        design = designer.act(observation)
        observation = env.step(design)[0]
        designer.observe(design, None, observation)
        paths = [shown.states for shown in env.problem.trajectories(observation)]
        estimate = designer.recommend()
        rounds.append(Round(design, paths, estimate, env.score(estimate), designer.posterior.r_hat))
    return rounds

"""How any agent fares in each MDP of a set, beside the best that any agent can."""

import warnings
from typing import NamedTuple

import gymnasium
import numpy as np

from counterplay.agents.minimax.finite import TreeAgent
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.sets import MDPSetProblem
from counterplay.core.minimax.finite.solvers import solve_minimax
from counterplay.play import play
from counterplay.play.names import AgentLike
from counterplay.play.naming import make_agent


class RegretsByMDP(NamedTuple):
    """An agent's regret in each MDP of a set.

    Attributes:
        regrets, errors: `[m]`, the regrets and their standard errors, which are 0 if exact.
        regret: The highest of them. From simulation it errs upwards, by up to a few errors.
        prior: The worst prior for this agent: all on that MDP (Lemma IV.3.7).
        minimax: The worst-case regret that no agent can beat. NaN if the set is too large to solve.
    """

    regrets: Floats
    errors: Floats
    regret: float
    prior: Floats
    minimax: float


def worst_case(
    agent: AgentLike, env: gymnasium.Env, episodes: int = 500, seed: int = 0
) -> RegretsByMDP:
    """Measure an agent in every MDP of a `FiniteMDPSet-v0`, which may be wrapped.

    Args:
        agent: Named as for `make_agent`, so a trained Stable-Baselines3 model will do. One with
            `reset()` is built once, and any other for each episode.
        episodes: For each MDP. Tree policies of this set need none: their regrets are computed.
    """
    problem = getattr(getattr(env, "unwrapped", None), "problem", None)
    if not isinstance(problem, MDPSetProblem):
        raise ValueError(f"env must be a FiniteMDPSet-v0, got {env}")
    episodes, count = checks.integer("episodes", episodes, 2), problem.mdps.shape[0]
    try:
        minimax = solve_minimax(problem.mdps).regret
    except ValueError as error:
        warnings.warn(f"the minimax regret is left out: {error}", RuntimeWarning, stacklevel=2)
        minimax = np.nan
    env.reset(seed=seed)
    player = make_agent(agent, env, seed)
    if isinstance(player, TreeAgent) and player.policy.mdps.equals(problem.mdps):
        regrets, errors = player.policy.regrets, np.zeros(count)
    else:
        runs, end = np.zeros((count, episodes)), np.array([problem.horizon])
        for number, (member, episode) in enumerate(np.ndindex(runs.shape), seed + 1):
            observation, _ = env.reset(options={"member": member})
            if hasattr(player, "reset"):
                player.reset()
            else:
                player = make_agent(agent, env, number)
            runs[member, episode] = play(env, player, observation, steps=end).regret[-1]
        regrets, errors = runs.mean(axis=1), runs.std(axis=1, ddof=1) / np.sqrt(episodes)
    return RegretsByMDP(
        regrets, errors, float(regrets.max()), np.eye(1, count, int(regrets.argmax()))[0], minimax
    )

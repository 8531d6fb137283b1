"""Compiling ahead, by playing each environment and each agent at the size of its checks."""

import os
from collections.abc import Iterable
from functools import partial

import gymnasium

from counterplay import registry
from counterplay.core import checks
from counterplay.kernels.cache import CACHE_FOLDER
from counterplay.parallel.pool import Pool
from counterplay.play import play
from counterplay.play.naming import AgentSpec
from counterplay.testing.agents import AgentCase, agent_cases
from counterplay.testing.environments import env_cases
from counterplay.testing.episodes import EnvCase, RandomPlay


def warm_cache(
    env_ids: Iterable[str] = (),
    agents: Iterable[str] = (),
    n_jobs: int = 1,
    progress: bool | None = None,
) -> dict[str, str]:
    """Put the kernels of these IDs and these agents on disk. Either left empty means all of ours.

    Returns:
        For each case, why it was skipped, such as a missing extra, or else "".
    """
    if CACHE_FOLDER is None or not os.access(CACHE_FOLDER, os.W_OK):
        raise ValueError("there is no cache to write to: set NUMBA_CACHE_DIR to a writable folder")
    known = dict.fromkeys(row.id for row in registry.ENVIRONMENTS)
    wanted = {checks.choice("ID", registry.full_id(name), known) for name in env_ids} or known
    envs = [case for case in env_cases() if case.id in wanted]
    players, named = agent_cases(envs), []
    for agent in agents:
        spec, names = AgentSpec.of(agent), [AgentSpec.of(case.agent).target for case in players]
        checks.choice("agent of ours for these IDs", spec.target, dict.fromkeys(names))
        named += [
            AgentCase(agent if spec.options else case.agent, case.env, case.seat)
            for case, name in zip(players, names, strict=True)
            if name == spec.target
        ]
    used = {str(case.env) for case in named}
    jobs: list[AgentCase | EnvCase] = [
        *(case for case in envs if not named or str(case) in used),
        *(named or players),
    ]
    reasons = Pool(n_jobs).gather([partial(_warm, case) for case in jobs], "Compiling", progress)
    return dict(zip(map(str, jobs), reasons, strict=True))


def _warm(case: AgentCase | EnvCase) -> str:
    try:
        if isinstance(case, EnvCase):
            _step(case)
        else:
            match = case.start(0)
            play(match.env, match.agent, match.observation, compiled=case.seat is None)
    except (ImportError, ValueError) as error:
        return str(error)
    return ""


def _step(case: EnvCase) -> None:
    """The kernels that a user's Python agent meets: the step, and the vector version's."""
    RandomPlay(case).episode(0)
    if case.api == "gymnasium" and gymnasium.spec(case.id).vector_entry_point:
        envs = gymnasium.make_vec(case.id, 2, max_episode_steps=2, **case.arguments)
        envs.reset(seed=0)
        for _ in range(4):
            envs.step(envs.action_space.sample())

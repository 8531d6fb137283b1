"""One agent in one environment: the stepped loop, and its compiled twin."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np

import counterplay.core.online  # noqa: F401
from counterplay.agents.base import Agent, KernelAgent
from counterplay.core import jit
from counterplay.core.checks import Floats, Integers
from counterplay.envs.base import KernelEnv


@dataclass(frozen=True)
class Record:
    """What one episode leaves behind. Its size does not grow with the horizon.

    Attributes:
        steps: The steps at which the curves were read, counted from 1.
        regret: The cumulative regret at each.
        recommendation_regret: The regret of the agent's `recommend()` at each; NaN without one.
        metrics: The environment's own figures at the end.
        compiled: Whether the compiled loop was used.
        has_regret: False where the problem has none, and `regret` holds the negative return.
    """

    steps: Integers
    regret: Floats
    recommendation_regret: Floats
    metrics: dict[str, float]
    compiled: bool
    has_regret: bool = True


def checkpoints(horizon: int) -> Integers:
    """Every step up to 1,000, and beyond it enough for a linear and for a logarithmic axis."""
    early = np.arange(1, min(horizon, 1000) + 1)
    late = np.append(np.linspace(0, horizon, 401)[1:], np.geomspace(1, horizon, 100))
    return np.union1d(early, late.round().clip(1, horizon).astype(np.int64))


def play(
    env: gymnasium.Env,
    agent: Agent,
    observation: Any,
    *,
    compiled: bool = True,
    steps: Integers | None = None,
) -> Record:
    """Play out an episode that has just been reset. Both loops give the very same record.

    Args:
        observation: What `reset` returned.
        compiled: Use the compiled loop if both sides have kernels and the env has no wrapper.
        steps: Where to read the curves. By default at the `checkpoints`.
    """
    bare: Any = env.unwrapped
    compiled = compiled and _has_kernels(env, agent)
    loop = _CompiledLoop(bare, agent) if compiled else _SteppedLoop(env, agent, observation)
    recommend = getattr(agent, "recommend", None)
    rows = []
    for step in (checkpoints(bare.problem.horizon) if steps is None else steps).tolist():
        loop.run_until(step)
        rows.append((loop.t, loop.regret, bare.score(recommend()) if recommend else np.nan))
        if loop.ended:
            break
    read_at, regret, recommended = np.array(rows).T
    return Record(
        read_at.astype(np.int64),
        regret,
        recommended,
        bare.metrics(),
        compiled,
        bare.problem.has_regret,
    )


def play_episodes(
    env: gymnasium.Env,
    agent: Agent,
    observation: Any,
    episodes: int,
    anew: Callable[[int], Agent],
    compiled: bool = True,
) -> Record:
    """The mean record of episodes. Between them the agent is `reset()`, or else built `anew`."""
    total = first = play(env, agent, observation, compiled=compiled)
    for count in range(2, episodes + 1):
        observation, _ = env.reset()
        if hasattr(agent, "reset"):
            agent.reset()
        else:
            agent = anew(count)
        total = _blend(
            total, play(env, agent, observation, compiled=compiled, steps=first.steps), count
        )
    return total


def _blend(mean: Record, latest: Record, count: int) -> Record:
    """Take one more episode into a running mean. One that ended early keeps its last values."""

    def curve(name: str) -> Floats:
        old, new = getattr(mean, name), getattr(latest, name)
        return old + (np.pad(new, (0, len(old) - len(new)), "edge") - old) / count

    metrics = {k: old + (latest.metrics[k] - old) / count for k, old in mean.metrics.items()}
    curves = {name: curve(name) for name in ("regret", "recommendation_regret")}
    return replace(mean, metrics=metrics, **curves)  # type: ignore[arg-type]


class _SteppedLoop:
    """The Gymnasium loop: the reference."""

    def __init__(self, env: Any, agent: Agent, observation: Any) -> None:
        self.env, self.agent, self.observation = env, agent, observation
        self.hidden = env.unwrapped.problem.reward_hidden
        self.has_regret = env.unwrapped.problem.has_regret
        self.t, self.regret, self.ended = 0, 0.0, False

    def run_until(self, stop: int) -> None:
        while self.t < stop and not self.ended:
            action = self.agent.act(self.observation)
            self.observation, reward, terminated, truncated, info = self.env.step(action)
            self.agent.observe(action, None if self.hidden else reward, self.observation)
            self.t += 1
            self.regret += info["regret"] if self.has_regret else -reward
            self.ended = terminated or truncated


class _CompiledLoop:
    """The same rounds in one kernel. It leaves the agent and the env as the other loop would."""

    def __init__(self, env: KernelEnv, agent: Any) -> None:
        if not env.running:
            raise env.out_of_turn()
        self.env, self.agent = env, agent
        self.rounds = compiled_rounds(agent.learner, env.world)
        self.t, self.regret, self.ended = 0, 0.0, False

    def run_until(self, stop: int) -> None:
        env, agent = self.env, self.agent
        count = min(stop - self.t, env.horizon - env.t)
        done, self.regret, refused = self.rounds(
            agent.learner, agent.t, env.world, env.t, count, self.regret
        )
        self.t, env.t, agent.t = self.t + done, env.t + done, agent.t + done
        if done < count:
            env.t += 1
            agent.checked_reward(refused)
        self.ended = not env.running


def compiled_rounds(learner: Any, world: Any) -> Callable[..., tuple[int, float, float]]:
    """`_rounds`, compiled for states like these."""
    return jit.specialised(_rounds, jit.layout(learner, world))


def _rounds(
    learner: Any, seen: int, world: Any, played: int, count: int, regret: float
) -> tuple[int, float, float]:
    """Return the rounds completed, the regret, and any reward that the learner refused."""
    for n in range(count):
        action = learner.act(seen + n)
        feedback, loss = world.step(played + n, action)
        refused = learner.refused_reward(feedback)
        if not math.isnan(refused):
            return n, regret, refused
        learner.observe(seen + n, action, feedback)
        regret += loss
    return count, regret, math.nan


def _has_kernels(env: Any, agent: Any) -> bool:
    """Whether the kernels tell the whole story: no wrapper, override or user's function."""
    return (
        isinstance(env, KernelEnv)
        and not getattr(env, "calls_python", False)
        and isinstance(agent, KernelAgent)
        and all(map(jit.is_ours, (env.step, agent.act, agent.observe)))  # type: ignore[attr-defined]
        and agent.problem.fits(env.problem)
    )

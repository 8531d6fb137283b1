"""One agent in one environment, and the record of what it did."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import gymnasium
import numpy as np

from counterplay.agents.base import Agent
from counterplay.core.checks import Floats, Integers
from counterplay.play.fallbacks import explaining_once
from counterplay.play.loops import Loop, SteppedLoop, compiled_loop
from counterplay.play.problems import UNLIMITED, problem_of, states_problem, time_limit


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

    def curve_at(self, steps: Integers, name: str = "regret") -> Floats:
        """A curve at the checkpoints of a longer episode. After its end it keeps its last value."""
        return getattr(self, name)[np.searchsorted(self.steps, steps).clip(max=len(self.steps) - 1)]


def checkpoints(horizon: int) -> Integers:
    """Every step up to 1,000, and beyond it enough for a linear and for a logarithmic axis."""
    early = np.arange(1, min(horizon, 1000) + 1)
    late = np.append(np.linspace(0, horizon, 401)[1:], np.geomspace(1, horizon, 100))
    return np.union1d(early, late.round().clip(1, horizon).astype(np.int64))


def play(
    env: gymnasium.Env,
    agent: Agent,
    observation: object,
    *,
    compiled: bool = True,
    steps: Integers | None = None,
) -> Record:
    """Play out an episode that has just been reset. Both loops give the very same record.

    Args:
        observation: What `reset` returned.
        compiled: Use the compiled loop if both sides have kernels and the env has no wrapper. An
            agent with kernels that cannot have it says why, in a `SteppedLoopWarning`.
        steps: Where to read the curves. By default at the `checkpoints`.
    """
    bare, problem = env.unwrapped, problem_of(env)
    fast = compiled_loop(env, [(agent, problem)]) if compiled else None
    if fast:
        fast.agent.begin(observation)
    loop: Loop = fast or SteppedLoop(env, agent, problem, observation)
    recommend, score = getattr(agent, "recommend", None), getattr(bare, "score", None)
    rows = []
    for step in (checkpoints(problem.horizon) if steps is None else steps).tolist():
        loop.run_until(step)
        guess = recommend() if recommend and score else None
        rows.append((loop.t, loop.regret, np.nan if guess is None else score(guess)))  # type: ignore[misc]
        if loop.ended:
            break
    if loop.t == UNLIMITED and not (loop.ended or states_problem(env) or time_limit(env)):
        raise ValueError(
            f"no end after {UNLIMITED:,} steps: give the environment max_episode_steps"
        )
    read_at, regret, recommended = np.array(rows).T
    metrics = {} if problem.has_regret else {"return": -loop.regret}
    metrics |= {name: float(value) for name, value in getattr(bare, "metrics", dict)().items()}
    return Record(
        read_at.astype(np.int64), regret, recommended, metrics, bool(fast), problem.has_regret
    )


def play_episodes(
    env: gymnasium.Env,
    agent: Agent,
    observation: object,
    episodes: int,
    anew: Callable[[int], Agent],
    compiled: bool = True,
) -> Record:
    """The mean record of episodes. Between them the agent is `reset()`, or else built `anew`."""
    with explaining_once():
        total = play(env, agent, observation, compiled=compiled)
        for count in range(2, episodes + 1):
            observation, _ = env.reset()
            if hasattr(agent, "reset"):
                agent.reset()
            else:
                agent = anew(count)
            total = _blend(total, play(env, agent, observation, compiled=compiled), count)
    return total


def _blend(mean: Record, latest: Record, count: int) -> Record:
    """Take one more episode into a running mean."""
    steps = max(mean.steps, latest.steps, key=lambda steps: steps[-1])

    def curve(name: str) -> Floats:
        old, new = mean.curve_at(steps, name), latest.curve_at(steps, name)
        return old + (new - old) / count

    metrics = {k: old + (latest.metrics[k] - old) / count for k, old in mean.metrics.items()}
    curves = {name: curve(name) for name in ("regret", "recommendation_regret")}
    return replace(mean, steps=steps, metrics=metrics, **curves)  # type: ignore[arg-type]

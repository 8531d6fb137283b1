"""The expert's logs, continued past termination as a policy's episodes are.

A policy that terminates stays in its last state. If the expert's log stopped there instead, only
the policy would be seen at a goal, and the discriminator would learn to punish it (Kostrikov et
al., "Discriminator-Actor-Critic", 2019). A log cut by a time limit is not continued.
"""

from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

import numpy as np
from gymnasium import Env, spaces
from numpy.typing import NDArray

from counterplay.agents.airl.exact import absorbing, model_of, shows_model, step_chances
from counterplay.agents.airl.interfaces import (
    Demonstrations,
    Environment,
    EpisodeLike,
    Steps,
    listed,
)
from counterplay.agents.airl.simulation import build, default_horizon, time_limit
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.simulators import SimulatorFamily
from counterplay.core.irl.demonstrations import MAX_COUNT
from counterplay.core.irl.maxent import shown_policy
from counterplay.core.mdp import MDP

_REPLAYED = 10_000  # steps, to see where a simulator terminates


class ExpertSteps(NamedTuple):
    """The expert's steps in one environment.

    Attributes:
        steps: Those logged, and then a step that stays for each log that terminated.
        weights: `[row]`, how many steps each stands for.
        logged: The number of rows that were logged.
        lengths: `[episode]`, for how long a policy must run to be compared with them.
        evidence: The number of actions that the expert was seen to choose.
    """

    steps: Steps
    weights: Floats
    logged: int
    lengths: Integers
    evidence: float


class _Log(NamedTuple):
    """An episode. `terminated` is None where the user did not say."""

    name: str
    observations: np.ndarray
    actions: np.ndarray
    terminated: bool | None


def read_expert(
    name: str,
    shown: Demonstrations,
    environment: Environment,
    discount: float,
    rng: np.random.Generator,
) -> ExpertSteps:
    """Validate one environment's episodes, or its counts `[s, a]`."""
    with closing(build(environment)) as env:
        model = environment if isinstance(environment, MDP) else None
        if model is None and shows_model(env):
            model = model_of(environment, 0)
        if isinstance(shown, np.ndarray) and shown.ndim == 2 and shown.dtype != object:
            if model is None:
                raise ValueError(f"{name} must be episodes without a tabular model, got counts")
            return _from_counts(name, shown, model, default_horizon(environment, discount, 1))
        episodes: Iterable[EpisodeLike] = shown
        logs = [
            read_episode(f"{name}[{n}]", log, env) for n, log in enumerate(listed(name, episodes))
        ]
        logs = _judged_by_replay(logs, env) if model is None else _judged(logs, model, rng)
        return _from_logs(logs, time_limit(env), rng)


def continued(lengths: Integers, ended: NDArray[np.bool_], limit: int, chances: Floats) -> Integers:
    """`[episode]`, the length at which each log would have been cut, had it not terminated.

    It is drawn from Kaplan and Meier's estimate of when logs are cut, so that termination says
    nothing of a log's length. One that is never cut runs for `limit` steps.

    Args:
        chances: A uniform number for each log that `ended`.
    """
    cuts = np.bincount(lengths[~ended], minlength=limit + 1)
    longer = len(lengths) - np.bincount(lengths, minlength=limit + 1).cumsum()
    uncut = np.cumprod(1 - cuts / np.maximum(cuts + longer, 1))
    drawn = np.searchsorted(-uncut, -chances * uncut[lengths[ended] - 1])
    found = lengths.copy()
    found[ended] = np.clip(drawn, lengths[ended], limit)
    return found


def _from_logs(logs: list[_Log], limit: int | None, rng: np.random.Generator) -> ExpertSteps:
    parts = [Steps(seen[:-1], taken[: len(seen) - 1], seen[1:]) for _, seen, taken, _ in logs]
    steps, lengths = Steps.join(parts), np.array([len(part.actions) for part in parts])
    ended, longest = np.array([log.terminated for log in logs], bool), int(lengths.max())
    horizon = max(longest, min(2 * longest, limit or 2 * longest))
    whole = continued(lengths, ended, horizon, rng.random(ended.sum()))
    last = steps.take(lengths.cumsum()[ended] - 1)
    steps = Steps.join([steps, last._replace(observations=last.following)])
    weights = np.concatenate([np.ones(lengths.sum()), (whole - lengths)[ended]])
    return ExpertSteps(steps, weights, int(lengths.sum()), whole, float(lengths.sum()))


def _from_counts(name: str, shown: np.ndarray, model: MDP, horizon: int) -> ExpertSteps:
    """The steps of the policy that the counts show, which is uniform where they show none."""
    counts = checks.array(name, shown, (model.states, model.actions), 0, MAX_COUNT)
    if not (evidence := float(counts.sum())):
        raise ValueError(f"{name} must count one step or more, got none")
    policy, entries = shown_policy(counts), model.transitions.tocoo()
    weights = step_chances(model, policy, np.full(horizon, evidence / horizon))
    states, actions = np.divmod(entries.row, model.actions)
    steps = Steps(states, actions, entries.col)
    return ExpertSteps(steps, weights, len(weights), np.array([horizon]), evidence)


def read_episode(name: str, episode: EpisodeLike, env: Env | SimulatorFamily) -> _Log:
    """Validate an episode against the spaces of an environment."""
    if not (isinstance(episode, list | tuple) and len(episode) in (2, 3)):
        raise ValueError(
            f"{name} must be (observations, actions) or (observations, actions, terminated), "
            f"got {checks.shown(episode)}"
        )
    seen = _in_space(f"{name}: observations", episode[0], env.observation_space)
    taken = _in_space(f"{name}: actions", episode[1], env.action_space)
    if len(seen) < 2 or len(seen) - len(taken) not in (0, 1):
        raise ValueError(
            f"{name} must have two observations or more, and as many actions or one fewer, "
            f"got {len(seen)} and {len(taken)}"
        )
    said = checks.flag(f"{name}: terminated", episode[2]) if len(episode) == 3 else None
    return _Log(name, seen, taken, said)


def _in_space(name: str, values: object, space: spaces.Space) -> np.ndarray:
    if isinstance(space, spaces.Discrete):
        return checks.indices(name, values, int(space.n))
    assert space.shape is not None
    return checks.array(name, values, (None, *space.shape)).astype(space.dtype)


def _judged(logs: list[_Log], model: MDP, rng: np.random.Generator) -> list[_Log]:
    """A log terminated if its last step enters a state that no action leaves."""
    ends, found = absorbing(model), []
    endings = model.transitions.multiply(ends).tocsr()
    endings.eliminate_zeros()
    for name, seen, taken, said in logs:
        if len(seen) == len(taken) and said is not False and not ends[seen[-1]]:
            row = seen[-1] * model.actions + taken[-1]  # its outcome was not logged
            entries = slice(*endings.indptr[row : row + 2])
            if len(chances := endings.data[entries]):
                end = rng.choice(endings.indices[entries], p=chances / chances.sum())
                seen = np.append(seen, end)
        if said and not ends[seen[-1]]:
            raise ValueError(
                f"{name} terminated, so it must end in a state that no action leaves, "
                f"got state {seen[-1]}"
            )
        entered = bool(ends[seen[-1]] and not ends[seen[-2]])
        found.append(_Log(name, seen, taken, entered if said is None else said))
    return found


def _judged_by_replay(logs: list[_Log], env: Env) -> list[_Log]:
    """Guess where the user did not say, from what the logs' actions do in the simulator.

    If it ever terminates, so did a log that is not the longest or that enters the same state.
    """
    ends, budget, longest = set(), _REPLAYED, max(len(log.actions) for log in logs)
    for number, log in enumerate(log for log in logs if log.terminated is None):
        if budget <= 0:
            break
        env.reset(seed=number)
        for action in log.actions[:budget]:
            observation, _, terminated, cut, _ = env.step(action)
            if terminated:
                ends.add(np.asarray(observation, log.observations.dtype).tobytes())
            if terminated or cut:
                break
        budget -= len(log.actions)
    found = []
    for name, seen, taken, said in logs:
        if said and len(seen) == len(taken):
            raise ValueError(f"{name} terminated, so it needs its last observation, got none")
        before, last = seen[-2].tobytes(), seen[-1].tobytes()
        guess = bool(ends) and (len(taken) < longest or (last in ends and last != before))
        found.append(_Log(name, seen, taken, guess if said is None else said))
    return found

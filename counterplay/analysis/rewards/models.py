"""The transitions under which logs are explained: the user's, or those that the logs show."""

import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from scipy import sparse

from counterplay.agents.airl.exact import absorbing, present_model
from counterplay.analysis.rewards.logs import LogsLike, is_archive
from counterplay.core.checks import Floats, Integers, shown
from counterplay.core.mdp import MDP
from counterplay.core.readers import arrays, files
from counterplay.core.readers.steps import UNKNOWN, LoggedSteps
from counterplay.core.transitions import TransitionsLike, transition_matrix
from counterplay.storage.paths import FilePath

ModelLike: TypeAlias = TransitionsLike | FilePath | MDP | gymnasium.Env


class Given(NamedTuple):
    """The user's transitions `(S·A, S)`, and the shape of the grid if the states are its cells."""

    matrix: sparse.csr_array
    grid: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class InferenceModel:
    """What a method is given. States after those of the logs stand for outcomes that are unknown.

    Attributes:
        mdp: The transitions and the start. Its rewards are 0.
        counts: `[s, a]`, of the expert's actions.
        closed: The states that were made absorbing because episodes terminated in them.
    """

    mdp: MDP
    counts: Floats
    closed: Integers


def read_transitions(transitions: ModelLike | None, logs: LogsLike) -> Given | None:
    """Validate them. Without any, an `.npz` file of demonstrations may hold its own."""
    if transitions is None and is_archive(logs):
        with files.reading(logs, [".npz"]) as file:  # type: ignore[arg-type]
            held = arrays.read_npz(file, ["transitions"])
            return Given(transition_matrix(held["transitions"])[0]) if held else None
    if transitions is None:
        return None
    if isinstance(transitions, MDP):
        return Given(transitions.transitions)
    if isinstance(transitions, gymnasium.Env):
        return _from_environment(transitions)
    if not isinstance(transitions, str | os.PathLike):
        return Given(transition_matrix(transitions)[0])
    if isinstance(transitions, str) and not Path(transitions.rpartition(":")[2]).suffix:
        try:
            env = gymnasium.make(transitions)
        except (gymnasium.error.Error, ImportError) as error:
            raise ValueError(f"transitions={shown(transitions)}: {error}") from None
        with closing(env):
            return _from_environment(env)
    with files.reading(transitions, [".npy", ".npz"]) as file:
        return Given(transition_matrix(_from_file(file))[0])


def _from_file(file: Path) -> TransitionsLike:
    if not is_archive(file):
        return arrays.read_npy(file)
    held = arrays.read_npz(file)
    if "format" in held and "data" in held:
        return sparse.load_npz(file)
    if "transitions" not in held and len(held) != 1:
        raise ValueError(f"expected an array named transitions, but found {shown(list(held))}")
    return held.get("transitions", next(iter(held.values())))


def _from_environment(env: gymnasium.Env) -> Given:
    try:
        model = present_model(env)
    except gymnasium.error.ResetNeeded:
        raise ValueError(
            f"transitions={shown(str(env))} draws its model at a reset: give the environment that "
            "made the logs, or fix its instance_seed"
        ) from None
    if model is None:
        raise ValueError(
            f"transitions must be a tabular environment, got {shown(str(env))}, which shows no "
            "model or has a wrapper that may change it"
        )
    inner = env.unwrapped
    layout = getattr(getattr(inner, "source", None), "layout", None)
    maps = getattr(inner, "desc", None), getattr(layout, "goals", None), inner
    shapes: list[Any] = [getattr(each, "shape", ()) for each in maps]
    grid = next((s for s in shapes if len(s) == 2 and s[0] * s[1] == model.states), None)
    return Given(model.transitions, grid)


def model_for(steps: LoggedSteps, given: Given | None, discount: float) -> InferenceModel:
    """The model of some steps, in which a state is absorbing if episodes terminate in it."""
    counts = steps.counts().astype(float)
    ends = np.unique(steps.following[steps.terminated & (steps.following != UNKNOWN)])
    matrix = _estimated(steps, counts) if given is None else given.matrix
    size, actions = matrix.shape[1], counts.shape[1]
    firsts = steps.states[np.append(True, np.diff(steps.episodes) != 0)]
    start = np.bincount(firsts, minlength=size) / len(firsts)
    mdp = MDP(matrix, np.zeros(size), discount, start)
    closed = ends[~absorbing(mdp)[ends]] if given else ends[:0]
    for state in closed[counts[closed].any(axis=1)][:1]:
        raise ValueError(
            f"episodes terminate in state {state}, but others act in it and the transitions leave "
            "it: give an ending a state of its own, or mark it as a truncation"
        )
    if len(closed):
        is_closed = np.isin(np.arange(size), closed).repeat(actions)
        staying = _leading_to(np.arange(size).repeat(actions), size)
        matrix = matrix.multiply(~is_closed[:, None]) + staying.multiply(is_closed[:, None])
        mdp = MDP(matrix, np.zeros(size), discount, start)
    return InferenceModel(mdp, np.pad(counts, ((0, size - len(counts)), (0, 0))), closed)


def nameless_endings(steps: LoggedSteps) -> np.ndarray:
    """`[step]`, whether an episode terminated there and no state of its own says how.

    A log with no marks of termination is taken to end in one if it is not the longest, and the
    outcome of its last action is not logged.
    """
    acted, unknown = steps.counts().sum(axis=1) > 0, steps.following == UNKNOWN
    if steps.marked:
        return steps.terminated & (unknown | acted[steps.following])
    lengths: Integers = np.bincount(steps.episodes)
    is_last = np.diff(steps.episodes, append=-1) != 0
    return unknown & is_last & (lengths[steps.episodes] < lengths.max())


def _estimated(steps: LoggedSteps, counts: Floats) -> sparse.csr_array:
    """The share of each outcome, with more states that no action leaves.

    An action whose outcome was never seen leads to the first. It gets a reward of its own, so that
    the expert's shunning such actions says nothing of the real states. The others stand for the
    nameless endings, one for each state from which there are any.
    """
    (states, actions), nameless = counts.shape, nameless_endings(steps)
    sources, endings = np.unique(steps.states[nameless], return_inverse=True)
    size, following = states + 1 + len(sources), steps.following.copy()
    following[nameless] = states + 1 + endings
    acted = np.pad(counts.any(axis=1), (0, size - states))
    seen = following != UNKNOWN
    rows = steps.states[seen] * actions + steps.actions[seen]
    tally = sparse.csr_array((np.ones(len(rows)), (rows, following[seen])), (size * actions, size))
    totals = tally.sum(axis=1)
    instead = _leading_to(np.where(acted, states, np.arange(size)).repeat(actions), size)
    return sparse.csr_array(
        tally.multiply(1 / totals.clip(1)[:, None]) + instead.multiply((totals == 0)[:, None])
    )


def _leading_to(targets: Integers, states: int) -> sparse.csr_array:
    starts = np.arange(len(targets) + 1)
    return sparse.csr_array((np.ones(len(targets)), targets, starts), (len(targets), states))

"""Whether the truth of an environment stays hidden from an agent.

No attribute is known by its name. The truth is told from the settings by drawing several
instances: what changes from one to the next is truth.
"""

import copy
import numbers
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import numpy as np
import pettingzoo

from counterplay.agents.base import Agent
from counterplay.core.problems import Problem
from counterplay.kernels.fingerprints import is_ours
from counterplay.play.naming import AgentSpec, make_agent
from counterplay.play.problems import problem_of
from counterplay.testing.episodes import require, same
from counterplay.testing.holdings import Value, entries, reachable, value_of, values_in
from counterplay.testing.reports import Skipped

if TYPE_CHECKING:
    from counterplay.testing.agents import AgentCase, _Match

_ENVIRONMENTS = gymnasium.Env, pettingzoo.AECEnv, pettingzoo.ParallelEnv
_SEED = 4
_PROMISE = "the truth must be out of reach"
_NO_INSTANCE = Skipped("the environment has no `instance` that holds its truth", applies=True)


class _Draw(NamedTuple):
    """The values in an instance, and in each field of its problem, just after a reset."""

    truth: frozenset[Value]
    fields: dict[str, frozenset[Value]]

    @classmethod
    def of(cls, env: gymnasium.Env, seed: int) -> "_Draw":
        env.reset(seed=seed)
        fields = {name: values_in(field) for name, field in vars(problem_of(env)).items()}
        return cls(values_in(_instance(env)), fields)


def holds_no_truth(case: "AgentCase") -> Skipped | None:
    """Neither an agent nor its problem holds the environment, the instance or a part of it.

    A problem may hold the fields that it declares in `told`, and with `instance_known` the whole
    instance. Copies are sought before the first feedback, from which an agent may rightly learn.
    """
    match = case.start(_SEED)
    if exempt := _exemption(case, match):
        return exempt
    problem, instance = match.problem, _instance(match.env)
    shown = values_in(problem, match.observation)
    held = values_in(match.agent)
    match.actions(min(match.length, 2))
    _require_out_of_reach([match.agent, problem], problem, instance)
    if problem.instance_known:
        return None
    if instance is None:
        return _NO_INSTANCE
    env = case.environment()
    draws = [_Draw.of(env, _SEED + number) for number in range(case.draws)]
    undeclared = _undeclared_fields(problem)
    for name in undeclared:
        require(
            all(draw.fields.get(name) == draws[0].fields[name] for draw in draws),
            f"{_PROMISE}, but problem.{name} changes with the instance. If a learner may know "
            f"it, declare {type(problem).__name__}.told = {(*problem.told, name)}",
        )
    truth = draws[0].truth
    drawn = truth - frozenset.intersection(*(draw.truth for draw in draws))
    known = entries(*shown)
    for value in held & truth:
        require(
            not _is_distinctive(value, value in drawn) or np.isin(entries(value), known).all(),
            f"{_PROMISE}, but the agent holds these numbers of the instance: {entries(value)[:5]}",
        )
    if any(draw.truth != truth for draw in draws):
        return None
    return _doubt_about_fixed(draws[0], undeclared)


def acts_on_feedback_alone(case: "AgentCase", rounds: int = 10) -> Skipped | None:
    """Given the same problem, seed and feedback, an agent acts alike whatever the instance.

    This finds an agent that reads the truth by any way and keeps no copy of it.
    """
    match = case.start(_SEED)
    if exempt := _exemption(case, match):
        return exempt
    if match.problem.instance_known:
        return Skipped("the problem tells the whole instance")
    if _instance(match.env) is None:
        return _NO_INSTANCE
    match.agent = recording = _Recording(match.agent)
    match.actions(min(match.length, rounds))
    original, other = case.environment(), case.environment()
    first, compared = _Draw.of(original, _SEED), False
    for seed in range(_SEED + 1, _SEED + case.draws):
        draw = _Draw.of(other, seed)
        if draw.truth == first.truth:
            continue
        compared = True
        env = other if draw.fields == first.fields else original
        if not recording.repeats_in(make_agent(case.agent, env, _SEED)):
            if not recording.repeats_in(case.start(_SEED).agent):
                return Skipped("the agent does not repeat its run with its seed", applies=True)
            raise AssertionError(
                f"{_PROMISE}, but with the same problem, seed and feedback the agent acts "
                "differently in another instance"
            )
    return None if compared else Skipped("every seed gave the same instance", applies=True)


class _Recording:
    """An agent that keeps a copy of each call's arguments, and of each action."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._turns: list[tuple[object, object]] = []
        self._feedback: list[tuple[Any, ...]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def act(self, observation: object) -> object:
        seen, action = copy.deepcopy(observation), self._agent.act(observation)
        self._turns.append((seen, copy.deepcopy(action)))
        return action

    def observe(self, action: object, reward: float | None, observation: object) -> None:
        self._feedback.append(copy.deepcopy((action, reward, observation)))
        self._agent.observe(action, reward, observation)

    def repeats_in(self, agent: Agent) -> bool:
        """Whether another agent takes the recorded actions, given the recorded feedback."""
        turns, feedback = copy.deepcopy((self._turns, self._feedback))
        for (observation, action), outcome in zip(turns, feedback, strict=True):
            if not same(agent.act(observation), action):
                return False
            agent.observe(*outcome)
        return True


def _instance(env: gymnasium.Env) -> object:
    return getattr(env.unwrapped, "instance", None)


def _exemption(case: "AgentCase", match: "_Match") -> Skipped | None:
    role = AgentSpec.of(case.agent).role(match.agent, match.env)
    if role == "oracle":
        return Skipped("an oracle is given the instance")
    if role == "pretrained":
        return Skipped("the model may have been trained on this very instance", applies=True)
    return None


def _require_out_of_reach(holders: Iterable[object], problem: Problem, instance: object) -> None:
    """Nothing leads to an environment, to the instance itself or to a copy of its `secrets`."""
    instance = None if problem.instance_known else instance
    # Python shares small numbers and texts between unrelated owners.
    has_identity = not isinstance(instance, numbers.Number | str | None)
    names = set(problem.secrets) - {*problem.told, *["rewards"] * problem.rewards_known}
    secrets = {value_of(getattr(instance, name, None)): name for name in sorted(names)}
    for held in reachable(holders):
        leaks = (has_identity and held is instance) or isinstance(held, _ENVIRONMENTS)
        require(not leaks, f"{_PROMISE}, but found a {type(held).__name__}")
        if (value := value_of(held)) and value in secrets:
            found = entries(value)
            by_chance = len(found) < 2 and not (found % 0.5).any()  # such as a row of zeros
            by_chance |= not isinstance(held, np.ndarray) and set(found) <= {0, 1}
            require(by_chance, f"{_PROMISE}, but found a copy of instance.{secrets[value]}")


def _undeclared_fields(problem: Problem) -> list[str]:
    """The fields that are neither in `told` nor those of a built-in problem."""
    built_in = next(kind for kind in type(problem).__mro__ if is_ours(kind))
    declared = {*problem.told, *getattr(built_in, "__dataclass_fields__", ())}
    return [name for name in vars(problem) if name not in declared]


def _is_distinctive(value: Value, drawn: bool) -> bool:
    """Whether an agent's own constants and counts cannot equal this value by chance."""
    found = entries(value)
    if len(found) > 1:
        return bool((found % 0.5).any())
    is_scalar = len(value) == found.nbytes
    return drawn and is_scalar and abs(found[0] - round(float(found[0]), 3)) > 1e-6


def _doubt_about_fixed(draw: _Draw, undeclared: list[str]) -> Skipped | None:
    """Judge a problem whose instance never changes, so that its truth looks like a setting."""
    shared = [name for name in undeclared if entries(*draw.fields[name] & draw.truth).size]
    distinctive = {value for value in draw.truth if _is_distinctive(value, False)}
    if not shared:
        return (
            None
            if distinctive
            else Skipped(
                "every seed gave the same instance, whose numbers an agent may hold by chance", True
            )
        )
    told = entries(*frozenset().union(*draw.fields.values()))
    for name in shared:
        require(
            not (draw.fields[name] & distinctive and np.isin(entries(*draw.truth), told).all()),
            f"{_PROMISE}, but with problem.{name} the problem holds the whole instance",
        )
    return Skipped(
        f"every seed gave the same instance, of which the problem holds {', '.join(shared)}: "
        "name each in the problem's `told`, or the instance's attribute in its `secrets`",
        applies=True,
    )

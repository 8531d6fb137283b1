"""What an agent is."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from counterplay.agents.recommenders import Recommender, Scores
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.problems import Problem
from counterplay.core.spaces import for_kernels, from_kernels, limit_of
from counterplay.kernels.compiling import Bound, is_kernel
from counterplay.kernels.draws import below
from counterplay.kernels.fingerprints import is_ours
from counterplay.kernels.limits import Interval, Limit
from counterplay.kernels.methods import Algorithm

State = TypeVar("State")


class Agent(Protocol):
    """An online learner. It needs no environment, and can be saved between any two calls.

    It may also have `recommend()`, which returns its present best guess and changes nothing, and
    `reset()`, which readies it for another episode. If its attribute `full_feedback` is True,
    `observe` is passed what every action would have paid, in place of the observation.
    """

    def act(self, observation: Any) -> Any:
        """Choose an action."""

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn what followed the action. The reward is None where the problem hides it."""


AgentFactory = Callable[..., Agent]  # (problem, seed, **options)


class KernelAgent:
    """An agent that the compiled loop can play. Both loops run the kernels of its `algorithm`.

    Each kind of problem has a subclass. For a new kind this one serves as it is: the feedback is
    the reward or, where the problem hides that, the observation. A subclass of yours that overrides
    `act` or `observe` takes the stepped loop.

    Args:
        algorithm: A `NamedTuple` of arrays and constants, with the kernels `act(t)` and
            `observe(t, action, feedback)`.

    Attributes:
        t: The number of rounds observed.
    """

    full_feedback = False

    def __init__(self, problem: Problem, algorithm: Algorithm) -> None:
        self.problem, self.algorithm, self.t = problem, algorithm, 0

    @property
    def algorithm(self) -> Any:
        """The state that the kernels keep."""
        return self._act.state

    @algorithm.setter
    def algorithm(self, state: Algorithm) -> None:
        self._act, self._observe = Bound(state, "act"), Bound(state, "observe")
        self._bound_guess: Bound | None = None

    def act(self, observation: object = None) -> Any:
        """The algorithm's action."""
        return from_kernels(self._act.call(self.t))

    def observe(self, action: Any, reward: float | None, observation: object = None) -> None:
        """Learn what followed the action."""
        action = for_kernels("action", action, self._action_limit)
        feedback = self.checked_feedback(observation if self.problem.reward_hidden else reward)
        self._observe.call(self.t, action, feedback)
        self.t += 1

    def checked_feedback(self, feedback: Any) -> Any:
        """The feedback as the algorithm takes it, or the error that names it."""
        if self.problem.reward_hidden:
            return for_kernels("observation", feedback, self.feedback_limit())
        return checks.number("reward", feedback)

    def feedback_limit(self) -> Limit:
        """The compiled loop's quick form of `checked_feedback`."""
        if self.problem.reward_hidden:
            return limit_of(self.problem.observation_space)
        return Interval(-float("inf"), float("inf"))

    def recommender(self) -> Recommender | None:
        """The compiled loop's form of `recommend()`. Without one, that is called from Python."""
        return None

    def watching(self, all_rewards: Floats) -> Algorithm:
        """With `full_feedback`: the algorithm, reading an array that the world keeps up to date."""
        raise NotImplementedError

    def begin(self, observation: object) -> None:
        """Take the observation from which the compiled loop starts."""

    def why_stepped(self) -> str | None:
        """Why the kernels do not tell all that this agent does, or None if they do."""
        for name in ("act", "observe", "checked_feedback", "checked_reward"):
            if hasattr(self, name) and not is_ours(getattr(self, name)):
                return f"it overrides {name}() in Python"
        if self.full_feedback and type(self).watching is KernelAgent.watching:
            return "it has full_feedback, and is no FullFeedbackAgent"
        if not all(is_kernel(getattr(self.algorithm, name, None)) for name in ("act", "observe")):
            return "its algorithm's act() and observe() are not both kernels"
        return None

    def _kernel_scores(self, arms: int) -> Floats:
        """`[arm]`, what the algorithm's kernel `arm_score` now gives."""
        bound = self._bound_guess or Bound(Scores(self.algorithm, np.zeros(arms)), "refresh")
        self._bound_guess = bound
        bound.call(self.t)
        return bound.state.values

    @cached_property
    def _action_limit(self) -> Limit:
        return limit_of(self.problem.action_space)


def checked_kernels(algorithm: State) -> State:
    """Refuse what a kernel cannot hold and call as an algorithm."""
    methods = (getattr(algorithm, name, None) for name in ("act", "observe"))
    if not (hasattr(algorithm, "_fields") and all(map(is_kernel, methods))):
        raise ValueError(
            "the algorithm must be a NamedTuple whose act and observe are decorated with "
            f"lean_kernel, got a {type(algorithm).__name__}"
        )
    return algorithm


def drawn_best(scores: Floats, algorithm: object) -> int:
    """The highest score, with ties broken by a copy of the algorithm's `rng`, if it has one."""
    scores, rng = np.asarray(scores), getattr(algorithm, "rng", None)
    best = scores.argmax()
    (tied,) = (scores == scores[best]).nonzero()
    if len(tied) < 2 or not isinstance(rng, np.ndarray):
        return int(best)
    return int(tied[below(rng.copy(), len(tied))])

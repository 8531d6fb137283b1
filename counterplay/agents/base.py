"""What an agent is."""

from typing import Any, Protocol


class Agent(Protocol):
    """An online learner. It needs no environment, and can be pickled between any two calls.

    It may also have `recommend()`, which returns its present best guess and changes nothing.
    """

    def act(self, observation: Any) -> Any:
        """Choose an action."""

    def observe(self, action: Any, reward: float | None, observation: Any) -> None:
        """Learn what followed the action. The reward is None where the problem hides it."""


class KernelAgent:
    """An agent that the compiled loop can play, through its `learner`: see `core.online`.

    Attributes:
        t: The number of rounds observed.
    """

    def __init__(self, problem: Any, learner: Any) -> None:
        self.problem, self.learner, self.t = problem, learner, 0

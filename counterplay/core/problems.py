"""What a learner is told: all that an agent is built from. No problem holds any hidden truth."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from counterplay.core import checks
from counterplay.core.game import Dynamics
from counterplay.core.preferences import MAX_ARMS

MAX_HORIZON = 10**12


@dataclass(frozen=True)
class Problem:
    """What every learner is told.

    Attributes:
        kind: The name under which agents are registered for this type of problem.
        reward_hidden: Whether the paper hides the reward, so that `observe` is passed None.
        rewards_known: Whether the paper tells the learner the whole reward function.
        has_regret: Whether steps report one. If not, the negative reward is recorded in its place.
        horizon: The number of steps.
        action_space, observation_space: The environment's spaces; None without an environment.
    """

    kind: ClassVar[str]
    reward_hidden: ClassVar[bool] = False
    rewards_known: ClassVar[bool] = False
    has_regret: ClassVar[bool] = True

    horizon: int = field(kw_only=True)
    action_space: Any = field(default=None, kw_only=True, repr=False)
    observation_space: Any = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        self._check_count("horizon", 1, MAX_HORIZON)

    def fits(self, other: "Problem") -> bool:
        """Whether an agent built for this problem can play `other`, whatever its horizon."""
        loose = {"horizon": 1, "action_space": None, "observation_space": None}
        return replace(self, **loose) == replace(other, **loose)  # type: ignore[arg-type]

    def _check_count(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, checks.integer(name, getattr(self, name), low, high))


@dataclass(frozen=True)
class ControlProblem(Problem):
    """Act step by step in an unknown MDP, seeing the state and the reward."""

    kind = "control"

    states: int
    actions: int
    discount: float


@dataclass(frozen=True)
class CommitmentProblem(Problem):
    """Commit to one action a state, and see the follower's response but never a reward.

    Attributes:
        feedback: Whether the observation, a flattened table `[s, b]`, is the follower's
            `"policy"` or the counts of one `"trajectory"`.
    """

    kind = "commitment"
    reward_hidden = True

    dynamics: Dynamics
    feedback: str = "policy"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("feedback", self.feedback, ("policy", "trajectory"))


@dataclass(frozen=True)
class DuelProblem(Problem):
    """Choose two arms, and see 1 if the first wins and 0 if it loses."""

    kind = "duel"
    reward_hidden = True

    arms: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_count("arms", 2, MAX_ARMS)

    def pair(self, action: Any) -> tuple[int, int]:
        """Validate an action."""
        try:
            first, second = action.tolist() if hasattr(action, "tolist") else action
        except (TypeError, ValueError):
            raise ValueError(f"action must be a pair of arms, got {checks.shown(action)}") from None
        name = "an arm of the action"
        return checks.index(name, first, self.arms), checks.index(name, second, self.arms)

"""What a leader is told."""

from dataclasses import dataclass

from counterplay.core import checks
from counterplay.core.cooperative.game import Dynamics
from counterplay.core.problems import Problem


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

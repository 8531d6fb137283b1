"""How a network should see an environment whose observation hides the instance that it draws."""

from typing import NamedTuple

from counterplay.core.tally import feature_count


class NetworkView(NamedTuple):
    """An environment's `network_view`. With no field set, only a policy with memory can adapt.

    Attributes:
        wrapper: The name of a wrapper that adds what the agent has met so far. It tells no secret,
            so `sb3:` applies it by default, to that agent alone.
        observation: A value of the argument `observation` that shows the instance.
        env_id: An ID with the same task, whose observation holds the statistics so far.
    """

    wrapper: str | None = None
    observation: str | None = None
    env_id: str | None = None

    @classmethod
    def of_counts(cls, states: int, actions: int, rewards: bool) -> "NetworkView":
        """`TransitionCounts`, if the MDP is small enough for that wrapper."""
        try:
            feature_count(states, actions, rewards)
        except ValueError:
            return cls()
        return cls("TransitionCounts(rewards=True)" if rewards else "TransitionCounts")

    def advice(self) -> str:
        """What a user can do where there is no wrapper."""
        if self.observation:
            return f"Make the environment with observation={self.observation!r}"
        if self.env_id:
            return f"Train on {self.env_id}, whose observation holds the statistics so far"
        return "Give it a memory, as in Wrapped('sb3:RecurrentPPO', ['LastFeedback'])"

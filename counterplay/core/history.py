"""One episode's `TransitionTally`, fed with checked input."""

from typing import SupportsFloat, SupportsIndex

from counterplay.core import checks
from counterplay.core.tally import Singles, TransitionTally


class History:
    """The statistics of the episode so far. Arguments as for `Tally.of`."""

    def __init__(self, states: int, actions: int, horizon: int, rewards: bool) -> None:
        self.states, self.actions, self.rewards = states, actions, rewards
        self.tally = TransitionTally.of(states, actions, horizon, rewards)
        self.clear()

    def clear(self) -> None:
        """Forget everything."""
        self.tally.sums.fill(0)
        self.tally.features.fill(0)
        self.t, self.state = 0, -1

    def see(self, observation: SupportsIndex) -> Singles:
        """Note the present state, and return fresh features."""
        self.state = checks.index("observation", observation, self.states)
        self.tally.arrive(0, self.state, self.t)
        return self.tally.features[0].copy()

    def add(
        self, action: SupportsIndex, reward: SupportsFloat | None, observation: SupportsIndex
    ) -> None:
        """Count a step from the state last seen."""
        if self.state < 0:
            raise ValueError("the first state is unknown: call act() before observe()")
        action = checks.index("action", action, self.actions)
        reached = checks.index("observation", observation, self.states)
        reward = checks.number("reward", reward) if self.rewards else 0.0
        self.tally.record(0, self.state, action, reward, reached)
        self.t, self.state = self.t + 1, reached

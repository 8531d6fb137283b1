"""The record of a player who acts in the MDPs that another's choices leave."""

from collections.abc import Callable

from counterplay.core.checks import Floats, Integers
from counterplay.core.mdp import MDP

_MAX_PENDING = 100_000


class Responses:
    """Notes choices and steps, and solves their MDPs only when it is asked to `settle`.

    Args:
        mdp_of: The MDP that a choice leaves.

    Attributes:
        choices: How many have been settled.
        value: The sum of their optimal values at the start.
        regret: The weighted sum of V*(s) − Q*(s, a) over the settled steps.
    """

    def __init__(self, mdp_of: Callable[[Integers], MDP]) -> None:
        self.mdp_of = mdp_of
        self.choices, self.value, self.regret = 0, 0.0, 0.0
        self._pending: list[Integers | tuple[int, int, float]] = []
        self._solved: tuple[bytes, float, Floats] | None = None  # a choice, its value, its gaps

    def begin(self, choice: Integers) -> None:
        """Note a choice, to which the next steps respond."""
        if len(self._pending) > _MAX_PENDING:
            self.settle()
        self._pending.append(choice)

    def add(self, state: int, action: int, weight: float = 1.0) -> None:
        """Note a step."""
        self._pending.append((state, action, weight))

    def settle(self) -> None:
        """Bring the sums up to date."""
        for event in self._pending:
            if not isinstance(event, tuple):
                self.choices, self.value = self.choices + 1, self.value + self._solve(event)
            elif self._solved:
                state, action, weight = event
                self.regret += weight * float(self._solved[2][state, action])
        self._pending.clear()

    def _solve(self, choice: Integers) -> float:
        if not self._solved or self._solved[0] != choice.tobytes():
            mdp = self.mdp_of(choice)
            solution = mdp.solve()
            gaps = (solution.values[:, None] - solution.q) * (1 - solution.optimal_actions())
            self._solved = choice.tobytes(), float(mdp.start @ solution.values), gaps
        return self._solved[1]

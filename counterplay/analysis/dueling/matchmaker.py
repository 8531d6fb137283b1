"""A dueling agent for one set of arms, which can be asked ahead of the answers."""

import copy
import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import special

from counterplay.agents.base import Agent, KernelAgent
from counterplay.agents.dueling.base import Pair
from counterplay.agents.dueling.scoreboard import empirical_winner
from counterplay.core.checks import Floats
from counterplay.kernels.fingerprints import is_ours

_LOPSIDED = 2.33  # standard errors of a lead, which chance passes once in a hundred times
_WITHOUT_UPSET = 3  # with more, batches cost less while nothing changes, and find changes later


class Matchmaker:
    """The agent learns from real votes alone, so its state follows from their sequence.

    Attributes:
        wins: `[a, b]`, without ties, since the agent last found a change.
    """

    def __init__(self, agent: Agent, arms: int) -> None:
        self.agent, self.wins, self.restarts = agent, np.zeros((arms, arms)), 0
        self._ties: set[Pair] = set()  # the pairs with an odd number of them
        self._double: Agent | None = None

    def learn(self, left: int, right: int, outcome: int) -> None:
        """Take in a vote. The agent is told of a pair's ties as a win for each side in turn."""
        if outcome:
            self.wins[(left, right)[::outcome]] += left != right
        else:
            self._ties ^= {pair := (min(left, right), max(left, right))}
            outcome = 1 if (pair in self._ties) == (left < right) else -1
        self.agent.act(0)  # so that its random choices move on
        self.agent.observe((left, right), None, int(outcome > 0))
        if (restarts := getattr(self.agent, "restarts", 0)) != self.restarts:
            self.restarts, self.wins[:] = restarts, 0

    def propose(
        self, count: int, pending: Iterable[Pair], self_duels: bool, rng: np.random.Generator
    ) -> list[Pair]:
        """Ask a copy of the agent, which is told an imagined answer to every open question.

        Each is drawn from what the votes and the earlier imagined answers predict, so the copy
        moves on as the agent would. But the first few for a lopsided pair go to its favourite:
        real votes would be spent on looking into an upset that never happened.
        """
        double, wins, pairs = self._fresh_double(), self.wins.copy(), list[Pair]()
        imagined = Counter[Pair]()

        def imagine(left: int, right: int) -> None:
            lead, duels = (wins[left, right] + sign * wins[right, left] for sign in (-1, 1))
            won = rng.random() * (duels + 2) < wins[left, right] + 1
            imagined[pair := (min(left, right), max(left, right))] += 1
            if imagined[pair] <= _WITHOUT_UPSET and abs(lead) > _LOPSIDED * math.sqrt(duels):
                won = lead > 0
            wins[(left, right) if won else (right, left)] += 1
            double.observe((left, right), None, int(won))

        for pair in pending:
            double.act(0)
            imagine(*pair)
        for _ in range(count):
            left, right = map(int, double.act(0))
            if left == right and not self_duels:
                right = _rival(wins, left, rng)
            pairs.append((left, right))
            imagine(left, right)
        return pairs

    def best(self, level: float) -> tuple[int, bool]:
        """The agent's choice, and whether the votes show that it beats every other arm.

        An arm that is not the Condorcet winner has an opponent that it does not beat. Against that
        one its `log_evidence` ever exceeds x with a chance of exp(−x) at most (Ville's inequality).
        The allowance is shared among the arms, and among the agent's fresh starts.
        """
        arm = getattr(self.agent, "recommend", lambda: None)()
        arm = empirical_winner(self.wins) if arm is None else int(arm)
        shares = (self.restarts + 1) * (self.restarts + 2) if hasattr(self.agent, "restarts") else 1
        evidence = np.delete(log_evidence(self.wins[arm], self.wins[:, arm]), arm)
        return arm, bool(evidence.min() >= math.log(len(self.wins) * shares / (1 - level)))

    def _fresh_double(self) -> Agent:
        """Binding a copy's kernels is slow, so for our agents one copy is overwritten."""
        agent, double = self.agent, self._double
        if (
            isinstance(double, KernelAgent)
            and isinstance(agent, KernelAgent)
            and is_ours(type(agent))
        ):
            for own, theirs in zip(
                _arrays(double.algorithm), _arrays(agent.algorithm), strict=True
            ):
                own[...] = theirs
            double.t = agent.t
            return double
        self._double = copy.deepcopy(agent)
        return self._double


def log_evidence(wins: Floats, losses: Floats) -> Floats:
    """The log of the likelihood ratio of p to 1/2, averaged over p from 1/2 to 1."""
    above = special.betainc(losses + 1, wins + 1, 0.5).clip(1e-300)
    whole = (wins + losses + 1) * math.log(2) + special.betaln(wins + 1, losses + 1)
    return np.where(wins >= losses, whole + np.log(above), 0).clip(min=0)


def _rival(wins: Floats, arm: int, rng: np.random.Generator) -> int:
    """The opponent that an arm is least sure to beat."""
    leads = (wins[arm] - wins[:, arm]) / np.sqrt(wins[arm] + wins[:, arm] + 1)
    leads[arm] = math.inf
    return int((leads + 1e-6 * rng.random(len(leads))).argmin())


def _arrays(state: object) -> Iterator[np.ndarray]:
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, tuple):
        for part in state:
            yield from _arrays(part)

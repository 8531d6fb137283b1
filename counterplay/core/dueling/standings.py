"""What duels show of the arms' order, and how surely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from counterplay.core.checks import Floats, Integers
from counterplay.core.dueling import utilities
from counterplay.core.dueling.ballots import Ballots
from counterplay.core.dueling.comparisons import Tally
from counterplay.core.dueling.preferences import bradley_terry


@dataclass(frozen=True, eq=False)
class Standings:
    """Bradley-Terry scores, and tests at `level`.

    Attributes:
        ballots: Those behind the tally, if there are any. Voters are then the independent units.
    """

    tally: Tally
    level: float
    ballots: Ballots | None = None

    @cached_property
    def groups(self) -> Integers:
        """`[a]`, 0 for the largest set of arms that duels link, 1 for the next, and so on."""
        return utilities.groups(self.tally.wins)

    @cached_property
    def scores(self) -> Floats:
        """`[a]`, log-strengths with a mean of 0 in each group."""
        return utilities.centred_utilities(self._wins)

    @cached_property
    def covariance(self) -> Floats:
        """That of the scores, H⁻¹ B H⁻¹: H is the information, and B the covariance of the wins."""
        chances, means = bradley_terry(self.scores), utilities.averaging(self.groups)
        variances = (self._wins + self._wins.T) * chances * chances.T
        information = utilities.laplacian(variances)
        inverse = np.linalg.inv(information + means) - means
        if self.ballots is None:
            # A tie varies less than a win or a loss: by 1/4. The 1 keeps a few from ending doubt.
            shrink = np.sqrt(
                1 - (self.tally.ties.sum(axis=1) / 4 / (information.diagonal() + 1)).clip(max=0.95)
            )
            return inverse @ utilities.laplacian(variances * shrink * shrink[:, None]) @ inverse
        # The model's own variance, with the weight of one voter, does the same for few voters.
        voters = self.ballots.voters
        return (
            inverse
            @ (self.ballots.spread(chances) + information / voters)
            @ inverse
            * (voters / max(voters - 1, 1))
        )

    def margins(self) -> Floats:
        """`[a]`, half the width of each score's interval."""
        return self._quantile(1) * np.sqrt(self.covariance.diagonal().clip(0))

    @cached_property
    def above(self) -> NDArray[np.bool_]:
        """`[a, b]`, whether a's score is significantly higher, allowing for a's K − 1 tests."""
        own = self.covariance.diagonal()
        errors = np.sqrt((own + own[:, None] - 2 * self.covariance).clip(1e-18))
        linked = self.groups == self.groups[:, None]
        return linked & (self.scores[:, None] - self.scores > self._quantile(len(own) - 1) * errors)

    def rank_intervals(self) -> tuple[Integers, Integers]:
        """Each arm's best and worst plausible rank, from 1."""
        return 1 + self.above.sum(axis=0), len(self.above) - self.above.sum(axis=1)

    def beats(self, tests: int) -> NDArray[np.bool_]:
        """`[a, b]`, whether a beats b by the sign test, allowing for so many one-sided tests."""
        decided = self.tally.wins - self.tally.ties / 2
        found = decided > decided.T
        chances = special.betainc(decided[found], decided.T[found] + 1, 0.5)
        found[found] = chances <= (1 - self.level) / tests
        return found

    def winner(self) -> int | None:
        """The arm whose score is surely the highest, unless another surely beats it."""
        top, others = int(self.scores.argmax()), len(self.scores) - 1
        is_clear = self.above[top].sum() == others and not self.beats(others)[:, top].any()
        return top if is_clear else None

    def cycles(self) -> list[list[int]]:
        """For each set of arms that surely beat one another in a ring, a short such ring."""
        met = int(np.count_nonzero(self.tally.wins + self.tally.wins.T)) // 2
        beats = self.beats(max(met, 1))
        graph = csr_array(beats)
        _, parts = connected_components(graph, connection="strong")
        rings = []
        for part in np.flatnonzero(np.bincount(parts) > 1):
            first = int(np.where(parts == part, self.scores, -np.inf).argmax())
            order, previous = breadth_first_order(graph, first)
            ring = [next(int(arm) for arm in order if beats[arm, first])]
            while ring[-1] != first:
                ring.append(int(previous[ring[-1]]))
            rings.append(ring[::-1])
        return rings

    @cached_property
    def _wins(self) -> Floats:
        return utilities.made_finite(self.tally.wins)

    def _quantile(self, tests: int) -> float:
        tail = (1 - self.level) / 2 / tests
        if self.ballots is None:
            return float(-special.ndtri(tail))
        return float(-special.stdtrit(max(self.ballots.voters - 1, 1), tail))

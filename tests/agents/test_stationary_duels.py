import numpy as np
import pytest
from scipy import stats

from counterplay.agents.dueling.beliefs import Beliefs, above_half, record
from counterplay.agents.dueling.dts import Dts
from counterplay.agents.dueling.rucb import Rucb
from counterplay.core import DuelProblem, bradley_terry
from counterplay.core.streams import kernel_stream
from tests.reference.duels import dts_pairs, rucb_law

PROBLEM = DuelProblem(4, horizon=1000)
ORDERED = bradley_terry([0, 1.5, 0.4, 2])
CYCLIC = np.array([[5, 9, 1, 6], [1, 5, 9, 4], [9, 1, 5, 5], [4, 6, 5, 5]]) / 10


def history(agent, matrix, rounds, rng):
    """Yield the wins so far before each round, and then have the agent play it."""
    wins = np.zeros((4, 4))
    for t in range(rounds):
        pair = agent.act()
        yield t + 1, wins, pair
        won = rng.random() < matrix[*pair]
        agent.observe(pair, None, won)
        wins[*(pair if won else pair[::-1])] += pair[0] != pair[1]


def sampled_pairs(agent, draws):
    return np.bincount([4 * a + b for a, b in (agent.act() for _ in range(draws))], minlength=16)


@pytest.mark.parametrize("matrix", [ORDERED, CYCLIC])
def test_rucb_has_the_law_of_the_printed_algorithm(matrix):
    agent, favourite = Rucb(PROBLEM, 0), set()
    for t, wins, pair in history(agent, matrix, 1500, np.random.default_rng(0)):
        law, favourite = rucb_law(wins, t, 0.51, favourite)
        assert law[*pair] > 0
        if t in (1, 9, 50, 200, 700, 1500):
            counts, possible = sampled_pairs(agent, 3000), law.ravel() > 0
            assert counts[possible].sum() == 3000
            expected = 3000 * law.ravel()[possible]
            assert possible.sum() == 1 or stats.chisquare(counts[possible], expected).pvalue > 1e-4


@pytest.mark.parametrize("matrix", [ORDERED, CYCLIC])
def test_dts_has_the_law_of_the_printed_algorithm(matrix):
    agent, rng, draws = Dts(PROBLEM, 0), np.random.default_rng(0), 20_000
    for t, wins, _ in history(agent, matrix, 600, rng):
        if t in (1, 12, 60, 600):
            first, second = dts_pairs(wins, t, 0.51, rng, draws)
            ours, printed = (
                sampled_pairs(agent, draws),
                np.bincount(4 * first + second, minlength=16),
            )
            assert (abs(ours - printed) <= 4.5 * np.sqrt(ours + printed)).all()


def test_the_running_chance_is_the_beta_tail_through_wins_and_forgetting():
    beliefs, outcomes = Beliefs.uniform(2), np.random.default_rng(0).random(30_000) < 0.505
    for n, outcome in enumerate(outcomes.astype(int).tolist()):
        record(beliefs, 1 - outcome, outcome, 1)
        if n >= 20_000:
            record(beliefs, int(not outcomes[n - 20_000]), int(outcomes[n - 20_000]), -1)
        if n % 1000 == 7:
            tail = stats.beta.sf(0.5, beliefs.wins[0, 1] + 1, beliefs.wins[1, 0] + 1)
            assert beliefs.chances[0, 1] == pytest.approx(tail, abs=1e-9)


@pytest.mark.parametrize(("won", "lost"), [(3, 1), (0, 2), (20, 60), (900, 1000)])
def test_a_draw_above_one_half_is_a_truncated_beta(won, lost):
    beliefs, rng = Beliefs.uniform(2), kernel_stream(np.random.default_rng(0))
    for winner in [0] * won + [1] * lost:
        record(beliefs, winner, 1 - winner, 1)
    law, draws = (
        stats.beta(won + 1, lost + 1),
        [above_half(beliefs, 0, 1, rng) for _ in range(5000)],
    )
    assert stats.kstest(law.sf(draws) / law.sf(0.5), "uniform").pvalue > 1e-3


def test_a_window_holds_exactly_the_latest_rounds():
    agent, past = Dts(PROBLEM, 0, window=25), []
    for _, wins, _ in history(agent, CYCLIC, 200, np.random.default_rng(1)):
        past.append(wins.copy())
        assert (agent.algorithm.beliefs.wins == wins - past[max(len(past) - 26, 0)]).all()


@pytest.mark.parametrize("make", [Rucb, Dts])
def test_the_winner_is_found_with_no_environment(make):
    agent = make(PROBLEM, 0)
    pairs = [pair for _, _, pair in history(agent, ORDERED, 3000, np.random.default_rng(2))]
    assert agent.recommend() == 3
    assert np.mean(np.array(pairs[-500:]) == 3) > 0.9


@pytest.mark.parametrize(("pair", "outcome"), [((0, 4), 1), ((0, 1), 2), ((0, 1), np.nan)])
def test_bad_live_data_is_refused_and_teaches_nothing(pair, outcome):
    agent = Dts(PROBLEM, 0)
    with pytest.raises(ValueError, match="must be an integer from 0"):
        agent.observe(pair, None, outcome)
    assert agent.t == agent.algorithm.beliefs.wins.sum() == 0

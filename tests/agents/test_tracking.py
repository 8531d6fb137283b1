import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.agents.dueling.dts import Dts
from counterplay.agents.dueling.tracking import TrackingDts
from counterplay.core import DuelProblem, bradley_terry
from counterplay.play import play

LADDER = bradley_terry(np.linspace(0, -2, 5))


def run(factory, preferences, seed=0, **arguments):
    env = gym.make(
        "counterplay/DuelingBandit-v0", preferences=preferences, horizon=60_000, **arguments
    )
    observation, _ = env.reset(seed=seed)
    agent = factory(env.problem, seed)
    return agent, play(env, agent, observation).regret[-1]


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_each_new_winner_where_plain_dts_stays_with_the_old(seed):
    stack = [LADDER, LADDER[::-1, ::-1], np.roll(LADDER, 2, (0, 1))]
    agent, regret = run(TrackingDts, stack, seed)
    assert (agent.restarts, agent.recommend()) == (2, 2)
    assert regret < run(Dts, stack, seed)[1] / 2


def test_changes_among_the_bad_arms_restart_nothing():
    assert run(TrackingDts, [LADDER, bradley_terry([0, -2, -1.5, -1, -0.5])] * 5)[0].restarts == 0


def test_a_cycle_is_not_taken_for_a_change():
    cycle = 0.5 + 0.3 * np.array([[0, 1, -1, 1], [-1, 0, 1, 1], [1, -1, 0, 1], [-1, -1, -1, 0]])
    assert run(TrackingDts, cycle, regret="copeland")[0].restarts == 0


def test_a_streak_goes_on_while_the_underdog_leads_and_loses_no_duel():
    agent = TrackingDts(DuelProblem(3, horizon=1000), 0)
    for pair, outcome in [((0, 1), 1)] * 20 + [((1, 0), 1), ((0, 1), 0), ((0, 2), 1), ((0, 1), 1)]:
        agent.observe(pair, None, outcome)
    assert agent.act().tolist() == [1, 0]
    agent.observe((1, 0), None, 0)
    assert agent.algorithm.beliefs.wins.tolist() == [[0, 22, 1], [2, 0, 0], [0, 0, 0]]
    for _ in range(8):  # lead² / (2 · duels) reaches its threshold of 4
        assert agent.restarts == 0
        agent.observe((1, 0), None, 1)
    assert agent.algorithm.beliefs.wins.tolist() == [[0, 0, 0], [8, 0, 0], [0, 0, 0]]


def test_a_slim_lead_hands_over_the_record_and_counts_once_it_is_confirmed():
    agent = TrackingDts(DuelProblem(3, horizon=1000), 0)

    def duels(*results):
        for winner, loser in results:
            agent.algorithm.last_pair[:2] = winner, loser  # as if it had chosen them
            agent.observe((winner, loser), None, 1)
        return agent.algorithm.beliefs.wins.tolist()

    duels(*[(0, 1)] * 20, *[(0, 2)] * 9, (2, 0), (0, 2), *[(1, 2)] * 3)
    # Leads of 11 in 51 duels and of 12 in 52 lie on either side of √(2 · 1.2 · duels).
    assert duels((1, 0), *[(1, 0), (0, 1)] * 20, *[(1, 0)] * 10)[0] == [0, 20, 10]
    assert duels((1, 0)) == [[0, 20, 10], [32, 0, 10], [1, 1, 0]]
    assert (agent.restarts, agent.recommend()) == (0, 1)
    duels(*[(1, 0)] * 20)
    assert agent.restarts == 1


@pytest.mark.slow
def test_it_keeps_up_with_the_better_window_under_drift():
    agents = ["tracking-dts", "dts(window=10000)", "dts(window=2000)"]
    setting = {"arms": 5, "variation": 10, "horizon": 100_000}
    final = counterplay.evaluate("DriftingDuelingBandit-v0", agents, 20, setting).final
    regret = final.groupby("agent")["regret"].mean()
    assert regret["tracking-dts"] < 1.2 * regret.drop("tracking-dts").min()

"""Agents that are shown what every action would have paid."""

import math

import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay import testing
from counterplay.agents.bandits.full_feedback import FullHedge
from counterplay.play import Seat, play_seats
from counterplay.wrappers import SingleSeat

pytestmark = pytest.mark.slow

PAYOFFS = np.random.default_rng(0).uniform(-3, 5, (3, 2, 3, 4))


class Watcher:
    full_feedback = True

    def __init__(self, problem, seed):
        self.arms, self.seen = problem.arms, []

    def act(self, observation):
        return len(self.seen) % self.arms

    def observe(self, action, reward, observation):
        self.seen.append(observation)


def test_each_seat_is_shown_the_payoffs_of_its_own_actions():
    game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", payoffs=PAYOFFS, horizon=12)
    agents = {name: Watcher(game.seat_problem(name), 0) for name in game.possible_agents}
    play_seats(game, agents, seed=0)
    for player, agent in enumerate(agents.values()):
        assert len(agent.seen) == 12
        for t, seen in enumerate(agent.seen):
            joint = [t % 2, t % 3, t % 4]
            joint[player] = slice(None)
            assert seen.tolist() == PAYOFFS[player][tuple(joint)].tolist()


@pytest.mark.parametrize("seats", [("hedge", "exp3"), ("fictitious-play", "regret-matching")])
def test_both_loops_agree_in_a_game(seats):
    rows = []
    for compiled in (True, False):
        game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", actions=[3, 5])
        names = zip(game.possible_agents, seats, strict=True)
        agents = {name: counterplay.make_agent(a, Seat(game, name), len(a)) for name, a in names}
        rows.append(play_seats(game, agents, 0, steps=[10, 1000], compiled=compiled))
    assert rows[0] == rows[1]


def test_they_reach_equilibrium_and_are_marked():
    seats = {"player_*": ["hedge", "regret-matching", "fictitious-play", "exp3"]}
    results = counterplay.evaluate_game("MatrixGame-v0", seats, 5, {"horizon": 20_000})
    assert results.final["compiled"].all()
    gaps = results.final.groupby("player_0")["exploitability"].mean()
    assert gaps.drop("exp3").max() < 0.03
    assert "hedge (full-feedback)" in results.to_latex()
    assert "exp3 (" not in results.to_latex()


def test_hedge_keeps_its_bound_and_a_users_agent_has_the_role_too():
    setting = {"adversary": "punish-frequent", "horizon": 2000}
    results = counterplay.evaluate("AdversarialBandit-v0", ["hedge", Watcher, "exp3"], 20, setting)
    summary = results.summary().set_index("agent")
    assert summary.loc["hedge", "mean"] < math.sqrt(2000 * math.log(10) / 2)
    assert summary["role"].tolist() == ["learner", "full-feedback", "full-feedback"]


@pytest.mark.parametrize("agent", ["hedge", Watcher])
def test_an_environment_that_cannot_show_them_says_so(agent):
    env = testing.EnvCase("counterplay/Bandit-v0", arguments={"distribution": "gaussian"}).make()
    with pytest.raises(ValueError, match="must see what every action would have paid"):
        counterplay.make_agent(agent, env, 0)


def test_an_opponent_in_a_single_seat_is_shown_them():
    game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", payoffs="rock-paper-scissors")
    env = SingleSeat(game, "player_0", {"player_1": "fictitious-play"})
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(5)][1:] == [-1] * 4


def test_it_cannot_spar():
    env = testing.EnvCase("counterplay/DuelingBandit-v0").make()
    with pytest.raises(ValueError, match="first must see what every action would have paid"):
        counterplay.make_agent("sparring", env, 0, first=FullHedge)

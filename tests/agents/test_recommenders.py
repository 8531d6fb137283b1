"""Recommendations that the compiled loop scores, from our kernels and from a user's."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import counterplay
from counterplay import extend
from counterplay.play import play
from counterplay.play.loops import compiled_loop


def records(wins):
    leads = wins - wins.T
    margins = leads / np.sqrt(wins + wins.T + 1) + np.diag([np.inf] * len(wins))
    return list(zip(np.sign(leads).sum(axis=1), margins.min(axis=1), strict=True))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.booleans()), max_size=40))
def test_a_scoreboard_keeps_up_with_wins_that_come_and_go(duels):
    board, rng = extend.Scoreboard.empty(4), extend.agent_stream(0)
    for winner, loser, forget in duels:
        board.add(winner, loser, -1 if forget and board.wins[winner, loser] else 1)
        leader, expected = board.leader(rng), records(board.wins)
        assert expected[leader] == max(expected)
        assert leader == extend.drawn_winner(board.wins, rng)
    assert (rng == extend.agent_stream(0)).all()


class Cycle(NamedTuple):
    pulls: np.ndarray

    @extend.lean_kernel
    def act(self, t):
        return t % len(self.pulls)

    @extend.lean_kernel
    def observe(self, t, arm, reward):
        self.pulls[arm] = t + 1

    @extend.lean_kernel
    def arm_score(self, t, arm):
        return self.pulls[arm]


class Contrary(Cycle):
    def arm_scores(self):
        return -self.pulls


class Guess(NamedTuple):
    arm: int

    @extend.lean_kernel
    def act(self, t):
        return 0, 1

    @extend.lean_kernel
    def observe(self, t, pair, outcome):
        pass

    @extend.lean_kernel
    def recommend(self):
        return self.arm


def started(env_id, **arguments):
    env = gym.make(f"counterplay/{env_id}", **arguments)
    return env, env.reset(seed=0)[0]


@pytest.mark.slow
@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("algorithm", "in_kernel", "gaps"),
    [(Cycle, True, [0.5, 0.25, 0, 0.5]), (Contrary, False, [0.25, 0, 0.5, 0.25])],
)
def test_a_users_scores_count_in_both_loops(algorithm, in_kernel, gaps, compiled):
    env, observation = started("Bandit-v0", means=[0.25, 0.5, 0.75], horizon=4)
    agent = extend.BanditAgent(env.problem, algorithm(np.zeros(3)))
    assert compiled_loop(env, [(agent, env.problem)]).scores == in_kernel
    assert play(env, agent, observation, compiled=compiled).recommendation_regret.tolist() == gaps


@pytest.mark.slow
@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("arm", [-1, 3])
def test_a_recommendation_out_of_range_is_refused(arm, compiled):
    env, observation = started("DuelingBandit-v0", arms=3, horizon=5)
    with pytest.raises(ValueError, match="recommend"):
        play(env, extend.DuelAgent(env.problem, Guess(arm)), observation, compiled=compiled)


def test_an_override_of_recommend_or_of_score_is_not_passed_over():
    env, observation = started("Bandit-v0", means=[0.25, 0.5, 0.75], horizon=50)
    agent = counterplay.make_agent("ucb", env, 0)
    agent.recommend = lambda: 1
    assert set(play(env, agent, observation).recommendation_regret) == {0.25}
    env.score = lambda arm: 7.0
    record = play(env, counterplay.make_agent("ucb", env, 0), env.reset()[0])
    assert (record.compiled, set(record.recommendation_regret)) == (True, {7.0})


@pytest.mark.parametrize("steps", [[0, 3, 3, 2, 9], [5, 70, 500, 600], [200]])
def test_both_loops_read_any_steps_alike(steps):
    curves = []
    for compiled in (True, False):
        env, observation = started("Bandit-v0", horizon=100)
        agent = counterplay.make_agent("ucb", env, 0)
        record = play(env, agent, observation, compiled=compiled, steps=np.array(steps))
        curves.append(np.array([record.steps, record.regret, record.recommendation_regret]))
    assert curves[0].tolist() == curves[1].tolist()


class Helped(NamedTuple):
    pulls: np.ndarray

    @extend.lean_kernel
    def act(self, t):
        return int(self.arm_score(1, t))

    @extend.lean_kernel
    def observe(self, t, arm, reward):
        self.pulls[arm] += 1

    @extend.lean_kernel
    def arm_score(self, arm, t):
        return arm


@pytest.mark.slow
def test_a_helper_that_shares_the_name_is_no_recommendation():
    env, observation = started("Bandit-v0", horizon=5)
    record = play(env, extend.BanditAgent(env.problem, Helped(np.zeros(10))), observation)
    assert record.compiled
    assert np.isnan(record.recommendation_regret).all()


def test_a_dueling_world_may_score_in_python():
    env, _ = started("DuelingBandit-v0")

    class Plain(type(env.world)):
        def score(self, arm):
            return arm / 4

    env.world = Plain(*env.world)
    assert env.score(2) == 0.5

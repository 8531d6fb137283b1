import itertools

import gymnasium as gym
import pettingzoo
import pytest

import counterplay
from counterplay.core import condorcet_winner


@pytest.mark.parametrize(
    "name", ["DuelingBandit", "SwitchingDuelingBandit", "DriftingDuelingBandit"]
)
@pytest.mark.parametrize(("regret", "pick"), [("weak", min), ("strong", max)])
def test_it_is_the_smaller_or_the_larger_gap(name, regret, pick):
    env = gym.make(f"counterplay/{name}-v0", arms=4, horizon=16, regret=regret)
    env.reset(seed=0)
    for t, pair in enumerate(itertools.product(range(4), repeat=2)):
        matrix = env.instance.matrix_at(t)
        gaps = matrix[condorcet_winner(matrix)] - 0.5
        assert env.step(pair)[4]["regret"] == pytest.approx(pick(gaps[list(pair)]))
        assert env.score(2) == pytest.approx(gaps[2])


def test_it_needs_a_condorcet_winner():
    circle = [[0.5, 0.9, 0.1], [0.1, 0.5, 0.9], [0.9, 0.1, 0.5]]
    with pytest.raises(ValueError, match="regret='weak' needs an arm that beats every other"):
        gym.make("counterplay/DuelingBandit-v0", preferences=circle, regret="weak")


@pytest.mark.slow
def test_an_adversary_can_play_for_it():
    assert pettingzoo.make("aec", "counterplay/DuelingBandit-v0", regret="weak").regret == "weak"
    seats, setting = {"learner": "btwr", "adversary": "greedy"}, {"arms": 3, "horizon": 300}
    weak, strong = (
        counterplay.evaluate_game("DuelingBandit-v0", seats, 1, setting | {"regret": regret})
        for regret in ("weak", "strong")
    )
    assert 0 < weak.final["regret_learner"][0] < strong.final["regret_learner"][0]

import gymnasium as gym
import numpy as np
import pytest

import counterplay  # noqa: F401

ID = "counterplay/DuelingBandit-v0"
P = np.array([[0.5, 0.6, 0.6], [0.4, 0.5, 0.9], [0.4, 0.1, 0.5]])  # Borda prefers arm 1


def regrets(pairs, **arguments):
    env = gym.make(ID, horizon=len(pairs), **arguments)
    env.reset(seed=0)
    steps = [env.step(pair) for pair in pairs]
    assert all(reward == -info["regret"] for _, reward, _, _, info in steps)
    return [step[4]["regret"] for step in steps]


@pytest.mark.parametrize(
    ("regret", "expected"),
    [("condorcet", [0, 0.1, 0.05]), ("copeland", [0, 1.5, 0.5]), ("borda", [0.1, 0.4, 0.05])],
)
def test_regrets_worked_by_hand(regret, expected):
    assert regrets([(0, 0), (1, 2), (1, 0)], preferences=P, regret=regret) == pytest.approx(
        expected
    )


def test_von_neumann_regret_is_that_of_the_best_arm_in_hindsight():
    cycle = np.array([[0.5, 0.6, 0.2], [0.4, 0.5, 0.7], [0.8, 0.3, 0.5]])
    pairs = np.random.default_rng(0).integers(3, size=(200, 2))
    expected = (cycle - 0.5)[:, pairs].mean(axis=2).cumsum(axis=1).max(axis=0)
    found = regrets(pairs, preferences=cycle, regret="von-neumann")
    assert np.cumsum(found) == pytest.approx(expected)
    assert min(found) < 0


def test_a_stack_switches_at_the_given_rounds():
    stack = [P, P[::-1, ::-1], P]
    assert regrets([(0, 0)] * 5, preferences=stack, switch_at=[1, 3]) == pytest.approx(
        [0, 0.1, 0.1, 0, 0]
    )
    assert regrets([(0, 0)] * 6, preferences=stack) == pytest.approx([0, 0, 0.1, 0.1, 0, 0])


def test_a_file_gives_the_names_and_the_matrix(tmp_path):
    (tmp_path / "log.csv").write_text("winner,loser\ntea,coffee\ntea,coffee\ncoffee,tea\n")
    instance = gym.make(ID, preferences=tmp_path / "log.csv").instance
    assert instance.names == ("coffee", "tea")
    assert gym.make(ID, **instance.to_arrays()).instance.matrix_at(0)[1, 0] == pytest.approx(2 / 3)


def test_the_noise_is_shared_whatever_is_played():
    outcomes = []
    for opening in ((0, 0), (1, 2)):
        env = gym.make(ID, preferences=P)
        env.reset(seed=4)
        outcomes.append([env.step(pair)[0] for pair in [opening] * 9 + [(0, 1)] * 50][9:])
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": 1}, "arms must be a whole number from 2 to 2,000, got 1"),
        ({"arms": 4, "preferences": P}, "arms=4 does not match the 3 of preferences"),
        ({"preferences": np.full((3, 3), 0.5)}, "'copeland', 'borda' or 'von-neumann'"),
        ({"preferences": [P, P[:2, :2]]}, r"preferences\[1\] has 2 arms"),
        ({"preferences": [P] * 3, "switch_at": [9, 4]}, "4 follows 9"),
        ({"preferences": [P] * 2, "switch_at": [50], "horizon": 50}, "horizon=50.*got 50"),
        ({"preferences": [P] * 2, "switch_at": [3, 4]}, "1 in all"),
        ({"preferences": "missing.csv"}, "missing.csv"),
        ({"regret": "Borda"}, "'Borda'.*'borda'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)


@pytest.mark.parametrize(
    "action", [(0, 3), (-1, 0), (0.5, 1), 1, (0, 1, 2), None, np.zeros((2, 2), int)]
)
def test_bad_pairs_are_refused(action):
    with pytest.raises(ValueError, match="action"):
        regrets([action], preferences=P)

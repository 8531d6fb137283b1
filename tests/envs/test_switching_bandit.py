import gymnasium as gym
import numpy as np
import pytest

ID = "counterplay/SwitchingBandit-v0"
MEANS = [[1, 0, 0.5], [0, 0.25, 1]]


def test_regret_is_against_each_rounds_best_arm():
    env = gym.make(ID, means=MEANS, switch_at=[2], horizon=5)
    env.reset(seed=0)
    steps = [env.step(arm) for arm in (0, 1, 0, 2, 1)]
    assert [step[4]["regret"] for step in steps] == [0, 1, 1, 0, 0.75]
    assert [step[1] for step in steps[:4]] == [1, 0, 0, 1]
    assert (env.score(0), env.metrics()["best_share"]) == (1, 0.4)


def test_a_file_of_means_and_an_export_rebuild_the_instance(tmp_path):
    drawn = gym.make(ID, arms=3, switches=2, horizon=90, distribution="gaussian", instance_seed=1)
    assert drawn.instance.switch_at.tolist() == [30, 60]
    np.savetxt(
        tmp_path / "means.csv", drawn.instance.means, delimiter=";", header="a;b;c", comments=""
    )
    again = gym.make(ID, **drawn.instance.to_arrays() | {"means": tmp_path / "means.csv"})
    assert again.instance.means == pytest.approx(drawn.instance.means)
    assert (again.horizon, again.problem.noise) == (90, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"means": [0.1, 0.2]}, "a row for each phase"),
        ({"means": MEANS, "switches": 3}, "switches"),
        ({"means": MEANS, "arms": 2}, "arms"),
        ({"means": MEANS, "switch_at": [1, 2]}, "one round for each row of means"),
        ({"means": [[2, 0]]}, "means"),
        ({"switches": 10**9}, "switches"),
        ({"horizon": 3}, "horizon must cover all 5 phases"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from counterplay import core

PLAIN, SWITCHING, DRIFTING = (
    f"counterplay/{kind}DuelingBandit-v0" for kind in ("", "Switching", "Drifting")
)
P = core.bradley_terry([1, 0, -1])
Q = P[::-1, ::-1]


def started(env_id, seed=0, **arguments):
    env = gym.make(env_id, **arguments)
    env.reset(seed=seed)
    return env


@pytest.mark.parametrize("arms", [2, 5])
def test_the_reference_instance_changes_its_winner_at_equal_times(arms):
    env = started(SWITCHING, arms=arms, switches=9, horizon=1000)
    assert env.instance.switch_at.tolist() == list(range(100, 1000, 100))
    assert env.nonstationarity().winner_switches == 9
    for matrix in env.instance.matrices:
        order = np.argsort(-matrix[:, 0])
        assert matrix[np.ix_(order, order)] == pytest.approx(
            core.bradley_terry(np.linspace(0, -2, arms))
        )


@pytest.mark.parametrize("variation", [0, 0.01, 1, 7.5])
@pytest.mark.parametrize("arms", [2, 10])
def test_a_drift_spends_most_of_its_budget_and_no_more(arms, variation):
    spent = started(DRIFTING, arms=arms, variation=variation).nonstationarity().total_variation
    assert 0.4 * variation <= spent <= variation


@pytest.mark.parametrize("regret", ["condorcet", "copeland", "borda", "von-neumann"])
def test_a_drift_plays_as_its_matrices_do(regret):
    env = started(DRIFTING, arms=4, variation=3.1, horizon=80, regret=regret)
    matrices = [env.instance.matrix_at(t) for t in range(80)]
    twins = (
        started(PLAIN, preferences=matrices, horizon=80, regret=regret),
        started(DRIFTING, **env.instance.to_arrays(), regret=regret),
    )
    for pair in np.random.default_rng(0).integers(4, size=(80, 2)):
        seen = (*env.step(pair)[:2], env.score(pair[0]))
        for twin in twins:
            assert (*twin.step(pair)[:2], twin.score(pair[0])) == pytest.approx(seen)


def test_a_log_is_replayed_in_time_order_with_each_phase_its_share(tmp_path):
    rows = ["tea,coffee,2026-03-01"] * 6 + ["coffee,tea,2026-01-01"] * 2
    (log := tmp_path / "log.csv").write_text("\n".join(["winner,loser,date", *rows]))
    schedule = started(PLAIN, preferences=log, phases=2, horizon=1000).instance
    assert schedule.names == ("coffee", "tea")
    assert schedule.matrices[:, 0, 1].tolist() == [1, 0]
    assert schedule.switch_at == pytest.approx([250], abs=1)
    parts = started(PLAIN, preferences=core.read_phases(log, 2)[0], switch_at=[7]).instance
    assert (parts.names, parts.switch_at.tolist()) == (schedule.names, [7])
    with pytest.raises(ValueError, match="horizon must cover all 2 phases, got 1"):
        gym.make(PLAIN, preferences=log, phases=2, horizon=1)


def test_the_meta_observation_worked_by_hand():
    sure = np.triu(np.ones((3, 3))) - np.eye(3) / 2
    env = started("counterplay/DuelingBanditMeta-v0", preferences=sure, horizon=4)
    *_, (observation, _, terminated, truncated, _) = map(env.step, [(1, 1), (1, 0), (0, 1), (1, 2)])
    means, counts = [2 / 4, -1 / 5, -1 / 3, 2 / 4, 0, 1 / 3], np.array([2, 3, 1, 2, 0, 1])
    assert observation == pytest.approx([1, 1, *means, *np.sqrt(counts / 4)])
    assert (terminated, truncated) == (True, False)


def test_the_adversary_is_ignored_once_its_budget_is_spent():
    game = pettingzoo.make("aec", PLAIN, preferences=[P, Q], switches=2, horizon=6)
    game.reset(seed=0)
    paid, left = [], []
    for pick in (1, 1, 0, 1, 0, 0):
        assert game.agent_selection == "adversary"
        game.step(pick)
        game.step((0, 0))
        assert game.rewards["learner"] == -game.rewards["adversary"]
        paid.append(game.rewards["adversary"])
        left.append(game.observe("adversary")[-1])
    assert paid == pytest.approx((P[0, 2] - 0.5) * np.array([1, 1, 0, 1, 1, 1]))
    assert left == [2, 2, 1, 0, 0, 0]
    assert game.schedule().switch_at.tolist() == [2, 3]
    assert game.nonstationarity().winner_switches == 2


def test_the_learner_is_not_shown_the_adversarys_pick():
    shown = []
    for pick in range(3):
        game = pettingzoo.make("aec", PLAIN, arms=3)
        game.reset(seed=0)
        game.step(pick)
        shown.append(game.last())
        assert core.condorcet_winner(game.instance.matrices[pick]) == pick
    assert shown[0] == shown[1] == shown[2]


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        (SWITCHING, {"switches": 50, "horizon": 50}, "horizon=50.* from 0 to 49, got 50"),
        (SWITCHING, {"switches": -1}, "switches.*got -1"),
        (SWITCHING, {"arms": 2000, "switches": 99}, "arms=2000.*got 99"),
        (DRIFTING, {"variation": -1}, "variation.*got -1"),
        (DRIFTING, {"utilities": [[0, 1]]}, r"2 waypoints.*\(1, 2\)"),
        (DRIFTING, {"utilities": [[0, 1], [1, 0]], "variation": 2}, "variation=2"),
        (DRIFTING, {"utilities": [[0, 1], [1, 0]], "period": 0}, "period.*got 0"),
        (DRIFTING, {"period": 5}, "period=5 needs utilities"),
        (PLAIN, {"preferences": P, "phases": 2}, "phases=2 needs the path of a log"),
        (PLAIN, {"preferences": [core.Preferences(P), core.Preferences(P, "abc")]}, r"\[1\].*'a'"),
        ("counterplay/DuelingBanditMeta-v0", {"arms": 101}, "arms.*got 101"),
    ],
)
def test_bad_arguments_are_named(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **arguments)


def test_von_neumann_regret_is_against_each_phases_best_arm():
    """Arm 0 wins by 0.3 and then loses by 0.3: over both phases no one arm is better than it."""
    first, second = [[0.5, 0.8], [0.2, 0.5]], [[0.5, 0.2], [0.8, 0.5]]
    options = {"preferences": [first, second], "regret": "von-neumann", "horizon": 10}
    env = gym.make("counterplay/DuelingBandit-v0", **options)
    env.reset(seed=0)
    pairs = [(1, 1)] * 5 + [(0, 0)] * 5
    assert [env.step(pair)[4]["regret"] for pair in pairs] == pytest.approx([0.3] * 10)

    game = pettingzoo.make("aec", "counterplay/DuelingBandit-v0", **options)
    game.reset(seed=0)
    for t, pair in enumerate(pairs):
        game.step(t // 5), game.step(np.array(pair))
    assert game.unwrapped.metrics()["regret_learner"] == pytest.approx(3)

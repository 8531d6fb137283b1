import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay.markets.clicks.market import Market

ARMS = {"means": [0.8, 0.3], "click_rates": [0.5, 0.9]}


def test_clicks_rewards_and_regret_follow_the_model():
    env = gym.make("counterplay/ClickBandit-v0", **ARMS)
    env.reset(seed=0)
    for arm, (mean, rate) in enumerate(zip(*ARMS.values(), strict=True)):
        steps = [env.step(arm) for _ in range(8000)]
        assert np.mean([s[0] for s in steps], 0) == pytest.approx([rate, rate * mean], abs=0.02)
        utility = rate * mean - 5 * (rate - mean) ** 2
        assert (steps[0][1], steps[0][4]["regret"]) == pytest.approx((utility, 0.672 - utility))
    assert env.unwrapped.metrics()["pulls_1"] == 8000


def test_the_meta_observation_holds_the_statistics():
    env = gym.make("counterplay/ClickBanditMeta-v0", means=[1, 0], click_rates=[1, 0], horizon=4)
    env.reset(seed=0)
    *_, (observation, _, terminated, _, _) = [env.step(arm) for arm in (1, 0, 0, 0)]
    assert observation.tolist() == [1, 1, 3 / 4, 1 / 4, 7 / 8, 1 / 4, 7 / 8, 1 / 2, 1]
    assert terminated


def test_in_turns_nobody_sees_a_rate_and_vendors_are_paid_at_the_end():
    def play(rates):
        game = pettingzoo.make("aec", "counterplay/ClickBandit-v0", means=[0.8, 0.3], horizon=9)
        game.reset(seed=0)
        seen, paid, actions = [], {}, iter([*rates, *[0, 0, 1] * 3])
        for agent in game.agent_iter():
            observation, paid[agent], _, ended, _ = game.last()
            seen.append(observation.tolist())
            game.step(None if ended else next(actions))
        return seen[:3], paid["vendor_0"], paid["vendor_1"]

    assert play([1, 0]) == ([[0.8], [0.3], [0, 0]], 6, 0)
    assert play([0, [1]]) == ([[0.8], [0.3], [0, 0]], 0, 3)


@pytest.mark.parametrize("mechanism", ["ucb-s", "ucb-s-kl", "s-mu-oracle"])
def test_both_loops_give_the_same_epoch(mechanism):
    markets = [Market(mechanism, compiled, horizon=3000) for compiled in (True, False)]
    fast, slow = (market.epoch([1, 0.2, 0.77, 0.9], 5) for market in markets)
    assert all(map(np.array_equal, fast, slow))


def test_a_vendor_in_the_market_sees_only_its_own_figures():
    def step(other):
        game = pettingzoo.make(
            "parallel", "counterplay/ClickMarket-v0", mechanism="mu-oracle", means=[0.8, 0.3]
        )
        game.reset(seed=0)
        observations, rewards, *_ = game.step({"vendor_0": [0.5], "vendor_1": [other]})
        assert rewards["vendor_1"] == 0
        return observations["vendor_0"].tolist(), rewards["vendor_0"]

    observation, clicks = step(0.1)
    assert (observation, clicks) == step(0.9)
    assert observation == [0.8, 0.5, 1, clicks / 50_000]
    assert clicks == pytest.approx(25_000, abs=500)


def test_a_vendor_is_scored_by_its_return(tmp_path):
    setting = {"horizon": 500, "epochs": 3}
    results = counterplay.evaluate("ClickVendor-v0", ["random"], 2, setting, tmp_path)
    assert (results.final["return"] > 0).all()
    assert results.final["regret"].tolist() == (-results.final["return"]).tolist()
    assert results.measure()[0].name == "return"


def test_a_rate_out_of_range_is_named():
    game = pettingzoo.make("parallel", "counterplay/ClickMarket-v0", means=[0.8, 0.3])
    game.reset(seed=0)
    with pytest.raises(ValueError, match=r"rate of vendor_1\[0\] must be from 0 to 1, got 1.5"):
        game.step({"vendor_0": [0.5], "vendor_1": [1.5]})


@pytest.mark.parametrize("utility", [{"penalty": 1, "floor": 0.5}, {"utility": "product"}])
def test_exported_arrays_keep_the_utility(utility):
    first = gym.make("counterplay/ClickBandit-v0", **ARMS, **utility).instance
    second = gym.make("counterplay/ClickBandit-v0", **first.to_arrays()).instance
    assert second.utilities.tolist() == first.utilities.tolist()
    assert second.utility.floor == first.utility.floor

import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay.core import VendorProblem
from counterplay.markets.clicks.market import Market
from counterplay.play import Seat

ID = "counterplay/ClickDynamic-v0"


class FirstArm:
    def __init__(self, problem, seed):
        self.rounds = 0

    def act(self, observation):
        return 0

    def observe(self, action, reward, observation):
        self.rounds += 1


def course(vendor, mechanism, **arguments):
    """`[period, 3]`: the rate, impressions and clicks of the better of two vendors."""
    game = pettingzoo.make("parallel", ID, mechanism=mechanism, means=[0.6, 0.5], **arguments)
    (seen, _), rows = game.reset(seed=0), []
    agent = counterplay.make_agent(vendor, Seat(game, "vendor_0"), 0)
    while game.agents:
        action = agent.act(seen["vendor_0"])
        seen, rewards, *_ = game.step({"vendor_0": action, "vendor_1": 0.55})
        agent.observe(action, rewards["vendor_0"], seen["vendor_0"])
        rows.append(seen["vendor_0"][1:])
    return np.array(rows)


@pytest.mark.parametrize("mechanism", ["mu-oracle", FirstArm])
def test_each_period_is_played_and_priced_at_its_own_rate(mechanism):
    game = pettingzoo.make(
        "parallel", ID, mechanism=mechanism, means=[0.8, 0.3], horizon=10, periods=3
    )
    game.reset(seed=0)
    steps = [game.step({"vendor_0": [rate], "vendor_1": [0.5]}) for rate in (1, 0, 1)]
    assert [step[1]["vendor_0"] for step in steps] == [3, 0, 4]
    assert steps[-1][0]["vendor_0"].tolist() == [0.8, 1, 1, 1]
    assert game.metrics()["regret_platform"] == pytest.approx(7 * 0.072 + 3 * (0.672 + 3.2))
    assert (game.run.agent.t if mechanism == "mu-oracle" else game.run.agent.rounds) == 10
    assert not game.agents


@pytest.mark.parametrize("slate", [{}, {"slots": 2, "clicks": "cascade"}])
def test_constant_rates_give_one_epoch_of_the_market(slate):
    rates = [1, 0.8, 0.77, 0.2]

    def clicks(name, **arguments):
        game = pettingzoo.make("parallel", name, horizon=3000, shuffle=False, **slate, **arguments)
        game.reset(seed=3)
        actions, paid = dict(zip(game.agents, rates, strict=True)), []
        while game.agents:
            paid.append(list(game.step(actions)[1].values()))
        return np.sum(paid, axis=0).tolist()

    assert clicks(ID, periods=7) == clicks("counterplay/ClickMarket-v0", epochs=1)


def test_the_default_vendors_change_seats():
    game = pettingzoo.make("parallel", ID)
    assert len({game.reset(seed=seed)[0]["vendor_0"][0] for seed in range(30)}) == 4


def test_a_vendor_is_told_the_period_and_the_whole_run():
    problem = pettingzoo.make("parallel", ID, horizon=1000, periods=4).seat_problem("vendor_1")
    assert (problem.horizon, problem.rounds, problem.run) == (4, 250, 1000)
    with pytest.raises(ValueError, match="epochs"):
        pettingzoo.make("parallel", ID, epochs=3)


def test_a_greedy_vendor_climbs_while_it_is_shown():
    assert course("greedy(step=0.1)", "random", periods=6)[:, 0] == pytest.approx(
        [0.66, 0.76, 0.86, 0.96, 1, 1]
    )
    rates, shown, _ = course("greedy", "ucb-s").T
    assert rates.max() > 0.8
    assert (rates[-1], shown[-1]) == (pytest.approx(0.66), 0)


def test_a_bandit_learner_finds_that_clickbait_pays_under_random():
    rates = course("bandit-learner", "random", horizon=500_000)[:, 0]
    assert len(set(rates)) == 5
    assert np.mean(rates[50:] == 1) > 0.75


def test_bait_and_switch_waits_for_trust_and_relents_when_dropped():
    rates = course("bait-and-switch(trust=0.3)", "mu-oracle", periods=10)[:, 0]
    assert rates == pytest.approx([0.66] * 3 + [1] * 7)
    assert course("bait-and-switch", "ucb-s")[-1] == pytest.approx([0.66, 0, 0])
    assert course("bait-and-switch(relents=False)", "ucb-s")[-1].tolist() == [1, 0, 0]


def test_live_feedback_to_a_vendor_is_checked():
    vendor = counterplay.registry.agents_for("vendor")["greedy"].load()(VendorProblem(horizon=5))
    with pytest.raises(ValueError, match="shares shown and clicked"):
        vendor.observe(vendor.act([0.5, 0, 0, 0]), 3, [0.5, 0.55, 120, 3])


def test_a_long_honest_past_hides_clickbait_only_from_ucb_s():
    def baited(mechanism):
        run = Market(mechanism, means=[0.6, 0.3]).open([0.66, 0.33], 0)
        run.play(20_000)
        run.env.reprice([0.9, 0.33])
        return next(n for n in range(1, 20_000) if run.play(1) and run.agent.eliminated)

    assert baited("ucb-s") > 5000
    assert baited("ucb-s-recent") < 300


def test_suspensions_double_and_a_reformed_vendor_returns():
    run = Market("ucb-s-recent(suspension=0.1)", means=[0.6, 0.1], horizon=10_000).open([1, 0.2], 0)
    shown = np.array([run.play(1).pulls[0] for _ in range(5000)])
    gaps = np.diff(np.flatnonzero(shown)) - 1
    assert gaps[gaps > 500].tolist() == [1000, 2000]
    run.env.reprice([0.66, 0.2])
    run.play(3000)
    assert run.play(2000).pulls[0] > 1900
    assert (run.agent.offences, run.agent.eliminated) == ([3, 0], [])


@pytest.mark.slow
def test_the_recent_screen_meets_its_targets():
    def regret(vendor, mechanism):
        found = counterplay.evaluate_game(
            ID, {"vendor_*": vendor}, seeds=5, env_kwargs={"mechanism": mechanism}
        )
        return found.final["regret_platform"].mean()

    for vendor, most in ("bait-and-switch", 0.5), ("truthful", 1.5):
        assert regret(vendor, "ucb-s-recent") < most * regret(vendor, "ucb-s")

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from counterplay import testing
from counterplay.agents.clicks.screening import UcbS
from counterplay.core import ClickProblem
from counterplay.wrappers import SingleSeat

GAMES = [case for case in testing.env_cases() if case.api != "gymnasium"]


@pytest.mark.parametrize("case", GAMES, ids=str)
def test_every_seat_of_every_game_is_a_gymnasium_environment(case):
    for seat in case.make().possible_agents:
        env = SingleSeat(case.make(), seat)
        check_env(env, skip_render_check=True)
        env.reset(seed=0)
        while not any(env.step(env.action_space.sample())[2:4]):
            pass


def test_a_seat_that_acts_once_is_paid_for_the_whole_game():
    game = pettingzoo.make("aec", "counterplay/ClickBandit-v0", means=[0.3, 0.1], horizon=3000)
    others = {"vendor_1": lambda _: 0.2, "platform": UcbS(ClickProblem(2, horizon=3000), 0)}
    env, clicks = SingleSeat(game, "vendor_0", others), []
    for rate in (0.33, 1, 0.33):
        env.reset(seed=0)
        clicks.append(env.step([rate])[1])
    assert clicks[1] < clicks[0] == clicks[2] == pytest.approx(0.33 * 2600, rel=0.2)


def test_a_named_opponent_learns_to_beat_a_fixed_action():
    game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", payoffs="rock-paper-scissors")
    env = SingleSeat(game, "player_0", {"player_1": "ucb"})
    env.reset(seed=0)
    assert np.mean([env.step(0)[1] for _ in range(500)]) < -0.8
    with pytest.raises(ValueError, match="unknown other seat 'player_0'"):
        SingleSeat(game, "player_0", {"player_0": "ucb"})


@pytest.mark.parametrize(
    ("name", "agent", "options"),
    [
        ("ClickBandit", "ucb-s", {"horizon": 50}),
        ("DuelingBandit", "dts", {"horizon": 50}),
        ("NatureGame", "bayes-optimal", {}),
        ("StackelbergGame", "interactive-birl(samples=8)", {"horizon": 2, "states": 4}),
        ("DesignMDP", "domain-randomisation", {"horizon": 2, "states": 4}),
    ],
)
def test_the_learners_seat_takes_a_name_and_is_told_only_what_its_paper_allows(
    name, agent, options
):
    game = pettingzoo.make("aec", f"counterplay/{name}-v0", **options)
    learner = game.unwrapped.learner_seat
    own = next(seat for seat in game.possible_agents if seat != learner)
    told = []

    class Spy:
        def act(self, observation):
            return game.action_space(learner).sample()

        def observe(self, action, reward, observation):
            told.append(reward)

    for other in (agent, Spy()):
        env = SingleSeat(game, own, {learner: other})
        env.reset(seed=0)
        while not any(env.step(env.action_space.sample())[2:4]):
            pass
    assert {reward is None for reward in told} == {game.unwrapped.problem.reward_hidden}
    with pytest.raises(ValueError, match=f"only '{learner}' has a problem"):
        SingleSeat(game, learner, {own: agent}).reset()


def test_an_oracle_cannot_be_seated():
    game = pettingzoo.make("aec", "counterplay/ClickBandit-v0")
    with pytest.raises(ValueError, match="an oracle cannot take a seat"):
        SingleSeat(game, "vendor_0", {"platform": "mu-oracle"}).reset()

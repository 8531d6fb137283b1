import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env

from counterplay import make_agent, testing
from counterplay.agents.clicks.screening import UcbS
from counterplay.core import ClickProblem
from counterplay.play import play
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
    env = SingleSeat(game, learner, {own: agent})
    with pytest.raises(ValueError, match="does not fit"):
        play(env, make_agent("random", env, 0), env.reset(seed=0)[0], compiled=False)


def test_an_oracle_is_built_at_its_first_turn_and_so_knows_the_chosen_rates():
    game = pettingzoo.make("aec", "counterplay/ClickBandit-v0", means=[0.6, 0.5], horizon=200)
    env, clicks = (
        SingleSeat(game, "vendor_0", {"vendor_1": "truthful", "platform": "s-mu-oracle"}),
        [],
    )
    for rate in (0.66, 1):
        env.reset(seed=0)
        clicks.append(env.step([rate])[1])
    assert clicks[0] > 100
    assert clicks[1] == 0


@pytest.mark.parametrize("case", GAMES, ids=str)
def test_a_seat_reports_the_games_regret_if_its_problem_has_one(case):
    for seat in case.make().possible_agents:
        env = SingleSeat(case.make(), seat)
        for seed in (0, 1):
            observation, _ = env.reset(seed=seed)
            record = play(env, make_agent("random", env, 0), observation, compiled=False)
            assert not env.game.unwrapped.running
            assert record.has_regret == (f"regret_{seat}" in record.metrics)
            if record.has_regret:
                assert record.regret[-1] == pytest.approx(record.metrics[f"regret_{seat}"])


def test_a_game_that_states_no_problem_gives_its_seat_none():
    class Foreign(pettingzoo.ParallelEnv):
        metadata, possible_agents = {}, ("one", "two")

        def action_space(self, agent):
            return Discrete(2)

        observation_space = action_space

    env = SingleSeat(Foreign(), "one")
    assert not any(hasattr(env, name) for name in ("problem", "instance"))
    assert env.metrics() == {}

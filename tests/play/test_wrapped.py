"""Wrappers change no score of our agents, leak no truth, and can be one agent's own."""

from functools import partial

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import supersuit
from gymnasium import wrappers

import counterplay
from counterplay import evaluate, evaluate_game
from counterplay.agents.dueling.dts import Dts
from counterplay.play import Seat, Wrapped, play
from counterplay.play.naming import AgentSpec
from counterplay.wrappers import LastFeedback, SingleSeat

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.play.SteppedLoopWarning")

DUEL, SMALL = "DuelingBandit-v0", {"arms": 3, "horizon": 60}
STACK = "FrameStackObservation(stack_size=3)"


class Recorder:
    """Acts at random, and keeps all that it is shown."""

    def __init__(self, problem, seed, log):
        self.space, self.log = problem.action_space, log
        self.space.seed(0)

    def act(self, observation):
        self.log.append(np.array(observation, float))
        return self.space.sample()

    def observe(self, action, reward, observation):
        pass


class AppendTruth(gym.Wrapper):
    """The usual RL² wrapper, which also helps itself to the info."""

    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,))

    def reset(self, **arguments):
        return np.zeros(2), self.env.reset(**arguments)[1]

    def step(self, action):
        _, reward, *flags, info = self.env.step(action)
        return np.array([reward, info.get("regret", 0)]), reward, *flags, info


def regrets(*arguments, **options):
    results = evaluate(*arguments, **options)
    assert results.failures == []
    return results.final["regret"].tolist()


@pytest.mark.parametrize(
    ("env_id", "agents", "setting", "stack"),
    [
        (DUEL, ["dts", "random", Dts, lambda p, s: Dts(p, s)], SMALL, ["FlattenObservation"]),
        (DUEL, ["dts", "random"], SMALL, [STACK, "BoxActions", "NormalizeReward"]),
        (DUEL, ["rucb"], SMALL, ["LastFeedback", "NormalizeObservation"]),
        ("Bandit-v0", ["ucb"], SMALL, ["ClipReward(max_reward=0.1)", "TimeAwareObservation"]),
        ("Chain-v0", ["optimal", "psrl"], {"horizon": 30}, ["TransitionCounts"]),
    ],
)
def test_our_agents_score_the_same_under_a_networks_wrappers(env_id, agents, setting, stack):
    bare = regrets(env_id, agents, 2, setting)
    assert regrets(env_id, agents, 2, setting, wrappers=stack) == bare
    assert regrets(env_id, [Wrapped(agent, stack) for agent in agents], 2, setting) == bare


def test_they_do_so_when_the_factory_wraps_and_leave_its_wrappers_as_they_were():
    env = wrappers.FlattenObservation(gym.make(f"counterplay/{DUEL}", **SMALL))
    assert regrets(lambda: env, "dts", 2) == regrets(DUEL, "dts", 2, SMALL)
    assert env.env is env.unwrapped


@pytest.mark.parametrize(
    ("wrapper", "cause"),
    [
        (lambda env: wrappers.TransformObservation(env, lambda o: 1 - o, None), "its observations"),
        (lambda env: wrappers.TransformAction(env, lambda a: a[::-1], None), "its actions"),
        (
            lambda env: wrappers.MaxAndSkipObservation(wrappers.FlattenObservation(env), 2),
            "takes 2 steps",
        ),
    ],
)
def test_a_wrapper_that_may_change_the_task_is_refused(wrapper, cause):
    with pytest.warns(RuntimeWarning, match=f"Dts cannot play under a wrapper that .*{cause}"):
        assert evaluate(DUEL, "dts", 1, SMALL, wrappers=[wrapper]).runs == []


def test_an_agent_that_holds_one_of_ours_and_would_mislead_it_is_refused():
    class Logging:
        def __init__(self, problem, seed):
            self.parts = {"inner": Dts(problem, seed)}
            self.act, self.observe = self.parts["inner"].act, self.parts["inner"].observe

    with pytest.warns(RuntimeWarning, match="Dts needs the problem's own observation_space"):
        assert evaluate(DUEL, Logging, 1, SMALL, wrappers=["FlattenObservation"]).runs == []


def test_an_agents_own_wrapper_is_shown_the_present_mask():
    class ShowMask(gym.Wrapper):
        def step(self, action):
            *outcome, info = self.env.step(action)
            assert (info["action_mask"] == self.unwrapped.action_mask(self.unwrapped.s)).all()
            return *outcome, info

    assert len(evaluate("Taxi-v4", Wrapped("random", ShowMask), 1).runs) == 1


def test_in_a_loop_of_the_users_own_an_agent_that_would_misread_is_refused():
    env = wrappers.FlattenObservation(gym.make(f"counterplay/{DUEL}", **SMALL))
    observation, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match="needs the problem's own observation_space"):
        counterplay.make_agent("dts", env)
    with pytest.raises(ValueError, match="needs the problem's own observation_space"):
        play(env, counterplay.make_agent("dts", env.unwrapped), observation)


@pytest.mark.parametrize("place", ["shared", "own", "factory", "seat"])
def test_no_wrapper_is_shown_a_hidden_reward_or_the_regret(place):
    log = []
    agent = partial(Recorder, log=log)
    if place == "seat":
        results = evaluate_game(DUEL, {"learner": Wrapped(agent, AppendTruth)}, 1, SMALL)
    elif place == "factory":
        results = evaluate(lambda: AppendTruth(gym.make(f"counterplay/{DUEL}", **SMALL)), agent, 1)
    elif place == "own":
        results = evaluate(DUEL, Wrapped(agent, AppendTruth), 1, SMALL)
    else:
        results = evaluate(DUEL, agent, 1, SMALL, wrappers=[AppendTruth])
    assert np.array_equal(log, np.zeros((60, 2)))
    assert results.summary()["mean"][0] > 0


def test_a_reward_that_is_not_hidden_reaches_wrappers_and_the_score_is_taken_beneath():
    log, setting = [], {"means": [1.0, 1.0], "horizon": 4}
    evaluate("Bandit-v0", partial(Recorder, log=log), 1, setting, wrappers=[AppendTruth])
    assert np.array(log)[1:].tolist() == [[1, 0]] * 3
    short, clip = "TimeLimit(max_episode_steps=5)", "ClipReward(max_reward=0.5)"
    assert evaluate("CartPole-v1", "random", 1, wrappers=[short, clip]).final["return"][0] == 5


def test_an_agent_that_is_shown_rendered_frames_is_no_learner():
    job = "MazeMakerAssist-v0", 1, {"horizon": 2, "render_mode": "rgb_array"}
    agents = ["echo", partial(Recorder, log=[])]
    shared = evaluate(job[0], agents, *job[1:], wrappers=["AddRenderObservation"])
    own = evaluate(job[0], [Wrapped(each, "AddRenderObservation") for each in agents], *job[1:])
    assert shared.final["role"].tolist() == own.final["role"].tolist() == ["learner", "oracle"]


def test_last_feedback_appends_the_action_and_only_a_reward_that_may_be_seen():
    env = LastFeedback(gym.make("counterplay/Bandit-v0", means=[0.0, 1.0]))
    assert env.reset(seed=0)[0][-3:].tolist() == [0, 0, 0]
    assert env.step(1)[0][-3:].tolist() == [0, 1, 1]
    env = LastFeedback(gym.make(f"counterplay/{DUEL}", preferences=[[0.5, 1], [0, 0.5]]))
    env.reset(seed=0)
    observation = env.step([0, 1])[0]
    assert observation.tolist() == [0, 1, 1, 0, 0, 1]
    assert observation in env.observation_space


@pytest.mark.parametrize(
    "stack",
    [
        [STACK, "FlattenObservation"],
        ["MaxAndSkipObservation(skip=3)", "TimeAwareObservation"],
        ["NormalizeObservation", "LastFeedback"],
    ],
)
def test_an_agents_own_wrappers_show_and_score_what_a_plain_loop_does(stack):
    class Steady(Recorder):
        def act(self, observation):
            self.log.append(np.array(observation, float))
            return len(self.log) % 2

    shown, expected, env = [], [], gym.make("CartPole-v1")
    results = evaluate("CartPole-v1", Wrapped(partial(Steady, log=shown), stack), [3])
    for wrapper in AgentSpec.of(Wrapped("random", stack)).wrappers:
        env = wrapper.make(env)
    agent, (observation, _), total, done = Steady(env, 0, expected), env.reset(seed=3), 0, False
    while not done:
        observation, reward, done, _, _ = env.step(agent.act(observation))
        total += reward
    assert np.array_equal(shown, expected)
    assert results.final["return"].tolist() == [total]


def test_an_own_wrapper_cannot_shorten_the_episode_and_a_bad_one_is_refused_at_once():
    with pytest.warns(RuntimeWarning, match="own wrapper ended the episode"):
        evaluate(DUEL, Wrapped("random", "TimeLimit(max_episode_steps=5)"), 1, SMALL)
    with pytest.raises(ValueError, match=r"the wrapper NormalizeObservation.* cannot be applied"):
        evaluate(DUEL, Wrapped(Dts, "NormalizeObservation(epsilom=1)"), 1, SMALL)


@pytest.mark.parametrize(
    "wrapper",
    [supersuit.agent_indicator_v0, lambda game: supersuit.reward_lambda_v0(game, lambda r: -r)],
)
def test_oracles_lose_nothing_under_supersuit(wrapper):
    job = "MazeMaker-v0", {"*": "optimal"}, 2, {"size": 3, "horizon": 10}
    bare = evaluate_game(*job, api="parallel").final
    assert evaluate_game(*job, api="parallel", wrappers=[wrapper]).final.equals(bare)
    assert bare["leader_loss"].abs().max() < 1e-9


def test_the_other_seats_of_a_single_seat_play_beneath_the_games_wrappers():
    def rewards(wrapper):
        game = pettingzoo.make("parallel", "counterplay/MazeMaker-v0", size=3, horizon=30)
        env = SingleSeat(wrapper(game), "leader", {"follower": "optimal"})
        env.reset(seed=0)
        return [env.step(t % 6)[1] for t in range(30)]

    assert rewards(supersuit.agent_indicator_v0) == rewards(lambda game: game) != [0] * 30


@pytest.mark.parametrize("api", ["aec", "parallel"])
def test_a_seat_sees_through_its_own_supersuit_wrappers_what_the_wrapped_game_shows(api):
    stack = [partial(supersuit.frame_stack_v1, stack_size=2), supersuit.agent_indicator_v0]
    own, shared = [], []
    seat = Wrapped(partial(Recorder, log=own), stack)
    evaluate_game("classic/rps-v2", {"player_1": seat}, 1, api=api)
    seat = partial(Recorder, log=shared)
    evaluate_game("classic/rps-v2", {"player_1": seat}, 1, api=api, wrappers=stack)
    assert len(own) == 15
    assert np.array_equal(own, shared)


def test_a_wrapped_agent_plays_a_seat_in_a_loop_of_the_users_own():
    game, log = pettingzoo.make("parallel", "classic/rps-v2"), []
    named = Wrapped(partial(Recorder, log=log), "FlattenObservation")
    agent = counterplay.make_agent(named, Seat(game, "player_0"))
    agent.observe(agent.act(3), 0.0, 1)
    agent.act(1)
    assert np.array(log).tolist() == [[0, 0, 0, 1], [0, 1, 0, 0]]


@pytest.mark.slow
def test_the_command_line_and_sweeps_take_it_as_text_and_its_wrappers_are_in_the_key(tmp_path):
    text = f"Wrapped('dts(window=9)', ['{STACK}'])"
    (file := tmp_path / "sweep.toml").write_text(
        f'env = "{DUEL}"\nagents = [{{ mine = "{text}" }}]\nseeds = 1\nset.horizon = 20'
    )
    line = ["run", DUEL, "--set", "horizon=20", "--seeds", "1", "--out", str(tmp_path)]
    assert counterplay.cli.main([*line, "--agent", f"mine={text}"]) == 0
    (results,) = counterplay.sweep(file, out=tmp_path)
    assert (results.resumed, results.runs[0].definition) == (1, text)
    other = {"mine": text.replace("size=3", "size=2")}
    assert evaluate(DUEL, other, 1, {"horizon": 20}, tmp_path, report=False).resumed == 0

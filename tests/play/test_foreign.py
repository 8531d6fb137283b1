"""Other people's environments and games score as in a plain loop."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.env_registry import registration

from counterplay import evaluate, evaluate_game
from counterplay.agents import masks
from counterplay.wrappers import SingleSeat

FAMILIES = "gymnasium.envs.toy_text", "gymnasium.envs.classic_control"
ENV_IDS = [
    name for name, spec in gym.registry.items() if str(spec.entry_point).startswith(FAMILIES)
]
GAME_IDS = [name for name in registration.aec_registry if name.startswith("classic/")]


class Cycling:
    """Takes the legal actions in turn, so that a plain loop can repeat it."""

    action_mask = None

    def __init__(self, problem, seed=None):
        self.space, self.t = problem.action_space, 0

    def act(self, observation):
        self.t += 7
        if isinstance(self.space, spaces.Box):
            return np.full(self.space.shape, np.sin(self.t), np.float32)
        legal = np.flatnonzero(
            np.ones(self.space.n) if self.action_mask is None else self.action_mask
        )
        return int(legal[self.t**2 // 5 % len(legal)]) if len(legal) else 0

    def observe(self, action, reward, observation):
        pass


def plain_return(env, seed):
    agent, (observation, info), total = Cycling(env), env.reset(seed=seed), 0.0
    while True:
        agent.action_mask = info.get("action_mask")
        observation, reward, terminated, truncated, info = env.step(agent.act(observation))
        total += float(reward)
        if terminated or truncated:
            return total


def plain_returns(game, seed):
    """From `rewards` after each move, where the evaluation reads `last()`."""
    game.reset(seed=seed)
    agents, totals = {}, dict.fromkeys(game.agents, 0.0)
    for seat in game.agent_iter():
        observation, _, terminated, truncated, info = game.last()
        if terminated or truncated:
            game.step(None)
            continue
        view = type("View", (), {"action_space": game.action_space(seat)})
        agent = agents.setdefault(seat, Cycling(view))
        is_dict = isinstance(observation, dict)
        agent.action_mask = observation["action_mask"] if is_dict else info.get("action_mask")
        game.step(agent.act(observation))
        totals = {each: total + game.rewards.get(each, 0) for each, total in totals.items()}
    return list(totals.values())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_gymnasiums_own_score_as_in_a_plain_loop(env_id):
    results = evaluate(env_id, [Cycling, "random"], 2, {"max_episode_steps": 120})
    expected = [plain_return(gym.make(env_id, max_episode_steps=120), seed) for seed in range(2)]
    assert results.failures == []
    assert results.final["return"][:2].tolist() == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("game_id", GAME_IDS)
def test_pettingzoos_own_score_as_in_a_plain_loop_from_any_seat_and_repeat(game_id):
    def make():
        return pettingzoo.make("aec", game_id, **{"board_size": 5} if "go-" in game_id else {})

    seats = make().possible_agents
    expected = [plain_returns(make(), seed) for seed in range(3)]
    assert (
        evaluate_game(make, {"*": Cycling}, 3).final.filter(like="return").to_numpy().tolist()
        == expected
    )

    def last_seat():
        game = make()
        view = type("View", (), {"action_space": game.action_space(seats[0])})
        return SingleSeat(game, seats[-1], dict.fromkeys(seats[:-1], Cycling(view)))

    assert evaluate(last_seat, Cycling, 3).final["return"].tolist() == [row[-1] for row in expected]
    for job in (evaluate_game, make, {"*": "random"}), (evaluate, last_seat, "random"):
        first, second = (job[0](*job[1:], 1, episodes=3).final for _ in range(2))
        assert len(first) == 1
        assert first.equals(second)


def test_a_seat_that_wins_before_its_first_turn_is_paid_in_one_step():
    game = pettingzoo.make("aec", "classic/leduc_holdem-v4")
    env, outcomes = SingleSeat(game, "player_0", {"player_1": lambda observation: 2}), []
    for seed in range(8):
        observation, _ = env.reset(seed=seed)
        if game.terminations["player_0"]:
            assert observation["action_mask"].all() & env.action_masks().all()
            outcomes.append(env.step(0)[1:3])
    assert outcomes == [(0.5, True)] * len(outcomes) != []


@pytest.mark.parametrize("name", ["tic_tac_toe", "kuhn_poker"])
def test_openspiels_returns_are_its_own(name):
    from shimmy import OpenSpielCompatibilityV0

    games = []

    def make():
        games.append(OpenSpielCompatibilityV0(game_name=name))
        return games[-1]

    for seed in range(4):
        final = evaluate_game(make, {"*": "random"}, [seed]).final
        assert final.filter(like="return").iloc[0].tolist() == games[-1].game_state.returns()
        final = evaluate(lambda: SingleSeat(make(), "player_1"), "random", [seed]).final
        assert final["return"][0] == games[-1].game_state.returns()[1]


def test_a_simultaneous_round_of_openspiel_pays_once():
    from shimmy import OpenSpielCompatibilityV0

    games, told = [], []

    def make():
        games.append(OpenSpielCompatibilityV0(game_name="coop_box_pushing", config={"horizon": 9}))
        return games[-1]

    class Staying:
        def __init__(self, problem, seed):
            told.clear()

        def act(self, observation):
            return 3

        def observe(self, action, reward, observation):
            told.append(reward)

    for seat in "player_0", "player_1":
        final = evaluate_game(make, {seat: Staying, "*": "random"}, [0]).final
        returns = games[-1].game_state.returns()
        assert final.filter(like="return").iloc[0].tolist() == pytest.approx(returns)
        assert sum(told) == pytest.approx(returns[0]) != 0
        final = evaluate(lambda seat=seat: SingleSeat(make(), seat), Staying, [0]).final
        assert [final["return"][0], sum(told)] == pytest.approx(games[-1].game_state.returns())


@pytest.mark.parametrize(
    "attributes",
    [
        {"horizon": 5},
        {"directions": [(0, 1), (1, 0)]},
        {"directions": {"north": (0, 1)}},
        {"problem": "travelling salesman"},
        {"problem": property(lambda self: 3), "score": 7, "source": 1},
        {"metrics": {"laps": 1}, "headline": "Breaking news"},
        {"metrics": lambda self: {"return": 0.5, "return_std": np.nan, "agent": 1}},
        {"problem": property(lambda self: 1 / 0)},
        {"metrics": lambda self, window: {}, "action_masks": [1, 1]},
    ],
)
def test_a_foreign_attribute_is_not_taken_for_ours(attributes):
    class Hundred(gym.Env):
        observation_space = action_space = spaces.Discrete(2)

        def reset(self, *, seed=None, options=None):
            self.t = 0
            return 0, {}

        def step(self, action):
            self.t += 1
            return 0, 1.0, self.t == 100, False, {}

    class Guessing(Cycling):
        def recommend(self):
            return 0

    results = evaluate(type("Foreign", (Hundred,), attributes), ["random", Guessing], 1)
    assert results.summary()["mean"].tolist() == [100, 100]


class Relay(pettingzoo.ParallelEnv):
    """Runner n, an integer, runs in rounds 2n to 2n + 2. A legal action pays 1."""

    metadata = {}  # noqa: RUF012

    def __init__(self, space=spaces.Discrete(3), mask=(0, 0, 1), legal=2, listed=True):  # noqa: B008
        self.space, self.mask, self.legal = space, mask, legal
        if listed:
            self.possible_agents = [0, 1, 2]

    def observation_space(self, agent):
        return spaces.Discrete(1)

    def action_space(self, agent):
        return self.space

    def reset(self, seed=None, options=None):
        self.t, self.agents = 0, [0]
        return {0: 0}, {0: {"action_mask": self.mask}}

    def step(self, actions):
        self.t += 1
        self.agents = [n for n in range(3) if 2 * n <= self.t <= 2 * n + 2]
        seats, flat = {*actions, *self.agents}, lambda a: spaces.flatten(self.space, a).tolist()
        return (
            dict.fromkeys(seats, 0),
            {n: float(n in actions and flat(actions[n]) == flat(self.legal)) for n in seats},
            {n: n not in self.agents for n in seats},
            dict.fromkeys(seats, False),
            {n: {"action_mask": self.mask} for n in seats},
        )


PAIR = spaces.MultiDiscrete([3, 2])
NAMED = spaces.Dict({"gear": spaces.Discrete(3), "lane": spaces.Discrete(2, start=5)})


@pytest.mark.parametrize(
    "terms",
    [
        {},
        {
            "space": spaces.Discrete(3, start=-1),
            "mask": np.array([True, False, False]),
            "legal": -1,
        },
        {"space": PAIR, "mask": ([0, 0, 1], [1, 0]), "legal": np.array([2, 0])},
        {"space": PAIR, "mask": np.array([0, 0, 1, 1, 0]), "legal": np.array([2, 0])},
        {
            "space": NAMED,
            "mask": {"lane": [0, 1], "gear": [1, 0, 0]},
            "legal": {"gear": 0, "lane": 6},
        },
        {"space": spaces.MultiBinary(2), "mask": [0, 1, 1, 0], "legal": np.array([1, 0])},
    ],
)
def test_late_joiners_with_integer_ids_obey_masks_of_any_form(terms):
    final = evaluate_game(lambda: Relay(**terms), {1: "random"}, 2).final
    assert final.filter(like="return").to_numpy().tolist() == [[3, 3, 3]] * 2
    assert evaluate(lambda: SingleSeat(Relay(**terms), 2), "random", 1).final["return"][0] == 3


def test_a_games_max_cycles_is_not_taken_for_a_seats_limit():
    short = type("Short", (Relay,), {"max_cycles": 1})
    assert evaluate(lambda: SingleSeat(short(), 0), "random", 1).final["return"][0] == 3


def test_an_agents_own_mask_is_left_alone_where_the_environment_has_none():
    pusher = type("Pusher", (Cycling,), {"action_mask": np.array([0, 1])})
    env, steps = gym.make("CartPole-v1"), 1
    env.reset(seed=0)
    while not env.step(1)[2]:
        steps += 1
    assert evaluate("CartPole-v1", pusher, 1).final["return"][0] == steps


def test_cross_play_shows_no_mean_of_the_matches_that_did_not_fail():
    def choosy(problem, seed):
        return Cycling(problem) if seed % 2 else 1 / 0

    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        results = evaluate_game(Relay, {0: [choosy, "random"], 1: "random"}, 8)
    assert results.cross_play().isna().to_numpy().tolist() == [[True], [False]]


def test_a_game_that_lists_no_seats_has_a_return_for_each_name():
    final = evaluate_game(lambda: Relay(listed=False), {"0": Cycling, "[12]": "random"}, 1).final
    assert final[["return_0", "return_[12]"]].to_numpy().tolist() == [[3, 6]]
    env = SingleSeat(Relay(listed=False), 1)
    env.reset(seed=0)
    assert env.step(2)[1] == 1


@pytest.mark.parametrize("name", ["", "action_mask_info_", "action_mask_obs_", "cust_agentid_"])
def test_pettingzoos_games_of_generated_seats_play(name):
    game = f"pettingzoo.test.example_envs.generated_agents_env_{name}v0:env"
    results = evaluate_game(game, {"*": "random"}, 1)
    assert (len(results.runs), results.summary()["metric"][0]) == (1, "return_*")


@given(
    st.lists(st.lists(st.booleans(), min_size=1, max_size=4).filter(any), min_size=1, max_size=3)
)
def test_a_mask_allows_the_same_actions_in_each_form(parts):
    space = spaces.MultiDiscrete(list(map(len, parts)), seed=0)
    row = masks.flat(parts, space)
    assert row.tolist() == [flag for part in parts for flag in part]
    action = space.sample(masks.for_sampling(row, space))
    assert all(part[choice] for part, choice in zip(parts, action, strict=True))


def test_a_mask_that_does_not_fit_is_named():
    with pytest.raises(ValueError, match=r"mask \[1, 0\] does not fit Discrete\(3\)"):
        masks.flat([1, 0], spaces.Discrete(3))

"""Observations that show the instance, against a cell-by-cell reading of that instance."""

import itertools
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.agents.tabular import TabularAgent
from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.envs.vector.env import CompiledVectorEnv
from counterplay.kernels.compiling import lean_kernel
from counterplay.play import Wrapped, play

PRIZES = [(0, 0, 4), (2, 1, -2)]
CASES = [
    *(
        (name, {"observation": observation, "horizon": 6, **arguments})
        for observation in ("vector", "grid", "pixels")
        for name, arguments in (
            ("MazeMakerFollower", {"size": 3, "prizes": 2}),
            ("MazeMakerLeader", {"size": 3, "prizes": PRIZES}),
            ("LavaMaze", {"layout": ["S#G.", ".L.."]}),
        )
    ),
    (
        "MazeMakerLeader",
        {"observation": "grid", "horizon": 6, "prizes": 1, "instance_seed": [3, 8]},
    ),
    ("TabularMDP", {"observation": "vector", "horizon": 6, "states": 5}),
]


def make(name, **arguments):
    return gym.make(f"counterplay/{name}-v0", **arguments)


def walk(env, steps=200):
    env.action_space.seed(0)
    yield env.reset(seed=0)[0]
    for _ in range(steps):
        observation, _, _, truncated, _ = env.step(env.action_space.sample())
        yield env.reset()[0] if truncated else observation


def read_off(env):
    """The cart, each prize or None once it is taken, and the doors `[row, column, side]`."""
    seat, maze = env.unwrapped.instance, env.unwrapped.instance.game.maze
    layer, *cart = maze.locate(env.unwrapped.state)
    prizes = [None if n in maze.layers[layer] else prize for n, prize in enumerate(maze.prizes)]
    actions = seat.partner.argmax(axis=1).reshape(-1, maze.size, maze.size)[layer]
    return cart, prizes, [[[side in DOORS[a] for side in range(4)] for a in row] for row in actions]


@pytest.mark.parametrize("prizes", [PRIZES, 2])
def test_the_followers_vector_holds_the_prizes_the_cart_and_its_doors(prizes):
    env, taken = make("MazeMakerFollower", size=3, prizes=prizes, observation="vector"), 0
    for observation in walk(env):
        (row, column), left, doors = read_off(env)
        expected, largest = [], 4 if prizes == PRIZES else 2
        for prize in left:
            taken += prize is None
            down, right = (prize[0] - row, prize[1] - column) if prize else (0, 0)
            own = [1, prize[2] / largest] if prize else [0, 0]
            expected += [*own, down / 2, right / 2, np.sign(down), np.sign(right)]
        expected += [*np.eye(3)[row], *np.eye(3)[column], *doors[row][column]]
        assert observation.tolist() == expected
    assert taken


def test_the_followers_planes_are_centred_on_the_cart():
    env = make("MazeMakerFollower", size=3, prizes=PRIZES, observation="grid")
    for observation in walk(env):
        (row, column), left, doors = read_off(env)
        values = {prize[:2]: prize[2] / 4 for prize in left if prize}
        expected = np.zeros((8, 5, 5))
        for y, x in itertools.product(range(3), repeat=2):
            value = values.get((y, x), 0)
            cell = [1, (y, x) in values, max(value, 0), max(-value, 0), *doors[y][x]]
            expected[:, 2 + y - row, 2 + x - column] = cell
        assert (observation == expected).all()


@pytest.mark.parametrize("observation", ["vector", "grid", "pixels"])
def test_the_leader_sees_nothing_of_the_driver(observation):
    one, other = (
        make("MazeMakerLeader", size=3, prizes=2, driver=[move] * 36, observation=observation)
        for move in (0, 1)
    )
    assert (one.reset(seed=0)[0] == other.reset(seed=0)[0]).all()
    assert (one.reset(seed=0)[0] != one.reset(seed=1)[0]).any()


def test_lava_planes():
    env = make("LavaMaze", layout=["S#G", ".L."], observation="grid")
    env.reset(seed=0)
    free, lava, goals = env.step(2)[0]
    assert free.tolist() == [[0, 0, 1, 0, 1], [0, 0, 1, 1, 1], [0] * 5]
    assert np.argwhere(lava).tolist() == [[1, 3]]
    assert np.argwhere(goals).tolist() == [[0, 4]]


def test_the_vector_of_an_mdp():
    transitions = [[[1, 0], [0.25, 0.75]], [[0, 1], [0, 1]]]
    env = make(
        "TabularMDP", transitions=transitions, rewards=[[-4, 1], [2, 0]], observation="vector"
    )
    rewards, later, chances = [-1, 0.25], [0.25, 0.4375], [1, 0, 0.25, 0.75]
    assert env.reset(seed=0)[0].tolist() == [*rewards, *later, *chances, 0.25, 0.5, 1, 0]


@pytest.mark.parametrize("name", ["MazeMakerFollower", "LavaMaze"])
def test_pixels_tell_apart_what_planes_do(name):
    grids, pictures = (walk(make(name, observation=kind)) for kind in ("grid", "pixels"))
    pairs = {(a.tobytes(), b.tobytes()) for a, b in zip(grids, pictures, strict=True)}
    assert len(pairs) == len({b for _, b in pairs}) == len({a for a, _ in pairs}) > 10


@pytest.mark.parametrize(("name", "arguments"), CASES)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_native_copies_show_what_ordinary_ones_do(name, arguments, mode):
    ours = gym.make_vec(f"counterplay/{name}-v0", 3, autoreset_mode=mode, **arguments)
    theirs = gym.vector.SyncVectorEnv([lambda: make(name, **arguments)] * 3, autoreset_mode=mode)
    assert isinstance(ours, CompiledVectorEnv)
    assert (ours.reset(seed=0)[0] == theirs.reset(seed=0)[0]).all()
    ours.action_space.seed(0)
    for _ in range(16):
        actions = ours.action_space.sample()
        (shown, rewards, *_), (expected, paid, *_) = ours.step(actions), theirs.step(actions)
        assert shown in ours.observation_space
        assert (shown == expected).all()
        assert (rewards == paid).all()


@pytest.mark.parametrize(("name", "arguments"), [CASES[0], CASES[4], CASES[8], CASES[10]])
def test_our_agents_score_alike_whatever_the_observation(name, arguments):
    agents = ["optimal", "random", Wrapped("optimal", "FlattenObservation")]
    regrets = [
        counterplay.evaluate(f"counterplay/{name}-v0", agents, 3, env_kwargs=own).final["regret"]
        for own in (arguments, arguments | {"observation": "state"})
    ]
    assert regrets[0].tolist() == regrets[1].tolist()


class Parity(NamedTuple):
    actions: int

    @lean_kernel
    def act(self, t, state):
        return state % self.actions

    @lean_kernel
    def observe(self, t, state, action, reward, reached):
        pass


@pytest.mark.parametrize("compiled", [True, False])
def test_a_tabular_agent_is_told_the_state(compiled):
    regrets = []
    for observation in "state", "vector":
        env = make("TabularMDP", states=5, actions=2, start=3, observation=observation)
        shown, _ = env.reset(seed=0)
        agent = TabularAgent(env.unwrapped.problem, Parity(2))
        record = play(env, agent, shown, compiled=compiled)
        assert record.compiled == compiled
        regrets.append(env.unwrapped.metrics())
    assert regrets[0] == regrets[1]


def test_an_agent_that_is_handed_a_vector_refuses_it():
    env = make("LavaMaze", observation="vector")
    observation, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match="observation must be"):
        counterplay.make_agent("optimal", env).act(observation)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("LavaMaze", {"observation": "gird"}, "unknown observation 'gird'"),
        ("TabularMDP", {"observation": "pixels"}, "observation 'pixels'"),
        ("TabularMDP", {"observation": "vector", "states": 1000, "actions": 50}, "20,000,000"),
        ("MazeMakerLeader", {"observation": "pixels", "size": 100, "prizes": 1}, "1,000,000"),
    ],
)
def test_refusals(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(name, **arguments)

from fractions import Fraction
from itertools import permutations

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import counterplay
from counterplay import testing
from counterplay.core.design.lattice import FORCES, Lattice, LatticePolicy
from counterplay.core.design.point_maze import CLEARANCE, GOALS, START, PointMaze, random_walls
from counterplay.testing.episodes import EnvCase
from counterplay.testing.vectors import vector_version_agrees

ID = "counterplay/PointMaze-v0"
FENCE = [[-1, -0.3, 1, -0.3]]


def make(**arguments):
    return gymnasium.make(ID, **arguments).unwrapped


def crosses(move, wall):
    """Whether two segments share a point, in exact arithmetic."""
    (a, b), (c, d) = (
        [[*map(Fraction, end)] for end in np.reshape(s, (2, 2))] for s in (move, wall)
    )

    def turn(p, q, r):
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    boxes_meet = all(
        min(a[i], b[i]) <= max(c[i], d[i]) and min(c[i], d[i]) <= max(a[i], b[i]) for i in (0, 1)
    )
    return boxes_meet and turn(a, b, c) * turn(a, b, d) <= 0 and turn(c, d, a) * turn(c, d, b) <= 0


def distance(point, wall):
    along = np.linspace(wall[:2], wall[2:], 2001)
    return np.hypot(*(along - point).T).min()


coordinates = st.floats(-1, 1, width=16)
pushes = st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.integers(1, 12))


@settings(max_examples=150)
@given(
    st.lists(st.tuples(*[coordinates] * 4), max_size=4),
    st.tuples(coordinates, coordinates),
    st.lists(pushes, min_size=3, max_size=8),
)
def test_no_force_takes_the_point_through_a_wall(walls, start, runs):
    walls = PointMaze(start=start).with_walls(walls).walls
    env = make(walls=walls, start=start, rewards=[0, 0, 0], horizon=200)
    env.reset(seed=0)
    path = [np.array(start), env.world.position.copy()]
    middles = [(*(50 * ((w[:2] + w[2:]) / 2 - start)), 15) for w in walls[:2]]  # ram the walls
    for *force, count in [*middles, *runs]:
        for _ in range(count):
            env.step(force)
            path.append(env.world.position.copy())
    assert abs(np.array(path)).max() <= 1
    for wall in walls:
        assert not any(crosses(path[t : t + 2], wall) for t in range(len(path) - 1))
        assert min(distance(point, wall) for point in path) > CLEARANCE - 1e-6


def test_the_point_moves_with_the_force_and_slides_along_a_wall():
    env = make(walls=FENCE)
    x, y = env.reset(seed=0)[0][:2]
    assert env.step([0.5, 7])[0][:2] == pytest.approx([x + 0.05, y + 0.1])
    for _ in range(6):
        observation = env.step([-1, 1])[0]
    assert observation[:2] == pytest.approx([x - 0.55, -0.3 - CLEARANCE], abs=1e-6)


def test_a_goal_pays_once():
    env = make(walls=[], goals=[[0, -0.3], [0.9, 0.9]], rewards=[2.5, 1])
    env.reset(seed=0)
    steps = [env.step([0, push]) for push in [1] * 8 + [-1] * 8]
    assert sorted(reward for _, reward, *_ in steps) == [0] * 15 + [2.5]
    assert steps[-1][0][2:].tolist() == [1, 0]
    assert env.metrics() == {"return": 2.5, "goals": 0.5}
    assert env.reset()[0][2:].tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(4))
def test_the_lattice_is_the_physics_and_its_values_are_optimal(seed):
    rng = np.random.default_rng(seed)
    maze = PointMaze(goals=GOALS[:2]).with_walls(random_walls(rng))
    lattice, env = Lattice(maze), make(walls=maze.walls, goals=maze.goals, horizon=400)
    env.reset(seed=0)
    env.step((maze.start - env.world.position) / 0.1)
    state = lattice.start
    for move in rng.integers(9, size=80).repeat(4):
        if (following := lattice.following[move, state]) != state:
            state, observation = following, env.step(FORCES[move])[0]
            assert observation == pytest.approx(lattice.observations[state], abs=1e-5)

    rewards = rng.random(len(lattice.observations))
    values = rewards * 0
    for _ in range(400):
        values = rewards + 0.9 * values[lattice.following].max(axis=0)
    assert lattice.values(rewards, 0.9) == pytest.approx(values)


def test_in_the_open_the_planner_makes_the_shortest_tour():
    nodes = np.stack(np.meshgrid(*[np.arange(-10, 11)] * 2), axis=-1).reshape(-1, 2)
    inside = [nodes[np.hypot(*(nodes / 10 - goal).T) <= 0.15] for goal in GOALS]

    def steps(order):
        places, spent = np.rint(np.array([START]) * 10), np.zeros(1)
        for goal in order:
            spent = (spent[:, None] + abs(places[:, None] - goal).max(axis=2)).min(axis=0)
            places = goal
        return spent.min()

    env = make(walls=[])
    env.reset(seed=0)
    observation = env.step((env.instance.start - env.world.position) / 0.1)[0]
    plan, taken = LatticePolicy.to_goals(env.instance), 0
    while observation[2:].sum() < 3:
        observation, taken = env.step(plan.predict(observation)[0])[0], taken + 1
    assert taken == min(map(steps, permutations(inside)))


@pytest.mark.parametrize(("walls", "goals"), [(None, 3), (FENCE, 0), ([[-1, 0.45, 1, 0.45]], 2)])
def test_the_regret_is_the_planners_goals_less_the_agents(walls, goals):
    final = counterplay.evaluate(ID, ["optimal", "random"], 3, {"walls": walls}).final
    assert (final["regret"] + final["return"]).tolist() == [goals] * 6
    assert final["regret"][final["agent"] == "optimal"].tolist() == [0] * 3


@pytest.mark.slow
def test_a_users_maze_passes_the_checks():
    mine = {"walls": [[[0, 0], [0.5, 1]]], "goals": [[0.05, 0.66]], "start": [-0.93, 0.21]}
    testing.check_environment("PointMaze-v0", **mine)
    assert counterplay.evaluate(ID, "optimal", 3, mine).final["goals"].tolist() == [1] * 3


def test_vector_copies_find_goals_as_the_scalar_ones_do():
    vector_version_agrees(EnvCase(ID, arguments={"goals": [[0, -0.55], [0.2, -0.7]]}))
    envs = gymnasium.make_vec(ID, 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"actions\[1, 0\] must be finite"):
        envs.step([[0, 0], [np.nan, 0]])


def test_an_instance_seed_draws_walls():
    first, again, other = (make(instance_seed=seed).instance.walls.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"walls": np.ones((5, 4))}, "up to 4 rows"),
        ({"walls": [[0, 0, 1]]}, "up to 4 rows"),
        ({"walls": [[0, 0, 1, 2]]}, r"walls\[0, 3\]"),
        ({"walls": [[-1, -0.7, 1, -0.7]]}, "from the start"),
        ({"goals": np.zeros((6, 2))}, "number of goals"),
        ({"rewards": [1, 1]}, "rewards must have shape"),
    ],
)
def test_bad_mazes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)

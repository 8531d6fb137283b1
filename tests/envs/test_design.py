"""The designer's environments, their games, and single members of their families."""

import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import counterplay  # noqa: F401
from tests.reference.design import tiny_family
from tests.reference.mdps import optimal_q

NORTH, EAST, SOUTH, WEST, STAY = range(5)
SMALL = {"states": 8, "actions": 2, "choices": 3, "tests": 5}


def started(name, seed=0, **arguments):
    env = gym.make(f"counterplay/{name}-v0", **arguments)
    env.reset(seed=seed)
    return env


def paths(env, design):
    return [shown.states.tolist() for shown in env.problem.trajectories(env.step(design)[0])]


def test_the_expert_avoids_lava_and_the_record_stops_in_the_goal():
    env = started("DesignMaze", layout=["SLG", "..."], lava_reward=-10)
    assert paths(env, [0] * 6) == [[0, 3, 4, 5, 2]] * 2


def test_the_record_stops_in_lava():
    assert paths(started("DesignMaze", layout="SLG"), [0, 0, 0]) == [[0, 1]] * 2


def test_a_wall_on_the_start_is_ignored():
    assert paths(started("DesignMaze", layout="S.G"), [1, 0, 0]) == [[0, 1, 2]] * 2


def test_a_wall_may_cover_a_goal_or_lava():
    env = started("DesignMaze", layout=["GS..G", ".L..."], render_mode="ansi")
    assert paths(env, [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0]]) == [[1, 2, 3, 4]] * 2
    assert env.render().splitlines()[1:3] == ["#S**@", ".#..."]


@pytest.mark.parametrize("layout", ["S.G", "S#G", "S..", "S"])
def test_a_maze_with_no_way_to_a_goal_still_steps(layout):
    env = started("DesignMaze", layout=layout, length=7, tests=3)
    observation, reward, _, _, info = env.step([1] * len(layout))
    assert [shown.states.tolist() for shown in env.problem.trajectories(observation)] == [
        [0] * 7
    ] * 2
    assert 0 <= info["regret"] == -reward <= 10


def test_the_expert_is_boltzmann_rational():
    choices, (rewards, *_) = tiny_family(np.random.default_rng(0))
    env = started("DesignMDP", choices=choices, rewards=rewards, beta=4, length=1000, tests=1)
    design, counts = [2, 0, 1, 1], 0
    for _ in range(8):
        counts += env.problem.trajectories(env.step(design)[0])[0].counts(4, 2)
    weights = np.exp(4 * optimal_q(choices[range(4), design], rewards, 0.9))
    chances, visits = weights[:, 0] / weights.sum(axis=1), counts.sum(axis=1)
    assert (
        abs(counts[:, 0] - visits * chances) <= 4 * np.sqrt(visits * chances * (1 - chances))
    ).all()


def test_the_regret_rewards_showing_each_goal_and_the_truth_loses_nothing():
    regrets = []
    for second in np.zeros(9), np.eye(9)[1]:
        env = started("DesignMaze", layout=["SG.", "...", "..G"])
        env.step(np.zeros(9))
        regrets.append(env.step(second)[4]["regret"])
    assert regrets[1] < regrets[0] < env.score(np.zeros(9))
    assert env.score(env.instance.rewards) == env.metrics()["test_loss"] == 0


def test_every_test_maze_has_a_way_to_a_goal():
    task = started("DesignMaze", layout="strips").instance
    members = task.test_transitions().toarray().reshape(100, 49, 5, 49)
    reached = np.linalg.matrix_power(members.mean(axis=2), 48)[:, 0]
    assert reached[:, task.rewards > 0].any(axis=1).all()
    assert len(np.unique(members.argmax(axis=3), axis=0)) == 100


def test_the_tests_lie_within_their_radius_and_outside_the_family():
    task = started("DesignMDP", rho_test=0.3, rho_demo=0.3, tests=20).instance
    tests, choices = task.test_transitions().toarray().reshape(20, 50, 4, 50), task.family.choices
    assert 0.29 < abs(tests - choices[:, 0]).sum(axis=3).max() <= 0.3 + 1e-12
    assert abs(tests[:, :, None] - choices).sum(axis=(3, 4)).min() > 0.01


def told(name, **arguments):
    env = started(name, **arguments)
    problem = env.problem
    return pickle.dumps(problem), env.action_space, env.observation_space


def test_the_problem_does_not_depend_on_the_truth():
    assert told("DesignMaze", layout=["S.G", "L#."]) == told("DesignMaze", layout=["SL.", "G#G"])
    assert told("DesignMaze", layout=["S.G", "L#."]) != told("DesignMaze", layout=["S.G", "L.."])
    choices, samples = tiny_family(np.random.default_rng(0))
    first, second = (told("DesignMDP", choices=choices, rewards=own) for own in samples[:2])
    assert first == second


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("DesignMaze", {"tests": 3}, {"tests": 9, "instance_seed": 5}),
        ("DesignMDP", SMALL, SMALL | {"tests": 9, "rho_test": 1.5}),
    ],
)
def test_nothing_that_a_designer_sees_depends_on_the_tests(name, one, other):
    assert told(name, **one) == told(name, **other)
    first, second = started(name, **one), started(name, **other)
    design = first.problem.family.base()
    assert [paths(first, design) for _ in range(3)] == [paths(second, design) for _ in range(3)]
    blind = np.zeros(len(design))
    assert first.score(blind) != second.score(blind)


@pytest.mark.parametrize(
    ("name", "arguments"), [("DesignMaze", {"layout": ["G#.", ".LS"]}), ("DesignMDP", SMALL)]
)
def test_exported_arrays_give_the_same_task(name, arguments):
    env = started(name, **arguments)
    copy = started(name, **env.instance.to_arrays())
    design = env.problem.family.sample(np.random.default_rng(0))
    assert np.array_equal(env.instance.rewards, copy.instance.rewards)
    assert paths(env, design) == paths(copy, design)
    assert env.problem.reward_range == copy.problem.reward_range


def test_designers_are_not_told_what_lava_pays():
    told = {started("DesignMaze", lava_reward=paid).problem.reward_range for paid in (-2, -7, -10)}
    assert told == {(-10, 1)}


def test_demonstrations_may_be_plain_pairs():
    problem = started("DesignMaze").problem
    (shown,) = problem.trajectories(problem.observation([([0, 1], [1, 4])]))
    assert np.array(shown).tolist() == [[0, 1], [1, 4]]


def test_a_person_can_take_the_seat_of_the_expert():
    game = pettingzoo.make("aec", "counterplay/DesignMaze-v0", layout="S.G", demonstrations=1)
    game.reset(seed=0)
    game.step([0, 0, 0])
    for state, move in (0, WEST), (0, EAST), (1, EAST), (2, STAY):
        assert game.agent_selection == "expert"
        assert game.observe("expert").tolist() == [state, 0, 0, 0]
        game.step(move)
    assert (game.agent_selection, game.rewards["expert"]) == ("designer", 1)
    (shown,) = game.unwrapped.problem.trajectories(game.observe("designer"))
    assert np.array_equal(shown, [[0, 0, 1, 2], [WEST, EAST, EAST, STAY]])


def test_goals_and_lava_end_nothing_in_a_single_maze():
    env = started("LavaMaze", layout="SLG.", walls=[0, 0, 0, 1], lava_reward=-10)
    steps = [env.step(move)[:3] for move in (EAST, EAST, EAST, WEST, STAY)]
    assert steps == [(1, 0, False), (2, -10, False), (2, 1, False), (1, 1, False), (1, -10, False)]


def test_a_random_mdp_is_the_base_of_the_family_of_that_seed():
    task, mdp = started("DesignMDP", 3).instance, started("TabularMDP", 3).instance
    assert np.allclose(task.family.choices[:, 0].reshape(200, 50), mdp.transitions.toarray())
    assert np.array_equal(task.rewards, mdp.rewards)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("DesignMaze", {"layout": "S.\n.G."}, "line 2, column 3"),
        ("DesignMaze", {"layout": "basic", "goals": [[1]]}, "not both"),
        ("DesignMaze", {"goals": [[0, 1]], "lava": [[0, 1]]}, "overlap"),
        ("DesignMaze", {"start": (0, 1)}, "start"),
        ("DesignMaze", {"layout": "S#G", "start": (2, 1)}, "on a wall"),
        ("DesignMaze", {"lava_reward": -5, "reward_range": (-1, 1)}, "must cover"),
        ("DesignMDP", {"reward_range": (0, 0.5)}, "must cover"),
        ("LavaMaze", {"lava_reward": -1e5}, "lava_reward"),
        ("LavaMaze", {"walls": [[0, 1]]}, "walls"),
        ("DesignMDP", {"rewards": [0, 1]}, "your own choices"),
        ("DesignMDP", {"choices": np.ones((1, 1, 1, 1))}, "need rewards"),
        ("DesignMDP", {"rho_test": 2.5}, "rho_test"),
        ("DesignMDP", {"states": 1000, "choices": 100}, "at most"),
        ("TabularMDP", {"rewards": [0, 1]}, "transitions=None"),
    ],
)
def test_bad_arguments_are_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        started(name, **arguments)

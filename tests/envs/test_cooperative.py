import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from scipy import stats

import counterplay
from counterplay.core import Follower, commitment_value, maze_maker
from counterplay.play import play

MAZE, FOLLOWER, LEADER = (f"counterplay/MazeMaker{seat}-v0" for seat in ("", "Follower", "Leader"))


def started(env_id, seed=0, **arguments):
    env = gym.make(env_id, **arguments)
    env.reset(seed=seed)
    return env


@pytest.mark.parametrize(
    ("follower", "value"), [("optimal", 1.5773022991), ("boltzmann", 1.3598763734)]
)
def test_a_step_pays_the_exact_value_and_measures_regret_from_the_joint_optimum(follower, value):
    observation, reward, _, _, info = started(MAZE, follower=follower).step([3] * 392)
    assert reward == info["value"] == pytest.approx(value, abs=1e-10)
    assert info["regret"] == pytest.approx(2.1723086168 - value, abs=1e-9)
    assert observation.reshape(392, 4).sum(axis=1) == pytest.approx(1)


def test_the_problem_is_the_same_whatever_the_prizes_are_worth():
    cells = [(0, 0), (2, 1)]
    problems = [
        started(
            MAZE, size=3, prizes=[(*cell, v) for cell, v in zip(cells, values, strict=True)]
        ).problem
        for values in ([1, 2], [7, -3])
    ]
    first, second = (vars(problem.dynamics) for problem in problems)
    assert first.keys() == {"transitions", "shape", "discount", "start"}
    assert (first["transitions"] != second["transitions"]).nnz == 0


def test_drawn_prizes_follow_the_seed_unless_the_instance_is_fixed():
    layouts = [started(MAZE, seed, prizes=3).instance.maze for seed in range(20)]
    assert len(set(layouts)) == 20
    assert not any(prize[:2] == (3, 3) for maze in layouts for prize in maze.prizes)
    assert started(MAZE, 1, prizes=3, instance_seed=5).instance.maze == layouts[5]


def test_trajectory_feedback_counts_a_possible_trajectory():
    env = started(MAZE, feedback="trajectory", follower="boltzmann")
    for _ in range(10):
        commitment = env.action_space.sample()
        counts = env.step(commitment)[0].reshape(392, 4)
        states, moves = env.trajectory
        assert counts.sum() == len(states) >= 2
        assert counts[states, moves].all()
        assert env.instance.marginalise(commitment)[4 * states[:-1] + moves[:-1], states[1:]].all()


@pytest.mark.parametrize("env_id", [FOLLOWER, LEADER])
def test_step_regret_has_the_policys_regret_as_its_mean(env_id):
    """Return and regret are estimated separately, and must add up to the optimal value."""
    env = started(env_id, horizon=200, size=3)
    agent, totals = counterplay.make_agent("random", env, seed=0), []
    for seed in range(300):
        record = play(env, agent, env.reset(seed=seed)[0], steps=np.array([200]))
        totals.append(record.regret[-1] + record.metrics["return"])
    assert np.mean(totals) == pytest.approx(
        maze_maker(size=3).optimal_value, abs=4 * stats.sem(totals)
    )


@pytest.mark.parametrize("horizon", [1, 7, 500])
def test_the_optimal_agent_has_no_regret(horizon):
    env = started(FOLLOWER, horizon=horizon, commitment=[3] * 392)
    record = play(env, counterplay.make_agent("optimal", env), env.reset(seed=0)[0])
    assert abs(record.regret).max() < 1e-12


def test_the_follower_of_the_turn_game_earns_the_commitments_value():
    game = pettingzoo.make("aec", MAZE, size=3, horizon=2000)
    game.reset(seed=0)
    commitment, returns = np.full(72, 3), []
    policy = Follower().respond(game.instance.follower_mdp(commitment)).argmax(axis=1)
    for agent in game.agent_iter():
        observation, reward, _, truncated, _ = game.last()
        if agent == "leader":
            returns.append(reward)
            game.step(None if truncated else commitment)
        else:
            assert observation[1:].tolist() == commitment.tolist()
            game.step(None if truncated else policy[observation[0]])
    assert len(returns) == 2001
    expected = commitment_value(game.instance, commitment)
    assert np.mean(returns[1:]) == pytest.approx(expected, abs=4 * stats.sem(returns))


def test_the_text_shows_doors_prizes_path_and_cart():
    env = started(
        FOLLOWER, size=3, prizes=[(0, 0)], slip=0, commitment=[3] * 18, render_mode="ansi"
    )
    env.step(1)
    assert env.render().splitlines()[1:4] == ["┌1  ┌   ┌", "┌   ┌*  ┌@", "┌   ┌   ┌"]


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        (MAZE, {"horizn": 3}, "argument 'horizn'; did you mean 'horizon'"),
        (MAZE, {"follower": "boltzman"}, "'boltzman'.*'boltzmann'"),
        (MAZE, {"beta": np.nan}, "beta must be a finite number.*nan"),
        (MAZE, {"horizon": 0}, "horizon must be a whole number from 1"),
        (MAZE, {"slip": 0.3}, "slip must be .* 0.25, got 0.3"),
        (MAZE, {"size": 10**6}, "200,000 states at most"),
        (MAZE, {"prizes": 40}, "200,000 states at most"),
        (MAZE, {"prizes": [(1, 7)]}, "from 0 to 6, got 7"),
        (MAZE, {"prizes": [(1, 1), (1, 1)]}, "different cells"),
        (FOLLOWER, {"commitment": [0] * 49}, r"commitment must have shape \(392,\)"),
        (LEADER, {"driver": [4] * 392}, r"driver\[0\] must be from 0 to 3, got 4"),
    ],
)
def test_bad_arguments_are_named(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **arguments)


@pytest.mark.parametrize(
    ("env_id", "action"),
    [(FOLLOWER, 4), (FOLLOWER, -1), (LEADER, 1.5), (MAZE, [6] * 392), (MAZE, 0)],
)
def test_actions_out_of_range_are_refused(env_id, action):
    with pytest.raises(ValueError, match="action"):
        started(env_id).step(action)


def test_numpy_scalars_are_actions():
    states = {started(FOLLOWER).step(action)[0] for action in (2, np.int8(2), np.array(2))}
    assert len(states) == 1

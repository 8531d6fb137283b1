"""Solving Maze-Maker, and Algorithm 1's linear program."""

from functools import partial

import gymnasium as gym
import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse
from scipy.optimize import linprog

import counterplay
from benchmarks.measuring import Row, cpu_seconds, duration, speedup
from counterplay.core import FeasibleRewards, maze_maker, solve_mdp
from tests.reference.mdps import feasibility_rows


def quantecon_model(transitions, rewards, discount):
    states, actions = len(rewards), transitions.shape[0] // len(rewards)
    pairs = np.divmod(np.arange(states * actions), actions)
    return DiscreteDP(
        rewards.repeat(actions), sparse.csr_matrix(transitions, copy=True), discount, *pairs
    )


def joint_mdp():
    """Our time includes validating the input. QuantEcon's leaves out building its model."""
    game = maze_maker()
    model = quantecon_model(game.transitions, game.rewards, 0.9)
    jobs = [partial(solve_mdp, game.transitions, game.rewards, 0.9, 1e-8)]
    jobs += [partial(model.solve, method, epsilon=1e-8) for method in ("vi", "pi", "mpi")]
    assert abs(jobs[0]().values - jobs[2]().v).max() < 1e-8
    ours, *theirs = cpu_seconds(*jobs, repeats=30)
    return speedup("`solve_mdp` on Maze-Maker, × QuantEcon's fastest", ours, min(theirs))


def linear_program():
    """Our time includes building the constraints. The dense rows are built beforehand."""
    env = gym.make("counterplay/MazeMaker-v0")
    observation, _ = env.reset(seed=0)
    agent, seen = counterplay.make_agent("interactive-lp", env, 0), []
    for _ in range(10):
        commitment = agent.act(observation)
        observation = env.step(commitment)[0]
        agent.observe(commitment, None, observation)
        seen.append((env.instance.marginalise(commitment), observation.reshape(-1, 4).argmax(1)))
    rows = np.vstack([feasibility_rows(t.toarray().reshape(392, 4, 392), a, 0.9) for t, a in seen])
    rows = rows.reshape(-1, 392)[abs(rows).max(axis=2).ravel() > 1e-12]
    objectives, optima = np.random.default_rng(0).uniform(-1, 1, (3, 392)), [[], []]

    def generated():
        for objective in objectives:
            feasible = FeasibleRewards(392, 0.9)
            for response in seen:
                feasible.add(*response)
            optima[0].append(objective @ feasible.maximise(objective))

    def dense():
        for objective in objectives:
            optima[1].append(
                -linprog(-objective, -rows, 0 * rows[:, 0], np.ones((1, 392)), [1]).fun
            )

    ours, theirs = cpu_seconds(generated, dense, repeats=1, warm_up=False)
    assert np.allclose(*optima, atol=1e-4)
    return speedup("Algorithm 1's LP at episode 10, × dense `linprog`", ours / 3, theirs / 3)


def larger_maze():
    def job(size):
        setting = {"size": size, "horizon": 3}
        return partial(counterplay.evaluate, "MazeMaker-v0", "interactive-lp", 1, setting)

    (small,), (large,) = cpu_seconds(job(7)), cpu_seconds(job(22), repeats=1, warm_up=False)
    name = "Time of three episodes of `interactive-lp` at size 22, × at size 7"
    return Row(name, large / small, detail=f"{duration(large)} against {duration(small)}")


def measure():
    yield joint_mdp()
    yield linear_program()
    yield larger_maze()

"""The posterior over rewards on Maze-Maker, after ten trajectories in ten random mazes."""

import time

import gymnasium as gym
import numpy as np
from scipy.special import log_softmax

from benchmarks.bench_planning import quantecon_model
from benchmarks.measuring import Row, cpu_seconds, speedup
from counterplay.core import solve_mdp
from counterplay.core.irl import Likelihood, RewardSampler
from counterplay.core.irl.posterior import METHODS


def demonstrations(env_id="counterplay/MazeMaker-v0", seed=0):
    env = gym.make(env_id, follower="boltzmann", feedback="trajectory")
    env.reset(seed=seed)
    env.action_space.seed(seed)
    for _ in range(10):
        commitment = env.action_space.sample()
        env.step(commitment)
        yield env.instance.marginalise(commitment), *env.trajectory


def evaluation(shown):
    """Each reward is a fresh draw from the prior, so no solve gains from the one before."""
    likelihood = Likelihood(shown, 0.9)
    rewards = 240 * np.random.default_rng(0).dirichlet(np.ones(392), 10)
    for row in rewards:
        exact = sum(log_softmax(solve_mdp(t, row, 0.9).q, 1)[s, a].sum() for t, s, a in shown)
        assert abs(likelihood(row) - exact) < 1e-3
    models = [quantecon_model(t, row, 0.9) for row in rewards for t, _, _ in shown]
    ours, *theirs = cpu_seconds(
        lambda: [likelihood(row) for row in rewards],
        lambda: [model.solve("mpi", epsilon=1e-6) for model in models],
        lambda: [model.solve("vi", epsilon=1e-6) for model in models],
    )
    name = "One posterior evaluation, × ten cold QuantEcon solves"
    return speedup(name, ours / len(rewards), min(theirs) / len(rewards))


def effective_rates(seed, method):
    """Effective samples a second, warm-up included, of the median and the worst parameter."""
    sampler = RewardSampler(0.9, None, seed, method)
    for demonstration in demonstrations(seed=seed):
        sampler.add(demonstration)
    started = time.process_time()
    sizes = sampler.sample(4000, 100).effective_sample_sizes
    return np.array([np.median(sizes), sizes.min()]) / (time.process_time() - started)


def measure():
    yield evaluation(list(demonstrations()))
    ours, paper, tuned = (  # geometric means over three sets of demonstrations
        np.exp(np.log([effective_rates(seed, method) for seed in range(3)]).mean(axis=0))
        for method in METHODS
    )
    for n, name in enumerate(("median", "worst")):
        title = f"Effective samples a second, {name} parameter, × Simplex Walk"
        detail = f"{ours[n]:.3g} against {paper[n]:.3g}; with its step tuned, {tuned[n]:.3g}"
        yield Row(title, ours[n] / paper[n], detail=detail)

"""Whether the samplers mix, and what `infer` makes of logs."""

import tempfile
import time
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd

import counterplay
from benchmarks.measuring import Row, cpu_seconds, duration, peak_megabytes
from counterplay.core.irl import RewardSampler, sample_rewards
from tests.reference import lakes


def maze_paths(layout, seed):
    """What the expert shows in three mazes that `ed-birl` designs."""
    env = gym.make("counterplay/DesignMaze-v1", layout=layout, horizon=3)
    observation, _ = env.reset(seed=seed)
    agent = counterplay.make_agent("ed-birl", env, seed)
    while env.running:
        design = agent.act(observation)
        observation = env.step(design)[0]
        agent.observe(design, None, observation)
        for path in env.problem.trajectories(observation):
            yield agent.family.transitions(design), *path


def mixing(shown, method, prior):
    """The worst parameter's effective samples a second, warm-up included, and its R-hat."""
    sampler = RewardSampler(0.9, 30, 0, method, prior)
    for demonstration in shown:
        sampler.add(demonstration)
    started = time.process_time()
    found = sampler.sample(2000, 125)
    return found.effective_sample_size / (time.process_time() - started), found.r_hat


def mazes():
    sets = [list(maze_paths(*key)) for key in product(("basic", "strips"), range(3))]
    for method in "auto", "hamiltonian":  # compile
        mixing(sets[0][:1], method, (-1, 1))
    ours, sparse, general = (
        np.array([mixing(shown, *sampler) for shown in sets]).T
        for sampler in [("auto", (-1, 1)), ("auto", "sparse"), ("hamiltonian", (-1, 1))]
    )
    rate, slower = (np.exp(np.log(each[0]).mean()) for each in (ours, general))
    name = "Mazes: effective samples a second, worst parameter, × the Hamiltonian sampler"
    yield Row(name, rate / slower, detail=f"{rate:.3g} against {slower:.3g}, under a uniform prior")
    worst, detail = max(*ours[1], *sparse[1]), f"the Hamiltonian sampler's is {max(general[1]):.2f}"
    yield Row("Mazes: the worst R-hat, under either prior", worst, detail=detail)


def lake():
    model = lakes.lake()
    expert = lakes.noisy_expert(model, 0.95)
    tables = [lakes.table(lakes.logs(expert, 300, seed)) for seed in range(3)]
    counts = (
        np.bincount(4 * each["state"] + each["action"], minlength=64).reshape(16, 4)
        for each in tables
    )
    worst = max(sample_rewards([(model, each)], 0.95, seed=0).r_hat for each in counts)
    yield Row("The lake: the default sampler's worst R-hat", worst)
    for method in "bayesian", "maxent", "airl":
        fits = (
            counterplay.infer(t, model, discount=0.95, method=method, holdout=0) for t in tables
        )
        share = min(lakes.success(model, fit.policy) for fit in fits) / lakes.success(model, expert)
        yield Row(f"The lake: goals reached by `{method}`'s policy, × the expert's", share)


def long_log(rows, folder):
    """CPU seconds and peak MB from a file to a reward."""
    rng, file = np.random.default_rng(0), Path(folder) / f"{rows}.csv"
    columns = {"state": rng.integers(100, size=rows), "action": rng.integers(4, size=rows)}
    pd.DataFrame({"episode": np.arange(rows) // 100, **columns}).to_csv(file, index=False)
    call = f"counterplay.infer({str(file)!r}, discount=0.9, method='maxent')"
    (seconds,) = cpu_seconds(
        lambda: counterplay.infer(file, discount=0.9, method="maxent"), repeats=2
    )
    return seconds, peak_megabytes(f"import counterplay\n{call}")


def measure():
    yield from mazes()
    yield from lake()
    with tempfile.TemporaryDirectory() as folder:
        (short, low), (long, high) = (long_log(10**power, folder) for power in (6, 7))
    name, detail = "`infer` on 10 million rows", f"{duration(long)} against {duration(short)}"
    yield Row(f"Time of {name}, × on a million", long / short, detail=detail)
    detail = f"{high:,.0f} MB against {low:,.0f} MB"
    yield Row(f"Peak memory of {name}, × on a million", high / low, detail=detail)

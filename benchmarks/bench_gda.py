"""One step of Algorithm 12 at the authors' size, against episodes stepped one at a time."""

import gymnasium as gym
import torch

from benchmarks.measuring import cpu_seconds, speedup
from counterplay.agents.minimax.gda.training import Settings, Training
from counterplay.agents.torch_support import one_thread
from counterplay.core.minimax.dirichlet.priors import DirichletPrior
from counterplay.wrappers import TransitionCounts

EPISODES, TIMED = 36, 4


def one_at_a_time(env, network, episodes):
    """Only the rollouts, with no graph, no backward pass and no update."""
    with torch.inference_mode():
        for _ in range(episodes):
            (features, _), ended = env.reset(), False
            while not ended:
                chances = network(torch.from_numpy(features)).softmax(0)
                features, _, ended, *_ = env.step(torch.multinomial(chances, 1).item())


def measure():
    training = Training(DirichletPrior(), 1000, 0, Settings())
    env, nn = TransitionCounts(gym.make("counterplay/DirichletMDP-v0")), torch.nn
    env.reset(seed=0)
    inputs = nn.Linear(training.sizes[0], 100)
    network = nn.Sequential(inputs, nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 2))
    with one_thread():
        ours, theirs = cpu_seconds(training.step, lambda: one_at_a_time(env, network, TIMED))
    name = "A whole GDA step of 36 rollouts of 1,000, × stepping them one at a time in torch"
    yield speedup(name, ours, theirs * EPISODES / TIMED)

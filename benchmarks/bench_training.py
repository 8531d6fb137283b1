"""The share of AIRL's training loop that is spent outside PPO's updates and the simulator."""

import time
from collections import Counter
from unittest import mock

import gymnasium as gym
from stable_baselines3 import PPO

import counterplay
from benchmarks.measuring import Row, duration
from counterplay.agents.airl import adversarial, record

ROUNDS = 20


def shares(body):
    """Seconds in whole rounds of `airl-me`, in the updates, and in the simulators' own methods."""
    env = gym.make("counterplay/DesignPhysics-v0", body=body).unwrapped
    env.reset(seed=0)
    actions = env.problem.family.action_space
    designer, spent = counterplay.make_agent("airl-me", env, 0, iterations=ROUNDS), Counter()
    for design in range(3):
        simulator = env.source.environment(design)
        designer.teach(design, record(simulator, lambda _: actions.sample(), 100, 10, seed=0))

    def timed(owner, name, account):
        method = getattr(owner, name)

        def call(*arguments, **options):
            began = time.perf_counter()
            result = method(*arguments, **options)
            spent[account] += time.perf_counter() - began
            return result

        return mock.patch.object(owner, name, call)

    kind = type(simulator())
    with (
        timed(adversarial._Training, "round", "all"),
        timed(PPO, "train", "updates"),
        timed(kind, "step", "simulator"),
        timed(kind, "reset", "simulator"),
    ):
        designer.recommend()
    return spent


def measure():
    for body in "Pendulum", "CartPole", "HalfCheetah", "Hopper":
        spent = shares(body)
        outside = 1 - (spent["updates"] + spent["simulator"]) / spent["all"]
        parts = {name: duration(seconds / ROUNDS) for name, seconds in spent.items()}
        detail = "a round takes {all}, with {updates} in PPO and {simulator} in the simulators"
        name = f"AIRL's share outside PPO's updates and the simulators, {body}"
        yield Row(name, outside, detail=detail.format(**parts))

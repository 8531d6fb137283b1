"""Print the CPU seconds that one round takes a peer library. Run by the peers' interpreter."""

import json
import sys
import time

import numpy as np


def duelpy_round(name, matrix):
    from duelpy import algorithms
    from duelpy.feedback import MatrixFeedback

    rng = np.random.RandomState(0)
    feedback = MatrixFeedback(np.array(matrix), random_state=rng)
    return getattr(algorithms, name)(feedback, time_horizon=10**9, random_state=rng).step


def smpybandits_round(name, means):
    """The policy's choice and update, on Bernoulli rewards that cost it one uniform draw."""
    from SMPyBandits import Policies

    np.random.seed(0)
    options = {"horizon": 10**7} if name.endswith("WithHorizon") else {}
    policy = getattr(Policies, name)(len(means), **options)
    policy.startGame()

    def step():
        arm = policy.choice()
        policy.getReward(arm, float(np.random.random() < means[arm]))

    return step


def seconds(step, rounds=2000):
    times = []
    for _ in range(4):
        started = time.process_time()
        for _ in range(rounds):
            step()
        times.append(time.process_time() - started)
    return min(times[1:]) / rounds


if __name__ == "__main__":
    library, name = sys.argv[1].split(".")
    rounds = {"duelpy": duelpy_round, "SMPyBandits": smpybandits_round}
    print(seconds(rounds[library](name, json.loads(sys.argv[2]))))

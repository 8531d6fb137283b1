"""Compiled bandit agents against SMPyBandits', on the same ten Bernoulli arms."""

import gymnasium as gym

from benchmarks.measuring import compiled_round, peer_round, speedup

ID = "counterplay/Bandit-v0"


def measure():
    means = gym.make(ID, instance_seed=0).instance.means.tolist()
    for agent, peer in (
        ("ucb", "UCB"),
        ("exp3", "Exp3WithHorizon"),
        ("tsallis-inf", "TsallisInf"),
    ):
        ours = compiled_round(agent, ID, 10**7, means=means)
        theirs = peer_round(f"SMPyBandits.{peer}", means)
        yield speedup(f"`{agent}` round, × SMPyBandits'", ours, theirs)

"""Compiled UCB-S against SMPyBandits' UCB, and what that makes of Figure V.2."""

from benchmarks.measuring import Row, compiled_round, cpu_seconds, peer_round, speedup
from counterplay.envs.clicks.worlds import MEANS
from counterplay.studies.clicks.adapting import history


def measure():
    ours = compiled_round("ucb-s", "counterplay/ClickBandit-v0", 10**7)
    theirs = peer_round("SMPyBandits.UCB", list(MEANS))
    yield speedup("`ucb-s` round at K = 4, × SMPyBandits' UCB", ours, theirs, 300)
    (seconds,) = cpu_seconds(lambda: [history("ucb-s", 1, seed) for seed in range(10)], repeats=1)
    yield Row("Seconds for Figure V.2: 10 runs of 20 epochs", seconds, at_most=10)

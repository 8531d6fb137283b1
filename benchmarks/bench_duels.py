"""Compiled dueling agents against duelpy's, on the same ten arms."""

import gymnasium as gym

from benchmarks.measuring import Row, compiled_round, peak_megabytes, peer_round, speedup

ID = "counterplay/DuelingBandit-v0"


def memory(agent, env_id, horizon):
    arguments = {"horizon": horizon}
    return peak_megabytes(
        f"from counterplay import evaluate; evaluate({env_id!r}, {agent!r}, 1, {arguments})"
    )


def measure():
    matrix = gym.make(ID, instance_seed=0).instance.matrices[0].tolist()
    for agent, peer in (
        ("rucb", "RelativeUCB"),
        ("dts", "DoubleThompsonSampling"),
    ):
        ours, theirs = compiled_round(agent, ID, 10**6), peer_round(f"duelpy.{peer}", matrix)
        yield speedup(f"`{agent}` round, × duelpy's", ours, theirs)
    short, long = (memory("dts", ID, horizon) for horizon in (10**4, 10**8))
    detail = f"{long:.0f} MB against {short:.0f} MB"
    yield Row("Peak memory of `dts` at T = 1e8, × at 1e4", long / short, detail=detail)

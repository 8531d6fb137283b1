"""Write the samples that pin a release: `python write_release.py FOLDER`, with it installed.

`pickles.xz` holds every agent and environment in mid-episode, with how each went on.
"""

import lzma
import pickle
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium

import counterplay
from counterplay import testing
from counterplay.testing.episodes import RandomPlay


def small(case):
    return (
        replace(case, arguments={**case.arguments, "size": 3}) if "MazeMaker" in case.id else case
    )


def is_trained(case):
    """Networks come out differently on another processor, so such a sample has only to load."""
    return "DesignPhysics" in case.id or "DesignPointMaze" in case.id


def pickles():
    for case in map(small, testing.env_cases()):
        play = RandomPlay(case)
        play.reset(0)
        play.steps(1)
        yield f"environment/{case}", pickle.dumps(play), [] if is_trained(case) else play.steps(3)
        if case.api == "gymnasium" and gymnasium.spec(case.id).vector_entry_point:
            envs = gymnasium.make_vec(case.id, 2, **case.arguments)
            envs.reset(seed=0)
            envs.step(actions := envs.action_space.sample())
            yield f"vector/{case}", pickle.dumps((envs, actions)), envs.step(actions)[:4]
    for case in testing.agent_cases():
        if "birl" in case.agent and "MazeMaker" in case.env.id:
            continue  # large, and the same classes as in the random game
        match = replace(case, env=small(case.env)).start(0)
        half = min(match.length // 2, 20)
        match.actions(half)
        saved = pickle.dumps((match.env, match.agent, match.observation))
        yield f"agent/{case}", saved, [] if is_trained(case.env) else match.actions(half)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    samples = {name: (saved, sequel) for name, saved, sequel in pickles()}
    (folder / "pickles.xz").write_bytes(lzma.compress(pickle.dumps(samples)))
    arguments = {"arms": 3, "horizon": 30}
    out = folder / "evaluation"
    counterplay.evaluate("DuelingBandit-v0", ["dts"], 2, arguments, out, report=False)

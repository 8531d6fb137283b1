"""What the PPO examples learn on `MazeMakerAssist-v0`, scored on levels that they have not seen."""

import runpy
import time
from functools import partial
from pathlib import Path

import counterplay
from benchmarks.measuring import Row
from counterplay.agents.torch_support import one_thread
from counterplay.parallel.pool import Pool

EXAMPLES = Path(__file__).parents[1] / "examples"
ID, LEVELS, RIVAL = "MazeMakerAssist-v0", 1000, "prior-assistant"
# The example, the observation, its further arguments, and the number of trainings.
LEARNERS = {
    "PPO on `vector`": ("assist_ppo.py", "vector", {}, 5),
    "Recurrent PPO on `grid`": ("assist_memory.py", "grid", {}, 5),
    "The same with no memory": ("assist_memory.py", "grid", {"memory": False}, 2),
}


def trained(name, seed):
    script, observation, arguments, _ = LEARNERS[name]
    with one_thread():
        train, began = runpy.run_path(str(EXAMPLES / script))["train"], time.process_time()
        model = train(seed=seed, **arguments)
        minutes = (time.process_time() - began) / 60
        results = counterplay.evaluate(
            ID, [{name: model}, RIVAL], LEVELS, {"observation": observation}
        )
    summary = results.summary().set_index("agent")
    own, rival = summary.loc[name], summary.loc[RIVAL]
    gap = f"{rival['difference_low']:.3f} to {rival['difference_high']:.3f}"
    lead = f"{gap} below" if own["best"] else "above"
    detail = f"{lead} `{RIVAL}`'s {rival['mean']:.3f}; {own['mode']}; {minutes:.1f} CPU-minutes"
    return Row(f"{name}, training {seed + 1}: regret", own["mean"], detail=detail)


def measure():
    jobs = [(name, seed) for name, terms in LEARNERS.items() for seed in range(terms[-1])]
    yield from Pool(-1).map([partial(trained, *job) for job in jobs])

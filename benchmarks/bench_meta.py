"""The PPO recipe of `examples/meta_ppo.py` on each Meta ID, scored on 100 unseen instances."""

import counterplay
from benchmarks.measuring import Row
from counterplay import registry
from examples.meta_ppo import train


def measure():
    for name in (row.name for row in registry.ENVIRONMENTS if "Meta" in row.name):
        final = counterplay.evaluate(name, {"ppo": train(name), "random": "random"}, 100).final
        ppo, random = final.groupby("agent")["regret"].mean()
        detail = f"{ppo:.3g} against {random:.3g}"
        yield Row(
            f"PPO's regret on `{name}`, × `random`'s", ppo / random, at_most=0.7, detail=detail
        )

"""The PPO recipe of `examples/meta_ppo.py` on each Meta ID, scored on 100 unseen instances."""

import counterplay
from benchmarks.measuring import Row
from counterplay import registry
from examples.meta_ppo import train


def measure():
    """The worst of five trainings counts: a user runs one, and rounding alone changes it."""
    for name in (row.name for row in registry.ENVIRONMENTS if "Meta" in row.name):
        agents = {f"ppo {n}": train(name, seed=1_000_000 + 1000 * n) for n in range(5)}
        final = counterplay.evaluate(name, {**agents, "random": "random"}, 100).final
        regrets = final.groupby("agent")["regret"].mean()
        random = regrets.pop("random")
        detail = f"{regrets.min():.3g} to {regrets.max():.3g}, against {random:.3g}"
        title = f"PPO's regret on `{name}`, worst of 5 trainings, × `random`'s"
        yield Row(title, regrets.max() / random, detail=detail)

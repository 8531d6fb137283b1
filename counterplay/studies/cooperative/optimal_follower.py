"""Figure I.3.

The follower is optimal and shows its whole policy. Algorithm 1 (interactive-lp) commits anew in
each episode. Max-margin inverse RL learns from the first response alone. Both start from the same
random commitment, and differences are paired by seed. "A few episodes" is taken to be five.
"""

import numpy as np

from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Claim, lower
from counterplay.studies.cooperative import GAMES, SMOKE_SIZES
from counterplay.studies.lab import Findings, Lab, curves

AGENTS = ("interactive-lp", "max-margin")


def run(lab: Lab) -> Findings:
    """Compare the regret in each episode."""
    seeds, episodes = lab.pick((20, 15), (4, 8), smoke=(2, 5))
    sizes = lab.pick({}, {}, smoke=SMOKE_SIZES)
    claims, panels = [], []
    for game, env_id in GAMES.items():
        results = lab.evaluate(env_id, AGENTS, seeds, horizon=episodes, **sizes.get(env_id, {}))
        regrets = {agent: np.diff(curves(results, agent), prepend=0) for agent in AGENTS}
        ours, baseline = regrets.values()
        claims += [
            Claim(
                f"{game}: Algorithm 1's regret falls from the second episode to the last",
                *lower(ours[:, -1], ours[:, 1]),
            ),
            Claim(
                f"{game}: after a few episodes its regret is below that of max-margin",
                *lower(ours[:, 4], baseline[:, 4]),
            ),
            Claim(f"{game}: so it is in the last episode", *lower(ours[:, -1], baseline[:, -1])),
        ]
        look = {"xlabel": "episode", "ylabel": "regret in the episode", "ylim": (0, None)}
        panels.append(Panel(game, np.arange(1, episodes + 1), regrets, look))
    caption = "Mean regret of the commitment played, with 95% intervals."
    return Findings(f"{seeds} seeds of {episodes} episodes.", claims, {caption: chart(panels)})

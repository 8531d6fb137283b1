"""Equation 5 and Algorithms 8 and 9 on the tabular families, with the exact planner.

Every method sees the same number of demonstrations: ten a round in the perturbed MDPs, and two in
the basic maze. It sees them all in the base environment ("fixed"), or each round's in a new one,
which is random or chosen by Algorithm 8 among eight. Its estimate is scored exactly, by the value
that planning for it loses in test environments. Differences are paired by seed. The thesis runs
none of these methods: the claims carry over those that it makes for Bayesian inverse RL.
"""

from typing import Any

import gymnasium
import numpy as np

import counterplay
from counterplay.core.checks import Floats
from counterplay.evaluation.report import number
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Claim, all_of, lower
from counterplay.studies.lab import Findings, Lab

FAMILIES = {"perturbed MDPs": ("DesignMDP-v0", 10), "mazes": ("DesignMaze-v0", 2)}
AGENTS = {
    "airl-me, fixed": "airl-me(designs='fixed')",
    "airl-me": "airl-me",
    "ed-airl": "ed-airl(candidates=8)",
    "maxent-irl, fixed": "maxent-irl(designs='fixed')",
    "maxent-irl": "maxent-irl",
}


def losses(family: str, seed: int, scored: tuple[int, ...]) -> Floats:
    """`[agent, n]`, the test loss after each of the rounds `scored`, of which the first is 0."""
    name, demonstrations = FAMILIES[family]
    arguments: Any = {"horizon": scored[-1], "demonstrations": demonstrations, "tests": 50}
    env: Any = gymnasium.make(f"counterplay:counterplay/{name}", **arguments)
    found = np.empty((len(AGENTS), len(scored)))
    for row, agent in zip(found, AGENTS.values(), strict=True):
        observation, _ = env.reset(seed=seed)
        designer: Any = counterplay.make_agent(agent, env, seed)
        for column, rounds in enumerate(scored):
            while env.t < rounds:
                design = designer.act(observation)
                observation = env.step(design)[0]
                designer.observe(design, None, observation)
            row[column] = env.score(designer.recommend())
    return found


def run(lab: Lab) -> Findings:
    """Compare one environment with several, and random ones with chosen ones."""
    seeds, scored = lab.pick((12, (0, 2, 6)), (3, (0, 2, 4)))
    claims, panels, table = [], [], [["Last test loss", "A constant reward", *AGENTS]]
    for family in FAMILIES:
        found = np.stack(lab.map(losses, [(family, seed, scored) for seed in range(seeds)]), axis=1)
        claims += _claims(family, found[0, :, 0], dict(zip(AGENTS, found[..., -1], strict=True)))
        table.append([family, *map(number, [found[0, :, 0].mean(), *found[..., -1].mean(axis=1)])])
        lines = dict(zip(AGENTS, found[..., 1:], strict=True))
        look = {"xlabel": "round", "ylabel": "test loss", "ylim": (0, None)}
        panels.append(Panel(f"In {family}", scored[1:], lines, look))
    setting = f"{seeds} seeds of {scored[-1]} rounds in each family, with 50 test environments."
    return Findings(setting, claims, {"Mean test loss, with 95% intervals.": chart(panels)}, table)


def _claims(family: str, constant: Floats, last: dict[str, Floats]) -> list[Claim]:
    return [
        Claim(
            f"In {family}, each method ends with a lower test loss than a constant reward",
            *all_of(
                {agent: lower(own, constant) for agent, own in last.items() if "," not in agent}
            ),
        ),
        *(
            Claim(
                f"In {family}, {agent} loses less from random environments than from the base "
                "alone",
                *lower(last[agent], last[f"{agent}, fixed"]),
            )
            for agent in ("airl-me", "maxent-irl")
        ),
        Claim(
            f"In {family}, AIRL loses less from environments chosen by Algorithm 8 than from "
            "random",
            *lower(last["ed-airl"], last["airl-me"]),
        ),
    ]

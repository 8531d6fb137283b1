"""Figure II.2.

A Boltzmann expert with β = 30 gives two demonstrations in each of three mazes. All three methods
use one sampler, with a uniform prior on [−1, 1]. A goal counts as recovered if its posterior mean
rounds to 1, and lava if its mean rounds to −1; any other cell that rounds to either is a false
find. The paper scales its estimates before it rounds them, so the table also gives those counts
with each estimate stretched to [−1, 1]. Differences are paired by seed. The pictures are those of
seed 0.

Chains mix slowly where the expert wanders among equal values. So the last estimate comes from a
longer run, and the table gives the median of its worst R-hat. While that is above 1.1 for a method,
its counts may be the sampler's and not the posterior's, and claims about it are inconclusive.
"""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from counterplay.core.checks import Floats
from counterplay.core.design.layouts import LAYOUTS, Layout, read_layout
from counterplay.envs.design.pictures import draw_maze
from counterplay.evaluation import plotting
from counterplay.evaluation.report import number
from counterplay.studies.claims import INCONCLUSIVE, Check, Claim, all_of, lower, within
from counterplay.studies.design.episodes import AGENTS, Round, episode
from counterplay.studies.lab import Findings, Lab

ROUNDS = 3


def play(layout: str, agent: str, seed: int, last_draws: tuple[int, int]) -> list[Round]:
    """One episode."""
    return episode("DesignMaze-v0", agent, seed, last_draws, layout=layout, horizon=ROUNDS)


def finds(layout: Layout, estimate: Floats) -> tuple[int, int, int]:
    """The goals and the lava recovered, and the false finds."""
    guess, truth = estimate.round(), layout.rewards()
    right, wrong = guess[guess == truth], guess[guess != truth]
    return sum(right > 0), sum(right < 0), sum(wrong != 0)


def scores(layout: Layout, last: Round) -> tuple[float, ...]:
    """The finds, the test loss, R-hat, and the finds of the scaled estimate."""
    scaled = np.interp(last.estimate, [last.estimate.min(), last.estimate.max()], [-1, 1])
    return *finds(layout, last.estimate), last.test_loss, last.r_hat, *finds(layout, scaled)


def if_mixed(check: Check, r_hats: Floats) -> Check:
    """Withhold a verdict that rests on chains that have not mixed, by `r_hats[method, seed]`."""
    worst = np.median(r_hats, axis=1).max()
    if worst <= 1.1 or check.verdict == INCONCLUSIVE:
        return check
    return Check(INCONCLUSIVE, f"{check.measured}; {check.verdict} but for R-hat {number(worst)}")


def run(lab: Lab) -> Findings:
    """Count what each method has recovered after three rounds."""
    seeds, options = lab.pick(
        (10, "(warm_up=24)"), (2, "(samples=32)"), smoke=(2, "(samples=8, warm_up=0)")
    )
    keys = list(product(LAYOUTS, AGENTS, range(seeds)))
    last_draws = lab.pick((4096, 800), (32, 8), smoke=(16, 0))
    jobs = [(name, agent + options, seed, last_draws) for name, agent, seed in keys]
    played = dict(zip(keys, lab.map(play, jobs), strict=True))
    claims, figures = [], {}
    counts = "Goals of 3", "Lava of 6", "False finds"
    scaled_counts = "Goals, scaled", "Lava, scaled", "False finds, scaled"
    table = [["Layout", "Agent", *counts, *scaled_counts, "Test loss", "R-hat"]]
    for name in LAYOUTS:
        layout = read_layout(name)
        found = [[scores(layout, played[name, a, n][-1]) for n in range(seeds)] for a in AGENTS]
        goals, lava, false, losses, r_hats, *scaled = np.moveaxis(np.array(found), -1, 0)
        baselines = list(enumerate(AGENTS))[1:]
        fewer_goals, less_lava = (
            all_of({agent: lower(own[n], own[0]) for n, agent in baselines})
            for own in (goals, lava)
        )
        claims += [
            Claim(
                f"{name}: ED-BIRL recovers all three goals, taken as above 2.5 on average",
                *if_mixed(within("goals", goals[0], 2.5), r_hats[:1]),
            ),
            Claim(
                f"{name}: it recovers most of the lava, taken as above 3 of 6 cells",
                *if_mixed(within("cells", lava[0], 3), r_hats[:1]),
            ),
            Claim(
                f"{name}: both baselines recover fewer goals",
                *if_mixed(fewer_goals, r_hats),
            ),
            Claim(
                f"{name}: both baselines recover less lava",
                *if_mixed(less_lava, r_hats),
            ),
        ]
        for n, agent in enumerate(AGENTS):
            means = [own[n].mean() for own in (goals, lava, false, *scaled, losses)]
            table.append([name, agent, *map(number, [*means, np.median(r_hats[n])])])
        caption = (
            f"The {name} layout: each round's maze and demonstrations, and the estimate after it. "
            "Goals are green or G, and lava red or L."
        )
        figures[caption] = _rounds(layout, {agent: played[name, agent, 0] for agent in AGENTS})
    setting = (
        f"{seeds} seeds of {ROUNDS} rounds, and {last_draws[0]:,} samples for the last estimate."
    )
    return Findings(setting, claims, figures, table)


def _rounds(layout: Layout, played: dict[str, list[Round]]) -> Figure:
    figure, grid = plotting.panels(2 * ROUNDS, len(played), size=(1.8, 2.0))
    panels = iter(grid)
    for agent, rounds in played.items():
        for count, shown in enumerate(rounds, 1):
            maze, estimate = next(panels), next(panels)
            draw_maze(maze, layout, layout.family.walls(shown.design), shown.paths, zoom=0.6)
            maze.set(title=f"Round {count}", ylabel=agent if count == 1 else "")
            cells = shown.estimate.reshape(layout.goals.shape)
            image = estimate.imshow(cells, "RdYlGn", vmin=-1, vmax=1)
            for mark, where in ("G", layout.goals), ("L", layout.lava):
                for row, column in np.argwhere(where):
                    estimate.text(column, row, mark, size=8, ha="center", va="center_baseline")
            estimate.set(xticks=[], yticks=[])
            estimate.spines[:].set_visible(True)
    figure.colorbar(image, ax=grid, shrink=0.6, label="posterior mean reward")
    return figure

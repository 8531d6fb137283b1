"""Figure II.2.

A Boltzmann expert with β = 30 gives two demonstrations in each of three mazes. All three methods
use one sampler, with a uniform prior on [−1, 1]. A goal counts as recovered if its posterior mean
rounds to 1, and lava if its mean rounds to −1; any other cell that rounds to either is a false
find. Differences are paired by seed. The pictures are those of seed 0. Chains mix slowly where the
expert wanders among equal values, so the table gives the median of the last round's worst R-hat.
"""

from itertools import product
from typing import Any

import numpy as np

from counterplay.core.design.layouts import LAYOUTS, Layout, read_layout
from counterplay.envs.design.pictures import draw_maze
from counterplay.evaluation import plotting
from counterplay.evaluation.report import number
from counterplay.studies.claims import Claim, all_of, lower, within
from counterplay.studies.design.episodes import AGENTS, Round, episode
from counterplay.studies.lab import Findings, Lab

ROUNDS = 3


def play(layout: str, agent: str, seed: int) -> list[Round]:
    """One episode."""
    return episode("DesignMaze-v0", agent, seed, layout=layout, horizon=ROUNDS)


def finds(layout: Layout, last: Round) -> tuple[float, ...]:
    """The goals and the lava recovered, the false finds, the test loss and R-hat."""
    guess, truth = last.estimate.round(), layout.rewards()
    right, wrong = guess[guess == truth], guess[guess != truth]
    return sum(right > 0), sum(right < 0), sum(wrong != 0), last.test_loss, last.r_hat


def run(lab: Lab) -> Findings:
    """Count what each method has recovered after three rounds."""
    seeds, options = lab.pick((10, "(warm_up=24)"), (2, "(samples=32)"))
    keys = list(product(LAYOUTS, AGENTS, range(seeds)))
    jobs = [(name, agent + options, seed) for name, agent, seed in keys]
    played = dict(zip(keys, lab.map(play, jobs), strict=True))
    claims, figures = [], {}
    table = [["Layout", "Agent", "Goals of 3", "Lava of 6", "False finds", "Test loss", "R-hat"]]
    for name in LAYOUTS:
        layout = read_layout(name)
        found = [[finds(layout, played[name, a, n][-1]) for n in range(seeds)] for a in AGENTS]
        goals, lava, false, losses, r_hats = np.moveaxis(np.array(found), -1, 0)
        baselines = list(enumerate(AGENTS))[1:]
        claims += [
            Claim(
                f"{name}: ED-BIRL recovers all three goals, taken as above 2.5 on average",
                *within("goals", goals[0], 2.5),
            ),
            Claim(
                f"{name}: it recovers most of the lava, taken as above 3 of 6 cells",
                *within("cells", lava[0], 3),
            ),
            Claim(
                f"{name}: both baselines recover fewer goals",
                *all_of({agent: lower(goals[n], goals[0]) for n, agent in baselines}),
            ),
            Claim(
                f"{name}: both baselines recover less lava",
                *all_of({agent: lower(lava[n], lava[0]) for n, agent in baselines}),
            ),
        ]
        for n, agent in enumerate(AGENTS):
            means = [own[n].mean() for own in (goals, lava, false, losses)]
            table.append([name, agent, *map(number, [*means, np.median(r_hats[n])])])
        caption = (
            f"The {name} layout: each round's maze and demonstrations, and the estimate after it. "
            "Goals are green or G, and lava red or L."
        )
        figures[caption] = _rounds(layout, {agent: played[name, agent, 0] for agent in AGENTS})
    return Findings(f"{seeds} seeds of {ROUNDS} rounds.", claims, figures, table)


def _rounds(layout: Layout, played: dict[str, list[Round]]) -> Any:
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

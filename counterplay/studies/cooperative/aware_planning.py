"""Figures A.2.7 and A.2.8.

Algorithms 2 and 3, as printed, are compared with the leader's half of the joint optimum by their
exact values against a Boltzmann and an ε-greedy follower. The third line adds the local search of
aware-planner. Maze-Maker is the paper's one maze, so its figures have no interval. Random games are
paired by seed. "Almost identical" is taken to mean within 2% of the joint optimum's value.
"""

import numpy as np

from counterplay import core
from counterplay.core.checks import Floats
from counterplay.studies.charts import Panel, chart
from counterplay.studies.claims import Check, Claim, all_of, exactly, within
from counterplay.studies.cooperative import GAMES
from counterplay.studies.lab import Findings, Lab

BETAS = (1, 2, 5, 10, 15, 20)
EPSILONS = (0.9, 0.7, 0.5, 0.3, 0.1, 0)
PLANNERS = ("joint optimum", "Algorithm 2 or 3", "with local search")


def values(seed: int | None, size: int = 7, states: int = 200) -> Floats:
    """`[follower model, level, planner]` in one random game, or without a seed in the maze.

    Args:
        size: The maze's side.
        states: The random game's number of states.
    """
    game = core.maze_maker(size) if seed is None else core.random_game(states, seed=seed)
    followers = [core.Follower("boltzmann", beta) for beta in BETAS]
    followers += [core.Follower("epsilon-greedy", epsilon=epsilon) for epsilon in EPSILONS]
    rows = [
        (
            core.commitment_value(game, game.best_commitment(), follower),
            core.approximate_value_iteration(game, follower).value,
            core.plan_commitment(game, follower, evaluations=60).value,
        )
        for follower in followers
    ]
    return np.reshape(rows, (2, -1, len(PLANNERS)))


def run(lab: Lab) -> Findings:
    """Value each planner's commitment at each level of rationality."""
    seeds, size, states = lab.pick((20, 7, 200), (4, 7, 200), smoke=(2, 3, 10))
    found = np.array(lab.map(values, [(seed, size, states) for seed in (None, *range(seeds))]))
    claims, panels = [], []
    for game, table in zip(GAMES, (found[:1], found[1:]), strict=True):
        claims += _claims(game, table)
        for model, (name, levels) in enumerate({"β": BETAS, "ε": EPSILONS}.items()):
            lines = dict(zip(PLANNERS, table[:, model].transpose(2, 0, 1), strict=True))
            if len(table) > 1:  # the games' values differ by far more than the planners' do
                lines = {planner: line - lines[PLANNERS[0]] for planner, line in lines.items()}
            label = "value" if len(table) == 1 else "value above the joint optimum's"
            look = {"xlabel": name, "ylabel": label, "xinverted": name == "ε"}
            panels.append(Panel(f"{game}, {('Boltzmann', 'ε-greedy')[model]}", levels, lines, look))
    caption = "The value of each commitment, as the follower grows more rational."
    return Findings(f"{seeds} random games.", claims, {caption: chart(panels, 2)})


def _claims(game: str, table: Floats) -> list[Claim]:
    def check(what: str, samples: Floats, low: float, high: float = np.inf) -> Check:
        if len(samples) == 1:
            return exactly(what, samples[0], low, high)
        return within(what, samples, low, high)

    soft, greedy = (table[..., 1] - table[..., 0]).transpose(1, 2, 0)
    by_beta = {f"β = {b}": check("gain", gain, 0) for b, gain in zip(BETAS, soft, strict=True)}
    by_epsilon = {f"ε = {e}": check("gain", greedy[n], 0) for n, e in enumerate(EPSILONS[:-1])}
    return [
        Claim(f"{game}: Algorithm 2 beats the joint optimum at every β", *all_of(by_beta)),
        Claim(
            f"{game}: its gain is larger at β = 1 than at 5, and at 5 than at 20",
            *all_of(
                {
                    "1 less 5": check("difference", soft[0] - soft[2], 0),
                    "5 less 20": check("difference", soft[2] - soft[-1], 0),
                }
            ),
        ),
        Claim(
            f"{game}: at β = 20 the two are almost identical",
            *check("relative gain", soft[-1] / table[:, 0, -1, 0], -0.02, 0.02),
        ),
        Claim(f"{game}: Algorithm 3 beats the joint optimum at every ε > 0", *all_of(by_epsilon)),
        Claim(f"{game}: at ε = 0 the two are equal", *check("gain", greedy[-1], -1e-6, 1e-6)),
    ]

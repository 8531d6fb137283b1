"""Mechanism 15 as printed, and the screen on recent clicks, with every bound computed anew."""

import numpy as np
from scipy.special import rel_entr


def screen(history, arms, horizon, desired):
    """The active arms and all upper bounds on μ, after each (arm, click, reward) of a history."""
    active, upper, log = set(range(arms)), np.full(arms, np.inf), np.log(horizon)
    for t, (arm, _, _) in enumerate(history):
        clicks = [click for shown, click, _ in history[: t + 1] if shown == arm]
        rewards = [reward for shown, click, reward in history[: t + 1] if shown == arm and click]
        radius, mean = (
            (np.sqrt(2 * log / len(rewards)), np.mean(rewards)) if rewards else (np.inf, 0)
        )
        upper[arm] = mean + radius
        wanted = desired(np.linspace(max(mean - radius, 0), min(mean + radius, 1), 2001))
        rate, slack = np.mean(clicks), np.sqrt(2 * log / len(clicks))
        if rate + slack < wanted.min() or rate - slack > wanted.max():
            active.discard(arm)
        yield sorted(active), upper


def first_suspension(clicks, rewards, horizon):
    """The pulls after which `ucb-s-recent` first suspends an arm, for the default utility."""
    grid, due = np.linspace(0, 1, 20_001), 0

    def bounds(samples, level):
        mean = np.mean(samples) if len(samples) else 0.5
        divergence = rel_entr(mean, grid) + rel_entr(1 - mean, 1 - grid)
        return grid[divergence <= level / len(samples) if len(samples) else grid >= 0][[0, -1]]

    for pulls in range(1, len(clicks) + 1):
        tests = [(w, np.log(125 * horizon)) for w in 32 * 2 ** np.arange(20) if pulls % w == 0]
        if pulls >= due:
            means, due = bounds(rewards[:pulls][clicks[:pulls]], np.log(horizon)), 1.02 * pulls
            tests.append((pulls, np.log(horizon)))
        least, most = (1.1 * means).clip(0.2, 1)
        for window, level in tests:
            low, high = bounds(clicks[pulls - window : pulls], level)
            if high < least or low > most:
                return pulls
    return None

"""Mechanism 15 as printed, with every bound computed anew."""

import numpy as np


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

"""The files that the manual's commands take to be the reader's own."""

import numpy as np
import pandas as pd

MY_MODULE = '''
import numpy as np


class MyAgent:
    """Plays random duels."""

    def __init__(self, problem, seed):
        self.arms, self.rng = problem.arms, np.random.default_rng(seed)

    def act(self, observation):
        return self.rng.integers(self.arms, size=2)

    def observe(self, action, reward, observation):
        pass


class MyRecommender:
    """Shows each item in turn."""

    def __init__(self, problem, seed):
        self.arms, self.rounds = problem.arms, 0

    def act(self, observation):
        return self.rounds % self.arms

    def observe(self, action, reward, observation):
        self.rounds += 1
'''


def matches():
    """Dated results between three teams of fixed strengths."""
    rng, teams = np.random.default_rng(0), np.array(["England", "Scotland", "Wales"])
    pairs = np.array([rng.permutation(3)[:2] for _ in range(1200)])
    pairs = np.where(rng.logistic(np.diff(pairs)) > 0, pairs, pairs[:, ::-1])
    table = pd.DataFrame(teams[pairs], columns=["winner", "loser"])
    return table.assign(date=pd.date_range("1990", periods=1200, freq="W")).to_csv(index=False)


def steps(state="state"):
    """An expert who mostly walks to the right in a corridor of four states."""
    rng, rows = np.random.default_rng(0), []
    for episode in range(40):
        place = rng.integers(4)
        for action in (rng.random(8) < 0.8).astype(int):
            rows.append((episode, place, action))
            place = np.clip(place + 2 * action - 1, 0, 3)
    return pd.DataFrame(rows, columns=["episode", state, "action"]).to_csv(index=False)


def impressions():
    rng = np.random.default_rng(0)
    items, clicks = rng.integers(2, size=400), rng.random(400) < 0.6
    rewards = np.where(clicks, rng.random(400) < 0.7 - 0.2 * items, np.nan)
    table = {"item": np.array(["Oak", "Elm"])[items], "click": 1 * clicks, "reward": rewards}
    return pd.DataFrame(table).to_csv(index=False)


USERS_FILES = {
    "my_module.py": lambda: MY_MODULE,
    "votes.csv": matches,
    "results.csv": matches,
    "log.csv": matches,
    "logs.csv": steps,
    "rooms.csv": lambda: steps("room"),
    "impressions.csv": impressions,
}


def supply(page, folder):
    """Write those that the page names. The page's own programs may write over them."""
    for name, text in USERS_FILES.items():
        if name.removesuffix(".py") in page.text:
            (folder / name).write_text(text(), "utf-8")

"""A user's compiled agent against the same algorithm built in, and a game against a bandit."""

import runpy

import numpy as np

import counterplay
from benchmarks.measuring import Row, cpu_seconds, duration
from counterplay.agents.bandits import ucb

SEEDS, HORIZON = 10, 10**6
PAYOFFS = np.random.default_rng(0).random((10, 10))


def measure():
    copy = runpy.run_path(ucb.__file__, run_name="users_ucb")  # the same code, as a user's file
    counterplay.register_agent("users-ucb", copy["Ucb"], kind="bandit")

    def regrets(agent):
        return counterplay.evaluate("Bandit-v0", agent, SEEDS, {"horizon": HORIZON}).final["regret"]

    assert regrets("users-ucb").equals(regrets("ucb"))
    theirs, ours = cpu_seconds(lambda: regrets("users-ucb"), lambda: regrets("ucb"))
    detail = " against ".join(duration(each / SEEDS / HORIZON) for each in (theirs, ours))
    yield Row("Time of a user's compiled UCB, × `ucb`'s", theirs / ours, detail=detail)

    seats, long = {"player_*": "exp3"}, {"horizon": HORIZON}
    arms = long | {"arms": len(PAYOFFS)}
    # Exp3 skips its update after the highest reward, which Bernoulli arms mostly pay.
    game, *bandits = cpu_seconds(
        lambda: counterplay.evaluate_game(
            "MatrixGame-v0", seats, SEEDS, long | {"payoffs": PAYOFFS}
        ),
        lambda: counterplay.evaluate("Bandit-v0", "exp3", SEEDS, arms),
        lambda: counterplay.evaluate("Bandit-v0", "exp3(reward_range=(0, 1.01))", SEEDS, arms),
    )
    for bandit, which in zip(bandits, ["", " that updates in every round"], strict=True):
        detail = " against ".join(duration(each / SEEDS / HORIZON) for each in (game, bandit))
        name = (
            f"Time of a round of two `exp3` in a 10×10 `MatrixGame-v0`, × one in `Bandit-v0`{which}"
        )
        yield Row(name, game / bandit, detail=detail)

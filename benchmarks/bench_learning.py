"""Whether agents learn Maze-Maker."""

import counterplay
from benchmarks.measuring import Row


def measure():
    final = counterplay.evaluate("MazeMaker-v0", "interactive-lp", 5, n_jobs=-1).final
    name = "`interactive-lp` regret in episode 30, mean of 5 seeds"
    yield Row(name, final["last_regret"].mean(), at_most=0.05)

    ppo = "sb3:PPO(train_steps=50000)"
    runs = counterplay.evaluate("MazeMakerFollower-v0", [ppo, "random"], 4, n_jobs=-1).final
    regret = runs.groupby("agent")["regret"].mean()
    detail = f"{regret[ppo]:.3f} against {regret['random']:.3f}, 4 seeds"
    name = "PPO's regret on `MazeMakerFollower-v0` after 50,000 steps, × `random`'s"
    yield Row(name, regret[ppo] / regret["random"], at_most=0.5, detail=detail)

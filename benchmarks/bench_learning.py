"""Whether agents learn Maze-Maker."""

import counterplay
from benchmarks.measuring import Row


def measure():
    final = counterplay.evaluate("MazeMaker-v0", "interactive-lp", 5, n_jobs=-1).final
    name = "`interactive-lp` regret in episode 30, mean of 5 seeds"
    yield Row(name, final["last_regret"].mean())

    ppo = "sb3:PPO(train_steps=50000)"
    runs = counterplay.evaluate("MazeMakerFollower-v0", [ppo, "random"], 4, n_jobs=-1).final
    regret = runs.groupby("agent")["regret"].mean()
    detail = f"{regret[ppo]:.3f} against {regret['random']:.3f}, 4 seeds"
    name = "PPO's regret on `MazeMakerFollower-v0` after 50,000 steps, × `random`'s"
    yield Row(name, regret[ppo] / regret["random"], detail=detail)

    ppo, empty = "sb3:PPO(train_steps=20000)", "fixed-environment(samples=8)"
    runs = counterplay.evaluate("DesignMaze-v1", [ppo, empty], 3, n_jobs=-1).final
    regret = runs.groupby("agent")["regret"].mean()
    detail = f"{regret[ppo]:.3g} against {regret[empty]:.3g}, 3 seeds"
    name = "A PPO designer's regret on `DesignMaze-v1` after 20,000 steps, × the empty maze's"
    yield Row(name, regret[ppo] / regret[empty], detail=detail)

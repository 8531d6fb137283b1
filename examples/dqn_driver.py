"""DQN learns to drive a small maze, and is compared with chance and with the optimum."""

import sys

import counterplay

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
dqn = f"sb3:DQN(train_steps={steps}, learning_rate=0.001, gamma=0.9, target_update_interval=250)"
results = counterplay.evaluate(
    "MazeMakerFollower-v0", [{"dqn": dqn}, "random", "optimal"], 2, {"size": 4}
)
print(results.summary()[["agent", "role", "mean"]])

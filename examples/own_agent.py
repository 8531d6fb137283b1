"""Your own agent: played by a hand-written loop, checked, and then compared with others."""

import gymnasium as gym
import numpy as np

import counterplay
from counterplay import testing


class EpsilonGreedy:
    def __init__(self, problem, seed, epsilon=0.1):
        self.rng, self.epsilon = np.random.default_rng(seed), epsilon
        self.totals, self.pulls = np.ones(problem.arms), np.ones(problem.arms)

    def act(self, observation):
        means = self.totals / self.pulls
        allowed = (means == means.max()) | (self.rng.random() < self.epsilon)
        return self.rng.choice(np.flatnonzero(allowed))

    def observe(self, action, reward, observation):
        self.totals[action] += reward
        self.pulls[action] += 1


env = gym.make("counterplay/Bandit-v0", arms=3, horizon=200)
observation, info = env.reset(seed=0)
agent, regret, ended = EpsilonGreedy(env.unwrapped.problem, seed=1), 0.0, False
while not ended:
    action = agent.act(observation)
    observation, reward, terminated, truncated, info = env.step(action)
    agent.observe(action, reward, observation)
    regret, ended = regret + info["regret"], terminated or truncated
print(f"Regret in one run: {regret:.1f}")

testing.check_agent(EpsilonGreedy, "counterplay/Bandit-v0", arms=3, horizon=20)
print("It passes the checks.")

results = counterplay.evaluate("Bandit-v0", [EpsilonGreedy, "thompson"], 10, {"horizon": 500})
print(results.summary()[["agent", "mean", "low", "high"]])

"""A recurrent PPO learns to assist from `observation="grid"`, where evidence needs memory.

python examples/assist_memory.py [STEPS] [LEVELS]
"""

import sys

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import counterplay

TRAINING_LEVELS = range(1_000_000, 1_020_000)  # an evaluation's seeds draw the levels from 0 on
HORIZON = 20  # in training: by then most prizes are taken, and the discount is 0.12
COPIES, EPOCHS, BATCHES, WIDTH = 512, 2, 4, 64
RATE, DISCOUNT, TRACE, CLIP, ENTROPY = 3e-3, 0.9, 0.6, 0.2, 0.003


class Network(nn.Module):
    """An actor and a critic on one GRU. Without `memory`, a layer stands in for the GRU."""

    def __init__(self, inputs, actions, memory=True):
        super().__init__()
        self.encoder = nn.Sequential(nn.Flatten(2), nn.Linear(inputs, WIDTH), nn.ReLU())
        self.core = nn.GRU(WIDTH, WIDTH) if memory else nn.Linear(WIDTH, WIDTH)
        self.head = nn.Sequential(
            nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, actions + 1)
        )

    def forward(self, observations, state=None):
        """The policy and the values for observations `[time, copy, …]`, and the GRU's state."""
        seen = self.encoder(observations)
        kept, state = (
            self.core(seen, state)
            if isinstance(self.core, nn.GRU)
            else (self.core(seen).tanh(), None)
        )
        out = self.head(torch.cat([seen, kept], -1))
        return Categorical(logits=out[..., :-1], validate_args=False), out[..., -1], state

    @torch.no_grad()
    def predict(self, observation, state=None, deterministic=True):
        """Stable-Baselines3's method, which is all that `evaluate` needs of a model."""
        policy, _, state = self(torch.as_tensor(observation)[None, None], state)
        return int(policy.mode if deterministic else policy.sample()), state


@torch.no_grad()
def collect(network, envs, observations):
    """One whole episode of each copy, with advantages and targets, and the next observations."""
    state, steps = None, []
    for _ in range(HORIZON):
        seen = torch.as_tensor(observations)[None]
        policy, values, state = network(seen, state)
        actions = policy.sample()
        observations, rewards, *_ = envs.step(actions[0].numpy())
        steps.append(
            (seen, actions, policy.log_prob(actions), values, torch.tensor(rewards).float()[None])
        )
    seen, actions, chances, values, rewards = map(torch.cat, zip(*steps, strict=True))
    advantages, following, running = torch.zeros_like(values), 0, 0
    for t in reversed(range(HORIZON)):
        running = rewards[t] + DISCOUNT * following - values[t] + DISCOUNT * TRACE * running
        advantages[t], following = running, values[t]
    return (
        seen,
        actions,
        chances,
        advantages / advantages.std(),
        advantages + values,
    ), observations


def train(steps=4_000_000, seed=0, memory=True):
    """PPO (Schulman et al., 2017), with gradients through whole episodes."""
    torch.manual_seed(seed)
    setting = {"observation": "grid", "horizon": HORIZON, "instance_seed": TRAINING_LEVELS}
    envs = gym.make_vec(
        "counterplay/MazeMakerAssist-v0", COPIES, autoreset_mode="SameStep", **setting
    )
    observations, _ = envs.reset(seed=seed * COPIES)
    network = Network(observations[0].size, envs.single_action_space.n, memory)
    optimiser = torch.optim.Adam(network.parameters(), RATE)
    rounds = max(steps // (COPIES * HORIZON), 1)
    for done in range(rounds):
        optimiser.param_groups[0]["lr"] = RATE * (1 - done / rounds)
        episodes, observations = collect(network, envs, observations)
        for _ in range(EPOCHS):
            for copies in torch.randperm(COPIES).chunk(BATCHES):
                seen, actions, chances, advantages, targets = (part[:, copies] for part in episodes)
                policy, values, _ = network(seen)
                ratios = (policy.log_prob(actions) - chances).exp()
                gains = torch.min(
                    ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages
                )
                loss = 0.5 * (values - targets).square() - gains - ENTROPY * policy.entropy()
                optimiser.zero_grad()
                loss.mean().backward()
                nn.utils.clip_grad_norm_(network.parameters(), 0.5)
                optimiser.step()
    return network


if __name__ == "__main__":
    steps, levels = map(int, [*sys.argv[1:], *[4_000_000, 500][len(sys.argv) - 1 :]])
    agents = [{"recurrent-ppo": train(steps)}, "prior-assistant", "bayes-assistant"]
    results = counterplay.evaluate("MazeMakerAssist-v0", agents, levels, {"observation": "grid"})
    print(results.summary()[["agent", "mean", "low", "high", "mode"]])

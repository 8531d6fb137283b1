"""No arm is favoured for its number."""

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay import registry

IDS = {"duel": "DuelingBandit-v0", "bandit": "Bandit-v0", "click": "ClickBandit-v0"}
ROWS = [row for row in registry.agents() if row.kind in IDS and not row.oracle]


def test_each_kind_has_agents():
    assert {row.kind for row in ROWS} == IDS.keys()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.kind}-{row.name}")
def test_before_any_evidence_all_arms_are_recommended_alike(row):
    env_id = "AdversarialBandit-v0" if row.full_feedback else IDS[row.kind]
    env = gym.make(f"counterplay/{env_id}", arms=3, horizon=50)
    env.reset(seed=0)
    agents = (counterplay.make_agent(row.name, env, seed) for seed in range(90))
    guesses = [getattr(agent, "recommend", lambda: None)() for agent in agents]
    assert set(guesses) == {None} or np.bincount(guesses, minlength=3).min() >= 15

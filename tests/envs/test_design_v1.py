"""`DesignMaze-v1`, against version 0."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay.core import SparsePrior

pytestmark = pytest.mark.filterwarnings("ignore:.*out of date")
V0, V1 = "counterplay/DesignMaze-v0", "counterplay/DesignMaze-v1"


@pytest.mark.parametrize(("env_id", "path"), [(V0, [0, 1]), (V1, [0, 1, 2])])
def test_only_version_0_stops_in_lava(env_id, path):
    env = gym.make(env_id, layout=["SLG"], demonstrations=1).unwrapped
    env.reset(seed=0)
    assert env.problem.trajectories(env.step([0, 0, 0])[0])[0].states.tolist() == path
    game = pettingzoo.make("aec", env_id, layout=["SLG"], demonstrations=1)
    game.reset(seed=0)
    game.step(np.zeros(3, np.int8))
    while game.agent_selection == "expert":
        game.step(1)
    assert env.problem.trajectories(game.observe("designer"))[0].states.tolist() == path


@pytest.mark.parametrize("name", ["ed-birl", "domain-randomisation", "fixed-environment"])
def test_the_sparse_prior_is_the_default_in_version_1_alone(name):
    old, new = (counterplay.make_agent(name, gym.make(each, lava_reward=-3)) for each in (V0, V1))
    assert new.sampler.prior.distribution == SparsePrior(-10, 1)
    assert not old.sampler.prior.sparse


@pytest.mark.slow
def test_designed_mazes_reveal_the_goals_that_the_empty_one_hides():
    agents = ["ed-birl", "fixed-environment"]
    found = counterplay.evaluate(V1, agents, seeds=2, env_kwargs={"horizon": 3}).final
    means = found.groupby("agent")[["test_loss", "last_regret"]].mean()
    assert (means.loc["ed-birl"] < means.loc["fixed-environment"] / 2).all()

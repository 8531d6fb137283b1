"""The conformance checks catch the faults that they are for."""

import itertools

import gymnasium as gym
import numpy as np
import pytest

from counterplay.envs.cooperative.commitment import MazeMakerEnv
from counterplay.envs.cooperative.seats import MazeMakerFollowerEnv
from counterplay.testing import (
    AgentCase,
    EnvCase,
    UncheckedWarning,
    agents,
    check_agent,
    environments,
)

DUELS = EnvCase("counterplay/DuelingBandit-v0", arguments={"arms": 3, "horizon": 30})


class IgnoresSeedZero(MazeMakerFollowerEnv):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed or None)


class RemembersEpisodes(MazeMakerFollowerEnv):
    episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        return super().reset(seed=seed + self.episodes)


class SwapsMoves(MazeMakerFollowerEnv):
    def step(self, action):
        return super().step(3 - action)


class WrapsActions(MazeMakerFollowerEnv):
    def step(self, action):
        return super().step(int(np.nan_to_num(action)))


class CopiesBadly(MazeMakerFollowerEnv):
    def __getstate__(self):
        return vars(self) | {"state": 0}


class SharesItsBuffer(MazeMakerEnv):
    buffer = None

    def step(self, action):
        observation, *rest = super().step(action)
        self.buffer = observation if self.buffer is None else self.buffer
        self.buffer[:] = observation
        return self.buffer, *rest


@pytest.mark.parametrize(
    ("faulty", "check"),
    [
        (IgnoresSeedZero, environments.seeds_decide_the_episode),
        (RemembersEpisodes, environments.resets_like_new),
        (SwapsMoves, environments.steps_follow_the_model),
        (WrapsActions, environments.refuses_misuse),
        (CopiesBadly, environments.copies_continue_identically),
        (SharesItsBuffer, environments.returned_data_is_the_callers),
    ],
)
def test_a_faulty_environment_is_caught(faulty, check, monkeypatch):
    spec = gym.envs.registration.EnvSpec(
        "Faulty-v0", faulty, order_enforce=False, disable_env_checker=True
    )
    monkeypatch.setitem(gym.registry, spec.id, spec)
    with pytest.raises(AssertionError, match="must"):
        check(EnvCase(spec.id, arguments={"size": 3, "horizon": 20}))


class Sound:
    def __init__(self, problem, seed):
        self.rng, self.last = np.random.default_rng(seed), 0

    def act(self, observation):
        return self.rng.integers(3, size=2)

    def observe(self, action, reward, observation):
        self.last = reward


class Unseeded(Sound):
    seeds = itertools.count()

    def __init__(self, problem, seed):
        super().__init__(problem, next(self.seeds))


class Peeks(Sound):
    def act(self, observation):
        return super().act(observation) * (self.last is None)


class Forgets(Sound):
    def __reduce__(self):
        return Sound, (None, 99)


class FavoursArmZero(Sound):
    def act(self, observation):
        return np.sort(super().act(observation)) // 2


@pytest.mark.parametrize(
    ("faulty", "check"),
    [
        (Unseeded, agents.repeats_with_its_seed),
        (Peeks, agents.ignores_hidden_rewards),
        (Forgets, agents.pickles_mid_run),
        (FavoursArmZero, agents.treats_arms_alike),
    ],
)
def test_a_faulty_agent_is_caught(faulty, check):
    with pytest.raises(AssertionError, match="must"):
        check(AgentCase(faulty, DUELS))


def test_an_agent_that_holds_the_truth_is_caught():
    truth = DUELS.make(instance_seed=4).instance.matrices

    def factory(problem, seed):
        agent = Sound(problem, seed)
        agent.notes = {"cheat sheet": [truth.copy()]}
        return agent

    with pytest.raises(AssertionError, match="truth"):
        agents.holds_no_truth(AgentCase(factory, DUELS))


def test_a_sound_agent_passes():
    report = check_agent(Sound, DUELS.id, **DUELS.arguments)
    assert list(report.skipped) == ["both_loops_agree"]
    assert len(report.made) == len(agents.AGENT_CHECKS) - 1


def test_an_environments_report_names_what_was_not_checked(monkeypatch):
    monkeypatch.setattr(MazeMakerFollowerEnv, "forecast", lambda env, action: None)
    with pytest.warns(UncheckedWarning, match="no `forecast`"):
        report = environments.check_environment("MazeMakerFollower-v0", size=3, horizon=8)
    assert list(report.skipped) == [
        "steps_follow_the_model",
        "levels_are_the_seeds_instances",
        "vector_levels_agree",
        "state_is_in_its_space",
        "every_seat_has_a_problem",
        "metrics_can_be_read_at_any_time",
    ]
    assert {"vector_version_agrees", "info_keeps_its_keys"} <= set(report.made)

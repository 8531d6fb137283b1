"""Algorithm 8's scales, PPO's own loop, and trainings that are spread out, killed and resumed."""

import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from stable_baselines3.common.policies import ActorCriticPolicy

from counterplay.agents.airl import (
    MazePlanner,
    PPOOptimiser,
    Workers,
    airl,
    checkpoints,
    ed_airl,
    record,
    select_environment,
)
from counterplay.agents.airl.ppo import PPOPolicy
from counterplay.agents.torch_support import seeded
from counterplay.core import MDP
from counterplay.core.design.lattice import Lattice
from counterplay.core.design.point_maze import PointMaze

pytestmark = pytest.mark.slow

PENDULUMS = [partial(gymnasium.make, "Pendulum-v1", g=g) for g in (10, 6, 14)]
OPEN_MAZE = partial(gymnasium.make, "counterplay/PointMaze-v0", walls=[])
PPO = PPOOptimiser(64, 8, 2, standardise=True)


def models(rng, count):
    return [MDP(rng.dirichlet([0.2] * 5, (5, 2)), np.zeros(5), 0.9) for _ in range(count)]


def demonstrate(environment):
    policy = (
        (lambda _: 1)
        if isinstance(environment, MDP)
        else lambda seen: -seen[-2:][: 1 + (len(seen) > 3)]
    )
    return record(environment, policy, 8, 2, seed=0)


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_normalised_regrets_do_not_depend_on_any_rewards_scale(seed):
    rng = np.random.default_rng(seed)
    environments, (guess, *rewards) = models(rng, 4), rng.random((4, 5))
    rescaled = np.array(rewards) * [[1e3], [1], [1e-3]] + [[5], [-2], [0]]
    found = [
        select_environment(environments, each, guess, 0.9, normalise=True).bayesian_regrets
        for each in (rewards, rescaled, [*rewards, np.full(5, 0.3)])
    ]
    assert found[1] == pytest.approx(found[0], abs=1e-9)
    assert found[2] == pytest.approx(found[0] * 3 / 4, abs=1e-9), "a constant reward adds nothing"


def test_a_large_scale_decides_only_without_normalising():
    """The guess stays put. One step reaches state 1 or, in the second model, states 2 and 3."""
    ways = [[[0, 1, 1], [1] * 3, [2] * 3, [3] * 3], [[0, 2, 3], [1] * 3, [2] * 3, [3] * 3]]
    environments = [MDP(np.eye(4)[way], np.zeros(4), 0.5) for way in ways]
    guess, *rewards = np.diag([1, 100, 1, 1])
    plain, scaled = (
        select_environment(environments, rewards, guess, 0.5, normalise=own)
        for own in (False, True)
    )
    assert plain.bayesian_regrets == pytest.approx([100 / 3, 2 / 3])
    assert scaled.bayesian_regrets == pytest.approx([1 / 3, 2 / 3])


def test_no_environment_is_taken_again_while_others_remain():
    found = ed_airl(models(np.random.default_rng(0), 5), demonstrate, 6, 0.9, seed=0, iterations=3)
    assert sorted(found.choices[:5]) == [0, 1, 2, 3, 4]
    assert [each.choice for each in found.selections] == found.choices[2:]
    assert [np.isnan(each.bayesian_regrets).sum() for each in found.selections] == [2, 3, 4, 0]


def test_the_soft_plan_solves_its_bellman_equation():
    def reward(seen):
        return seen[:, 0] + seen[:, 2:].sum(axis=1)

    policy, lattice = (
        MazePlanner().new_policy(OPEN_MAZE, np.array([20]), 0.8, 0),
        Lattice(PointMaze()),
    )
    values = np.zeros(len(lattice.observations))
    for _ in range(120):
        values = reward(lattice.observations) + logsumexp(0.8 * values[lattice.following], axis=0)
    for _ in range(8):
        policy.improve(reward)
    steps = policy.collect()
    here, there = lattice.states(steps.observations), lattice.states(steps.following)
    expected = reward(steps.observations) + 0.8 * values[there] - values[here]
    assert policy.log_probabilities(steps) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("standardise", [False, True])
@pytest.mark.parametrize("name", ["Pendulum-v1", "CartPole-v1", "FrozenLake-v1"])
def test_our_loop_draws_and_values_steps_as_stable_baselines_does(name, standardise):
    with seeded(0):
        ours = PPOOptimiser(episodes=3, standardise=standardise).new_policy(
            partial(gymnasium.make, name), np.array([6]), 0.9, 0
        )
        network = ours.model.policy
        ours.run()
        ours.improve(None)
        with torch.no_grad():
            network.action_net.weight *= 60
        ours.run()
        seen, _, paid = ours._played
        ours._fill(seen[:-1].reshape(18, *seen.shape[2:]), paid)
        with torch.no_grad():
            drawn = ours._sampler()(np.repeat(seen[0, :1], 20_000, axis=0))
            distribution = network.get_distribution(network.obs_to_tensor(seen[0, :1])[0])
            theirs = distribution.distribution.sample((20_000,)).numpy()
            values = [
                network.predict_values(network.obs_to_tensor(s)[0])[:, 0].numpy() for s in seen
            ]
    assert [drawn.mean(), drawn.std()] == pytest.approx([theirs.mean(), theirs.std()], abs=0.05)
    errors = paid + 0.9 * np.array(values[1:]) - values[:-1]
    advantages = [(0.9 * 0.95) ** np.arange(6 - t) @ errors[t:] for t in range(6)]
    assert ours.model.rollout_buffer.advantages == pytest.approx(np.array(advantages), abs=1e-4)


class Killed(Exception):
    pass


@pytest.mark.parametrize(
    ("environments", "optimiser"),
    [
        (PENDULUMS[:2], PPO),
        ([OPEN_MAZE], "planner"),
        (models(np.random.default_rng(1), 2), "exact"),
    ],
)
def test_airl_resumes_to_the_very_same_reward(environments, optimiser, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL", 0)
    shown, rounds = [*map(demonstrate, environments)], []
    run = partial(
        airl, environments, shown, 0.9, optimiser, 0, iterations=6, averaged=0.7, memory=2
    )

    def die_once(fit):
        rounds.append(len(fit.losses))
        if rounds == [1, 2, 3, 4]:
            raise Killed

    with pytest.raises(Killed):
        run(checkpoint=tmp_path, callback=die_once)
    fits = [run(), *(run(checkpoint=tmp_path, callback=die_once) for _ in range(2))]
    assert rounds == [1, 2, 3, 4, 4, 5, 6]
    assert len({(*fit.losses, *fit.reward(shown[0][0][0])) for fit in fits}) == 1


SCRIPT = """
import os, signal, sys
from functools import partial
import gymnasium
from counterplay.agents.airl import PPOOptimiser, checkpoints
from counterplay.agents.airl.ppo import PPOPolicy

checkpoints.INTERVAL, updates, improve = 0, [], PPOPolicy.improve

def dying(self, reward):
    updates.append(improve(self, reward))
    if len(updates) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

PPOPolicy.improve = dying
factory = partial(gymnasium.make, "Pendulum-v1", g=10)
PPOOptimiser(64, 8, 2, standardise=True).train(factory, None, 0.9, 0, checkpoint=sys.argv[1])
"""


def test_ppo_resumes_after_its_process_is_killed(tmp_path, monkeypatch):
    assert subprocess.run([sys.executable, "-c", SCRIPT, tmp_path]).returncode == -signal.SIGKILL
    whole, updates, improve = PPO.train(PENDULUMS[0], None, 0.9, 0), [], PPOPolicy.improve
    monkeypatch.setattr(PPOPolicy, "improve", lambda *given: updates.append(improve(*given)))
    resumed = PPO.train(PENDULUMS[0], None, 0.9, 0, checkpoint=tmp_path)
    assert len(updates) == 2
    assert (resumed.policy.parameters_to_vector() == whole.policy.parameters_to_vector()).all()


GRAVITY = [10]


def edited():
    return gymnasium.make("Pendulum-v1", g=GRAVITY[0])


def test_a_checkpoint_is_not_used_after_an_edit_or_when_damaged(tmp_path, monkeypatch):
    def train(reward=None):
        return PPO.train(edited, reward, 0.9, 0, checkpoint=tmp_path).policy.parameters_to_vector()

    first = train()
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:500])
    with pytest.warns(RuntimeWarning, match="is damaged.*done again"):
        assert (train() == first).all()
    assert (train(lambda seen: seen[:, 0]) != train(lambda seen: seen[:, 1])).any()
    monkeypatch.setitem(globals(), "GRAVITY", [3])
    assert (train() != first).any()


def test_a_checkpoint_is_not_used_after_a_file_that_the_reward_reads_has_changed(tmp_path):
    def reward(seen):
        return seen[:, int(Path(folder, "column").read_text())]

    folder, trained = str(tmp_path), []
    for column in "0", "1":
        (tmp_path / "column").write_text(column)
        model = PPO.train(edited, reward, 0.9, 0, checkpoint=tmp_path / "kept")
        trained.append(model.policy.parameters_to_vector())
    assert (trained[0] != trained[1]).any()


USERS = """
import sys
from pathlib import Path
import gymnasium
from counterplay.agents.airl.checkpoints import file_for
import helper

class Mine(gymnasium.Wrapper):
    def step(self, action):
        return super().step(helper.GAIN * action)

def reward(seen):
    return SIGN * seen[:, 0]

SIGN = 1
for part in lambda: Mine(gymnasium.make("Pendulum-v1")), reward, helper.reward:
    print(file_for(Path(), "key", part))
"""


def test_a_key_follows_what_the_users_code_does_and_not_where_it_stands(tmp_path):
    def keys(script, gain):
        (tmp_path / "helper.py").write_text(f"GAIN = {gain}\nreward = lambda seen: GAIN * seen")
        (tmp_path / "script.py").write_text(script)
        command = [sys.executable, "-B", tmp_path / "script.py"]
        return np.array(subprocess.check_output(command, text=True).split())

    first = keys(USERS, 1)
    assert (keys("\n\n" + USERS.replace("SIGN = 1", "SIGN = -1"), 1) == first).tolist() == [1, 0, 1]
    assert (keys(USERS, 2) == first).tolist() == [0, 1, 0]


def test_a_policy_class_of_the_users_chooses_the_actions():
    class OnlyLeft(ActorCriticPolicy):
        def _get_action_dist_from_latent(self, latent):
            return self.action_dist.proba_distribution(
                self.action_net(latent) + torch.tensor([0, -99])
            )

    cart = partial(gymnasium.make, "CartPole-v1")
    with seeded(0):
        policy = PPOOptimiser(policy=OnlyLeft).new_policy(cart, np.array([4]), 0.9, 0)
        assert not policy.collect().actions.any()


def test_workers_know_the_ids_registered_here(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Mine-v0", lambda: PENDULUMS[1]().unwrapped)
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", spec)
    calls = [lambda: gymnasium.make("Mine-v0").unwrapped.g] * 2
    assert list(Workers(n_jobs=2).run("", calls)) == [6, 6]


def designed(workers):
    found = ed_airl(PENDULUMS * 2, demonstrate, 3, 0.9, PPO, 0, workers=workers, iterations=2)
    return [*found.choices, *found.selections[0].losses[2:].flat, *found.reward(np.eye(3))]


def test_the_result_is_the_same_wherever_it_is_trained_and_is_then_kept(tmp_path, monkeypatch):
    from distributed import LocalCluster

    expected = designed(None)
    assert designed(Workers(n_jobs=2, checkpoint=tmp_path)) == expected
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        assert designed(Workers(scheduler=cluster.scheduler_address)) == expected
    monkeypatch.delattr(PPOPolicy, "improve")
    assert designed(Workers(checkpoint=tmp_path)) == expected


def test_progress_is_shown_when_asked_for(capsys):
    designed(None)
    assert not capsys.readouterr().err
    designed(Workers(progress=True))
    shown = capsys.readouterr().err
    assert all(title in shown for title in ("Estimates", "AIRL", "Comparing"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Workers(checkpoint=__file__), "checkpoint must be a folder"),
        (lambda: Workers(n_jobs=0), "n_jobs"),
        (lambda: designed(2), "workers must be"),
        (lambda: MazePlanner().train(PENDULUMS[0], None, 0.9), "no point maze"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

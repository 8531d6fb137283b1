import pickle
import random
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from counterplay import make_agent
from counterplay.agents.airl import (
    Estimates,
    ExactPlanner,
    PPOOptimiser,
    Trainer,
    airl,
    ed_airl,
    record,
    select_environment,
)
from counterplay.core import MDP
from counterplay.studies.design.airl_poles import Physics, expert
from tests.reference.mdps import brute_force_values, optimal_q, policy_values, random_mdp

pytestmark = pytest.mark.slow

LEFT, RIGHT = np.eye(3)[1:]


def model(successors):
    return MDP(np.eye(len(successors))[successors], np.zeros(len(successors)), 0.9)


FORK = model([[1, 2], [1, 1], [2, 2]])
NO_CHOICE = model([[1, 1], [1, 1], [2, 2]])
GO_RIGHT = [([0, 2, 2, 2], [1, 0, 1])]
LAKE = partial(gymnasium.make, "FrozenLake-v1", is_slippery=False)


def tiny_ppo(train_steps=8, **options):
    pytest.importorskip("stable_baselines3")
    return PPOOptimiser(train_steps, 4, **{"episodes": 2, "n_epochs": 1} | options)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_algorithm_8_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    members = [random_mdp(rng, 4, 2)[0] for _ in range(3)]
    guess, *rewards = rng.normal(size=(4, 4))
    losses = np.empty((3, 3))
    for i, j in np.ndindex(3, 3):
        policy = np.eye(2)[optimal_q(members[i], guess, 0.8).argmax(axis=1)]
        earned = policy_values(members[i], rewards[j], 0.8, policy)
        losses[i, j] = (brute_force_values(members[i], rewards[j], 0.8) - earned)[0]
    factories = [
        partial(gymnasium.make, "counterplay/TabularMDP-v0", transitions=p, rewards=np.zeros(4))
        for p in members
    ]
    found = select_environment(factories, rewards, guess, 0.8)
    assert found.losses == pytest.approx(losses, abs=1e-8)
    assert found.bayesian_regrets[found.choice] == pytest.approx(losses.mean(axis=1).max())


def test_a_toy_text_goal_is_absorbing():
    goal = np.eye(16)[15]
    found = select_environment([LAKE], [goal], lambda states: -goal[states], 0.9)
    assert found.losses[0, 0] == pytest.approx(0.9**6 / 0.1)


def best_constant(env, seed):
    def earned(action):
        env.reset(seed=seed)
        return sum(env.step(action)[1] for _ in range(4))

    best = max((0, 1), key=earned)
    return lambda observation: best


@pytest.mark.parametrize(
    "optimiser", [partial(Trainer, best_constant, 4), partial(tiny_ppo, 160, episodes=8)]
)
def test_algorithm_8_by_rollouts_finds_where_the_rewards_disagree(optimiser):
    found = select_environment([NO_CHOICE, FORK], [RIGHT], LEFT, 0.5, optimiser(), seed=0)
    assert found.choice == 1
    assert found.bayesian_regrets == pytest.approx([0, 0.5 + 0.25 + 0.125])


def test_an_episode_that_ends_early_stays_where_it_ended():
    [(states, actions)] = record(LAKE, lambda state: 1, 6, 1)
    assert states.tolist() == [0, 4, 8, 12, 12, 12, 12]
    assert len(actions) == 6


def test_the_planner_finds_the_soft_optimal_policy():
    transitions, rewards = random_mdp(np.random.default_rng(0), 5, 3)
    q = np.zeros((5, 3))
    for _ in range(200):
        q = rewards[:, None] + 0.9 * transitions @ np.log(np.exp(q).sum(axis=1))
    learner = ExactPlanner().new_policy(MDP(transitions, rewards, 0.9), np.array([3]), 0.9, 0)
    learner.improve(rewards.take)
    assert np.exp(learner.log_policy) == pytest.approx(softmax(q, axis=1), abs=1e-3)


def test_the_logit_is_equation_6_with_a_shaping_term_an_environment(torch):
    from counterplay.agents.airl.discriminator import Discriminators

    rng = np.random.default_rng(0)
    g, h, chances = rng.normal(size=4), rng.normal(size=(2, 4)), rng.random((2, 5))
    now, later = rng.integers(4, size=(2, 2, 5))
    judges = Discriminators(gymnasium.spaces.Discrete(4), np.ones(2) / 2, now, 0.9, 0.1, 0)
    judges.reward.values.data, judges.shaping.values.data = torch.tensor(g[None]), torch.tensor(h)
    found = judges(*map(torch.tensor, (now, later, np.log(chances)))).sigmoid().detach().numpy()
    f = g[now] + 0.9 * np.take_along_axis(h, later, 1) - np.take_along_axis(h, now, 1)
    assert found == pytest.approx(np.exp(f) / (np.exp(f) + chances))


def test_two_environments_order_states_that_neither_compares(torch):
    """One shows that state 2 beats 1, and the other that 3 beats 2."""
    ends = [[1, 1], [2, 2], [3, 3]]
    members = [model([[1, 2], *ends]), model([[2, 3], *ends])]
    shown = [[([0, end, end], [1, action]) for action in (0, 1)] for end in (2, 3)]
    fit = airl(members, shown, 0.9, seed=0)
    assert np.diff(fit.reward([1, 2, 3])).min() > 0.05
    assert fit.losses[-5:].mean() == pytest.approx(np.log(2), abs=0.1)


def test_ppo_learns_what_the_expert_prefers():
    reward = airl([FORK], [GO_RIGHT], 0.9, tiny_ppo(episodes=8), seed=0, iterations=4).reward
    assert reward([0, 1, 2]).argmin() == 1
    assert (
        tiny_ppo(160, episodes=8).train(FORK, reward, 0.9, 0).predict(0, None, None, True)[0] == 1
    )


@pytest.mark.parametrize(
    ("factory", "policy"),
    [(Physics(0.5, 10, 9.8), expert), (partial(gymnasium.make, "Pendulum-v1"), lambda o: o[:1])],
)
def test_a_seed_repeats_a_fit_and_leaves_the_global_generators(factory, policy, torch):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    shown, optimiser, before = record(factory, policy, 4, 2, seed=0), tiny_ppo(), states()
    rewards = [airl([factory], [shown], 0.9, optimiser, s, iterations=1).reward for s in (0, 0, 1)]
    first, again, other = (pickle.loads(pickle.dumps(r))(shown[0][0]).tolist() for r in rewards)
    assert first == again != other
    assert states() == before


def test_ed_airl_asks_where_its_estimates_disagree(torch):
    """Each of the first two shows one good state. Only the last makes the expert compare them."""
    ends = [[1, 1], [2, 2], [3, 3]]
    members = [model([first, *ends]) for first in ([3, 1], [3, 2], [3, 3], [1, 2])]

    def demonstrate(member):
        return record(member, lambda state: 1, 3, 1)

    fit = ed_airl(members, demonstrate, 3, 0.9, seed=0, iterations=10)
    assert fit.choices == [0, 1, 3]
    assert fit.reward([1, 2, 3]).argsort().tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    "name", ["maxent-irl", "airl-me(iterations=10)", "ed-airl(iterations=10, candidates=4)"]
)
def test_a_designer_halves_the_loss_of_knowing_nothing(name, torch):
    env = gymnasium.make("counterplay/DesignMaze-v0", layout=["S..", ".L.", "..G"], tests=10)
    observation, _ = env.reset(seed=0)
    agent = make_agent(name, env, seed=0)
    ignorant = env.score(agent.recommend())
    for _ in range(4):
        design = agent.act(observation)
        agent.observe(design, None, env.step(design)[0])
    assert env.score(agent.recommend()) < ignorant / 2


def test_without_the_extra_only_algorithm_9_and_ppo_are_missing():
    code = """
import sys, counterplay, counterplay.agents.design.airl
from counterplay.agents.airl import airl, select_environment
from counterplay.core import MDP
assert "torch" not in sys.modules
sys.modules["torch"] = sys.modules["stable_baselines3"] = None
one = [MDP([[[1]]], [0], 0.9)]
for optimiser in ("exact", "ppo"):
    try:
        airl(one, [[([0, 0], [0])]], 0.9, optimiser)
    except ValueError as error:
        print(error)
print(select_environment(one, [[1]], [0], 0.9).choice)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    advice = "is not installed: install counterplay with its sb3 extra"
    assert done.stdout == f"PyTorch {advice}\nStable-Baselines3 {advice}\n0\n", done.stderr


def choose(environment, reward=LEFT, optimiser="exact"):
    return select_environment([environment], [reward], reward, 0.9, optimiser)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: airl([], [], 0.9), "environments must be a list"),
        (lambda: airl([LAKE()], [GO_RIGHT], 0.9), r"environments\[0\] must be an MDP or a func"),
        (lambda: airl([FORK, FORK], [GO_RIGHT], 0.9), "each of 2 environments, got 1"),
        (lambda: airl([FORK], [[([0], [1])]], 0.9), "two observations or more"),
        (lambda: airl([FORK], [[([0, 1], [2])]], 0.9), r"\[0\]\[0\]: actions\[0\] must be from"),
        (lambda: airl([FORK, LAKE], [GO_RIGHT] * 2, 0.9), r"environments\[1\] must observe"),
        (lambda: airl([FORK], [GO_RIGHT], 1), "discount"),
        (lambda: airl([FORK], [GO_RIGHT], 0.9, Trainer(best_constant)), "the method new_policy"),
        (lambda: ed_airl([FORK], print, 1, 0.9, iteration=3), "unknown airl argument"),
        (lambda: Estimates(0.9, "exact", 0).select([FORK]), "needs demonstrations"),
        (lambda: choose(Physics(0.5, 10, 9.8)), "optimiser must be 'ppo'"),
        (lambda: choose(partial(gymnasium.make, "counterplay/TabularMDP-v0")), "instance_seed"),
        (lambda: choose(FORK, [0, 1]), "must cover state 2"),
        (lambda: choose(FORK, lambda states: states * np.nan), "must be finite"),
        (lambda: choose(FORK, optimiser=tiny_ppo(gamma=1)), "unknown PPO argument 'gamma'"),
        (lambda: choose(FORK, optimiser=tiny_ppo(batch_size=1)), "PPO cannot be built"),
        (lambda: record(LAKE, lambda state: 0, 101, 1), "time limit of 100"),
    ],
)
def test_bad_input(call, message, torch):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_exact_planner_refuses_a_wrapper_that_changes_the_dynamics():
    def sticky():
        return gymnasium.wrappers.StickyAction(gymnasium.make("FrozenLake-v1"), 0.5)

    with pytest.raises(ValueError, match="a wrapper that may change it"):
        ExactPlanner().visits(sticky, [np.ones_like], 0.9, 0)

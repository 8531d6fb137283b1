"""The leaders and the followers of `MazeMakerAssist-v0`."""

import pickle
from collections import Counter
from itertools import permutations

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from counterplay import make_agent
from counterplay.core.cooperative.assistance.partners import PARTNERS
from counterplay.core.cooperative.maze_maker import DOORS
from counterplay.wrappers import SingleSeat
from tests.reference.assistance import Model, expected_regrets, hypotheses

ID = "counterplay/MazeMakerAssist-v0"
LEARNERS = "echo", "prior-assistant", "bayes-assistant"
TINY = {"size": 3, "start": (1, 1), "prizes": [(0, 0), (0, 2), (2, 1)], "horizon": 5}


def make(**arguments):
    return gym.make(ID, **arguments).unwrapped


def steps(env, name, seed, agent=None):
    """After each step: the agent, the observations before and after, action and regret."""
    observation, _ = env.reset(seed=seed)
    agent = agent or make_agent(name, env, seed)
    for _ in range(env.horizon):
        before, action = observation, agent.act(observation)
        observation, _, _, _, info = env.step(action)
        agent.observe(action, None, observation)
        yield agent, before, observation, action, info["regret"]


def regrets(env, name, seeds):
    env.reset(seed=0)
    agent = make_agent(name, env, 0)
    return np.array([sum(step[4] for step in steps(env, name, s, agent)) for s in range(seeds)])


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_is_built_from_nothing_that_tells_the_values_or_the_kind(name):
    """Whatever the truth, the new agent and its first observation are the same, byte for byte."""
    built = set()
    for values in permutations((2, 1, -1)):
        for partner in "myopic", "fickle", "train":
            env = make(**TINY, values=values, shuffle=False, partners=partner)
            observation, _ = env.reset(seed=len(built))
            built.add((pickle.dumps(make_agent(name, env, 0)), observation.tobytes()))
    assert len(built) == 1


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_repeats_its_actions_from_the_observations_alone(name):
    played = list(steps(make(), name, 3))
    elsewhere = make(partners="test")
    elsewhere.reset(seed=99)
    twin = make_agent(name, elsewhere, 3)
    for _, before, after, action, _ in played:
        assert twin.act(before) == action
        twin.observe(action, None, after)


@pytest.mark.parametrize("name", [*LEARNERS, "optimal"])
def test_the_form_of_the_observation_changes_no_action(name):
    for seed in range(3):
        envs = [make(observation=form) for form in ("vector", "grid", "pixels")]
        assert len({tuple(step[3] for step in steps(env, name, seed)) for env in envs}) == 1


def test_echo_opens_the_door_last_tried_and_any_other():
    env, others = make(), Counter()
    for seed in range(10):
        for _, before, _, action, _ in list(steps(env, "echo", seed))[1:]:
            tried = env.view.read(before).tried
            assert tried in DOORS[action]
            others[(sum(DOORS[action]) - 2 * tried) % 4] += 1
    assert min(others[turn] for turn in (1, 2, 3)) > 390 / 3 - 40


@pytest.mark.parametrize("partners", ["train", "test", "fickle(rate=0.4)"])
def test_the_oracle_has_no_regret(partners):
    env = make(partners=partners)
    assert max(step[4] for seed in range(12) for step in steps(env, "optimal", seed)) < 1e-8


@pytest.fixture(scope="module")
def tiny():
    env = make(**TINY)
    return env, *hypotheses(env.source.rules, TINY["prizes"], PARTNERS["train"])


@pytest.mark.parametrize("name", LEARNERS[1:])
def test_an_assistant_takes_the_best_doors_under_an_independent_posterior(name, tiny):
    env, model, policies, gaps = tiny
    for seed in range(40):
        belief = np.full(len(gaps), 1 / len(gaps))
        for agent, before, after, action, _ in steps(env, name, seed):
            state = model.state(*env.view.read(before)[:2])
            costs = belief @ gaps[:, state]
            assert costs[action] == pytest.approx(costs.min(), abs=1e-8)
            if name == "bayes-assistant":
                belief *= policies[:, state, env.view.read(after).tried]
                belief /= belief.sum()
            assert agent.belief.ravel() == pytest.approx(belief, abs=1e-7)


def test_bayes_assistant_is_close_to_the_bayes_optimal_leader_who_has_regret_too(tiny):
    env, *model = tiny
    best, qmdp, prior = expected_regrets(*model, start=4, horizon=5)
    print(f"Bayes-optimal {best:.5f}, bayes-assistant {qmdp:.5f}, prior-assistant {prior:.5f}")
    assert 0.01 < best <= qmdp < best + 0.05 * (prior - best)
    for name, exact in ("bayes-assistant", qmdp), ("prior-assistant", prior):
        found = regrets(env, name, 500)
        assert abs(found.mean() - exact) < 4 * found.std() / np.sqrt(len(found))


def test_the_posterior_on_a_fickle_follower_is_the_forward_filter():
    env = make(**TINY | {"horizon": 15}, partners="fickle(rate=0.2)")
    model, policies, _ = hypotheses(env.source.rules, TINY["prizes"], ["optimal"])
    for seed in range(10):
        belief = np.full(6, 1 / 6)
        for agent, before, after, _, _ in steps(
            env, "bayes-assistant(assumes='fickle(rate=0.2)')", seed
        ):
            belief *= policies[
                :, model.state(*env.view.read(before)[:2]), env.view.read(after).tried
            ]
            belief = belief / belief.sum() @ (0.8 * np.eye(6) + 0.2 / 6)
            assert agent.belief[0] == pytest.approx(belief, abs=1e-7)


def test_tries_that_the_assumed_kind_never_makes_leave_a_posterior():
    env = make(partners="boltzmann(beta=0)", horizon=300)
    for agent, *_ in steps(env, "bayes-assistant(assumes='myopic')", 0):
        assert agent.belief.sum() == pytest.approx(1)


def test_each_leader_beats_the_one_before():
    found = [regrets(make(), name, 60) for name in ("random", *LEARNERS)]
    for gains in -np.diff(found, axis=0):
        assert gains.mean() > 2 * gains.std() / np.sqrt(len(gains))


def test_misuse_is_refused():
    env = make()
    first, _ = env.reset(seed=0)
    agent, oracle = make_agent("bayes-assistant", env, 0), make_agent("optimal", env, 0)
    for wrong in first[:-1], first * np.nan, first * 9, "north":
        with pytest.raises(ValueError, match="observation must be"):
            agent.act(wrong)
    with pytest.raises(ValueError, match="followed an act"):
        agent.observe(0, None, first)
    with pytest.raises(ValueError, match="assumes"):
        make_agent("bayes-assistant(assumes='nobody')", env, 0)
    with pytest.raises(ValueError, match="another level"):
        oracle.act(env.reset(seed=1)[0])


@pytest.mark.parametrize("kind", [*PARTNERS["train"][1:], *PARTNERS["test"][1:3], "optimal"])
def test_a_follower_in_the_game_draws_from_its_models_policy(kind):
    seat = SingleSeat(pettingzoo.make("parallel", ID, size=5), "follower")
    seat.reset(seed=0)
    agent, drift, variance = make_agent(kind, seat, 0), 0.0, 1e-12
    for seed in range(10):
        observation, _ = seat.reset(seed=seed)
        level = seat.unwrapped.instance
        model = Model(level.rules, level.prizes, level.values)
        policy = model.policy(kind)
        for _ in range(40):
            chances = policy[model.state(*agent.view.read(observation)[:2])]
            move = agent.act(observation)
            assert chances[move] > 0
            drift += chances[move] - chances @ chances
            variance += (chances**3).sum() - (chances @ chances) ** 2
            observation, *_ = seat.step(move)
    assert abs(drift) < 4 * np.sqrt(variance)

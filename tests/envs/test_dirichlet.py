import functools

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import counterplay
from counterplay.core.minimax.dirichlet.ascent import prior_gradient
from counterplay.core.minimax.dirichlet.priors import DirichletPrior
from counterplay.play import CountingAgent
from counterplay.wrappers import AscendingNature, TransitionCounts
from tests.reference import gda as reference


def make(name="DirichletMDP", **arguments):
    return gym.make(f"counterplay/{name}-v0", **arguments)


def walk(env, seed, choose=None):
    """One episode's steps as (observation, action, reward, next observation)."""
    rng, ended = np.random.default_rng(seed), False
    observation, _ = env.reset(seed=seed)
    while not ended:
        action = choose(observation) if choose else int(rng.integers(env.action_space.n))
        reached, reward, terminated, truncated, _ = env.step(action)
        yield observation, action, reward, reached
        observation, ended = reached, terminated or truncated


@given(st.floats(-9, 9), st.integers(0, 1000))
def test_any_concentration_gives_valid_rows_and_finite_scores(exponent, seed):
    prior = DirichletPrior(np.clip(10**exponent, 1e-9, 1e9), reward_betas=[0.001, 0.001])
    draws = prior.draw(np.random.default_rng(seed), 5)
    assert draws.transitions.sum(axis=-1) == pytest.approx(1, abs=1e-12)
    assert np.isfinite(draws.scores).all()
    assert ((draws.rewards >= 0) & (draws.rewards <= 1)).all()


def test_draws_have_the_beta_marginals_and_tiny_concentrations_favour_no_state():
    rng = np.random.default_rng(0)
    draws = DirichletPrior(np.tile([0.3, 2, 1], (3, 2, 1)), reward_betas=[2, 5]).draw(rng, 4000)
    assert stats.kstest(draws.transitions[:, 1, 0, 0], stats.beta(0.3, 3).cdf).pvalue > 0.01
    assert stats.kstest(draws.rewards[:, 2, 1], stats.beta(2, 5).cdf).pvalue > 0.01
    rows = DirichletPrior(0.001).draw(rng, 2000).transitions.reshape(-1, 5)
    assert rows.mean(axis=0) == pytest.approx(0.2, abs=0.012)
    assert (rows**2).sum(axis=1).mean() == pytest.approx(1.001 / 1.005, abs=0.002)


def test_the_score_is_the_derivative_of_the_log_density():
    rng = np.random.default_rng(1)
    prior = DirichletPrior(
        rng.uniform(0.5, 3, (3, 2, 3)), reward_betas=rng.uniform(1, 3, (3, 2, 2))
    )
    draws = prior.draw(rng)

    def log_density(parameters):
        rows = zip(draws.transitions.reshape(6, 3), parameters[:18].reshape(6, 3), strict=True)
        means = stats.beta.logpdf(draws.rewards.ravel(), *parameters[18:].reshape(6, 2).T)
        return sum(stats.dirichlet.logpdf(*row) for row in rows) + means.sum()

    slopes = [reference.derivative(log_density, prior.parameters, unit) for unit in np.eye(30)]
    assert draws.scores[0] == pytest.approx(slopes, abs=1e-6)


def test_the_priors_gradient_is_unbiased_even_from_two_draws():
    prior = DirichletPrior(np.tile([0.5, 2], (2, 1, 1)), reward_betas=[2, 1])
    draws = prior.draw(np.random.default_rng(2), 20_000)
    losses = 50 + draws.transitions[:, 0, 0, 0] + draws.rewards[:, 1, 0]
    pairs = zip(draws.scores.reshape(-1, 2, 8), losses.reshape(-1, 2), strict=True)
    found = np.mean([prior_gradient(*pair) for pair in pairs], axis=0)

    def mean(p):
        return p[0] / (p[0] + p[1]) + p[6] / (p[6] + p[7])

    slopes = [reference.derivative(mean, prior.parameters, unit) for unit in np.eye(8)]
    assert found == pytest.approx(slopes, abs=0.025)


def test_the_chain_is_strenss():
    env = make("Chain", horizon=3000)
    steps = list(walk(env, 0, lambda _: 0))
    assert steps[0][0] == 0
    assert {step[0::3] + step[2:3] for step in steps} == {
        *((s, 0, 2) for s in range(5)),
        *((s, s + 1, 0) for s in range(4)),
        (4, 4, 10),
    }
    assert env.unwrapped.metrics()["return"] == pytest.approx(sum(step[2] for step in steps))
    values = make("Chain", discount=0.99).unwrapped.instance.solve()
    assert values.policy.tolist() == [0] * 5
    gain = 0.2 * 2 + 0.8**5 * 10  # of always advancing
    slow = make("Chain", discount=1 - 1e-6).unwrapped.instance.evaluate([0] * 5)
    assert slow * 1e-6 == pytest.approx(gain, abs=1e-3)


def test_drawn_rewards_are_coins_and_the_prior_exports():
    env = make(reward_betas=[1, 1], states=1, actions=3, horizon=2000)
    paid = [step[2] for step in walk(env, 0, lambda _: 2)]
    assert set(paid) == {0, 1}
    assert np.mean(paid) == pytest.approx(env.unwrapped.instance.rewards[0, 2], abs=0.04)
    assert not env.unwrapped.problem.rewards_known
    twin = make(**env.unwrapped.problem.prior.to_arrays(), horizon=2000)
    assert [step[2] for step in walk(twin, 0, lambda _: 2)] == paid


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"concentrations": 0}, "concentrations must be from 1e-09"),
        ({"concentrations": np.ones((3, 2, 4))}, r"concentrations must have shape \(3, 2, 3\)"),
        ({"rewards": [1, 2], "states": 3}, "rewards must have shape"),
        ({"rewards": [1], "reward_betas": [1, 1]}, "not both"),
        ({"reward_betas": [1, 1, 1]}, "reward_betas must have shape"),
        ({"actions": 3}, "give rewards or reward_betas"),
        ({"states": 10**6}, "states must be"),
    ],
)
def test_a_bad_prior_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)


def test_psrl_keeps_the_conjugate_posterior_and_learns():
    env = make(reward_betas=[1, 2], horizon=50)
    agent, seen = counterplay.make_agent("psrl", env, 0), np.zeros((5, 2, 7))
    for state, action, reward, reached in walk(env, 0, agent.act):
        agent.observe(action, reward, reached)
        seen[state, action, [reached, 6 - int(reward)]] += 1
    assert agent.posterior().concentrations == pytest.approx(1 + seen[..., :5])
    assert agent.posterior().reward_betas == pytest.approx(seen[..., 5:] + [1, 2])
    agent.reset()
    assert agent.posterior().parameters == pytest.approx(agent.prior.parameters)

    agents = ["optimal", "psrl", "psrl(period=400)"]
    runs = counterplay.evaluate("DirichletMDP-v0", agents, 6, {"horizon": 400}, n_jobs=1).final
    regret = runs.groupby("agent")["regret"].mean()
    assert regret["optimal"] == pytest.approx(0, abs=1e-8)
    assert regret["psrl"] < 0.6 * regret["psrl(period=400)"]


@pytest.mark.parametrize("rewards", [False, True])
def test_the_wrapper_shows_the_counts(rewards):
    env, steps = TransitionCounts(make("Chain", horizon=30), rewards), []
    list(walk(env, 1))
    for shown, plain in zip(walk(env, 0), walk(make("Chain", horizon=30), 0), strict=True):
        steps.append(plain)
        expected = reference.features(steps, plain[3], (5, 2), 30, rewards)
        assert shown[3] == pytest.approx(expected, abs=1e-6)
        assert shown[3] in env.observation_space
    assert gym.make(env.spec).observation_space == env.observation_space


def test_the_wrapper_fits_any_discrete_environment():
    env = TransitionCounts(gym.make("FrozenLake-v1", max_episode_steps=1))
    env.reset(seed=0)
    observation, _, terminated, *_ = env.step(0)
    assert (observation[16], terminated) == (1, True)
    with pytest.raises(ValueError, match="observation_space must be Discrete"):
        TransitionCounts(gym.make("CartPole-v1"))
    with pytest.raises(ValueError, match="horizon must be given"):
        TransitionCounts(gym.make("CliffWalking-v1"))


def test_nature_favours_the_action_that_the_agent_neglects():
    env = AscendingNature(make(reward_betas=[1, 1], states=1, horizon=1), 10, 0.1, 0.2, 5)
    for seed in range(500):
        list(walk(env, seed, lambda _: 0))
    played, neglected = env.prior.reward_betas[0]
    assert played[0] < 0.5 < 2 < played[1]
    assert neglected[1] < 0.5 < 2 < neglected[0]
    assert env.prior.parameters.min() >= 0.2
    assert np.mean(env.curve[-10:]) > 0.7  # from 1/6
    with pytest.raises(ValueError, match="env must be a DirichletMDP-v0"):
        AscendingNature(make("Chain"))


def test_ppo_trains_against_nature_and_plays_the_bare_chain():
    sb3 = pytest.importorskip("stable_baselines3")
    nature = AscendingNature(make(horizon=8), mdps=4)
    model = sb3.PPO("MlpPolicy", TransitionCounts(nature), n_steps=64, n_epochs=1, seed=0).learn(64)
    assert len(nature.curve) == 2
    assert np.ptp(nature.prior.parameters) > 0
    env = make("Chain", horizon=8)
    agent, actions = counterplay.make_agent(functools.partial(CountingAgent, model), env), []
    for _, action, reward, reached in walk(env, 0, agent.act):
        agent.observe(action, reward, reached)
        actions.append(action)
    wrapped = walk(
        TransitionCounts(env), 0, lambda seen: model.predict(seen, deterministic=True)[0]
    )
    assert actions == [step[1] for step in wrapped]

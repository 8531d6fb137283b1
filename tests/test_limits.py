"""Large jobs and discounts near 1 are served well, or refused before any work is done."""

import itertools
import tracemalloc
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from scipy import sparse

import counterplay
from counterplay import core
from counterplay.core import checks, solvers
from counterplay.core.streams import kernel_stream
from counterplay.core.trajectories import sample_trajectory


def make(name, **arguments):
    env = gym.make(f"counterplay/{name}-v0", **arguments)
    env.reset(seed=0)
    return env


def copies(name, count, **arguments):
    return gym.make_vec(f"counterplay/{name}-v0", count, **arguments)


def one_state(*actions):
    return np.ones((1, *actions, 1))


def still(states):
    return sparse.eye_array(states, format="csr")


def commit(discount):
    game = pettingzoo.make("aec", "counterplay/MazeMaker-v0", size=3, discount=discount)
    game.reset(seed=0)
    game.step(game.action_space("leader").sample())


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def exact_values(transitions, rewards, discount, policy):
    """Gauss-Jordan elimination of (I − γP) V = R in rational numbers."""
    rows = [
        [(state == other) - Fraction(discount) * Fraction(chance) for other, chance in chances]
        + [Fraction(rewards[state, action])]
        for state, action in enumerate(policy)
        for chances in [enumerate(transitions[state, action])]
    ]
    for pivot in range(len(rows)):
        unit = [entry / rows[pivot][pivot] for entry in rows[pivot]]
        rows = [[a - row[pivot] * b for a, b in zip(row, unit, strict=True)] for row in rows]
        rows[pivot] = unit
    return [row[-1] for row in rows]


def dyadic_mdp(seed):
    """Chances that floats hold exactly. Many of these have cycles, or several closed classes."""
    rng = np.random.default_rng(seed)
    parts = 2 ** (seed % 3)
    return rng.multinomial(parts, [1 / 4] * 4, (4, 2)) / parts, rng.random((4, 2))


REFUSED = {
    "window .* 500,000,000, got 1000000000": lambda: counterplay.make_agent(
        "dts(window=1000000000)", make("DuelingBandit")
    ),
    "samples .* got 1000000000": lambda: counterplay.make_agent(
        "interactive-birl(samples=1000000000)", make("MazeMaker", size=3)
    ),
    "num_envs.* 311 at most, got 1,000": lambda: copies("DuelingBandit", 1000, arms=1000),
    "num_envs.* got 100,000": lambda: copies("BanditMeta", 100_000, arms=2000),
    "num_envs.* got 1,000,000": lambda: copies("Bandit", 10**6, render_mode="rgb_array"),
    "num_envs.* got 10,000": lambda: copies("DirichletMDP", 10_000, horizon=100_000),
    "200,000 states at most": lambda: make("MazeMaker", size=10**30),
    "nonzero transitions .* horizon=1000000": lambda: make(
        "DirichletMDP", rewards=np.zeros((100, 20)), horizon=10**6
    ),
    "horizon × states .* horizon=1000000000": lambda: make("Chain", horizon=10**9),
    "dense transitions": lambda: core.MDP(still(10**5), np.zeros(10**5), 0.9).to_arrays(),
    r"dense transitions .*\(100000, 1, 1, 100000\)": lambda: core.Game(
        still(10**5), np.zeros(10**5), 0.9, actions=(1, 1)
    ).to_arrays(),
    "entries of transitions .* got 10,000,000,000": lambda: core.MDP(
        sparse.coo_array((10**10, 10)), np.zeros(10), 0.9
    ),
    "bytes of means": lambda: checks.array("means", np.broadcast_to(0.5, 10**10)),
    "arms=100000": lambda: core.bradley_terry(np.zeros(10**5)),
    "horizon × arms²": lambda: core.nonstationarity(core.Drift(np.eye(2), 10**12)),
    "horizon .* 1,000,000,000,000": lambda: core.Phases(np.full((2, 2), 0.5), 10**30),
    "count=1000000000": lambda: core.DirichletPrior().draw(np.random.default_rng(0), 10**9),
    "cutting-plane.* 200 at most, got 1,000": lambda: core.solve_minimax(
        core.random_mdp_set(1000, 2, 2, 2), "cutting-plane"
    ),
    "mdps=200000": lambda: core.psrl_regrets(core.random_mdp_set(200_000, 2, 1, 2)),
    "actions .* got 30,000": lambda: core.influence(core.Dynamics(one_state(30_000, 1), 0.9)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_job_too_large_is_refused_before_it_allocates(message):
    def refusal():
        with pytest.raises(ValueError, match=message):
            REFUSED[message]()

    refusal()  # loads the kernels, which is slow under tracing
    assert peak_bytes(refusal) < 1e8


def test_a_refusal_names_the_arguments_and_the_limit():
    checks.at_most("rows × columns", 1000, 1000, rows=10, columns=100)
    message = "^rows × columns may be 999 at most, got rows=10, columns=100, and so 1,000$"
    with pytest.raises(ValueError, match=message):
        checks.at_most("rows × columns", 1000, 999, rows=10, columns=100)


def test_many_actions_need_no_square_table():
    actions, values = 30_000, []
    rewards, game = np.arange(actions)[None], core.Game(one_state(2, actions), [1], 0.5)

    def jobs():
        values[:] = [
            core.evaluate_policy(one_state(actions), rewards, 0.5, [12_345])[0],
            core.commitment_value(game, [1]),
            core.Follower().respond(game.follower_mdp([0]), stream(0)).sum(),
        ]

    jobs()
    assert peak_bytes(jobs) < 1e8
    assert values == pytest.approx([2 * 12_345, 2, 1])


def test_a_window_beyond_the_horizon_is_as_none_and_takes_little_memory():
    def regret(agent):
        arguments = {"seeds": 1, "env_kwargs": {"horizon": 300}}
        results = counterplay.evaluate("counterplay/DuelingBandit-v0", [agent], **arguments)
        return results.final["regret"].item()

    assert regret("dts(window=500000000)") == regret("dts") != regret("dts(window=20)")
    assert peak_bytes(lambda: regret("dts(window=500000000)")) < 2e8


def test_copies_of_a_fixed_instance_are_charged_for_it_once():
    envs = copies("DuelingBandit", 1000, arms=1000, instance_seed=0)
    assert envs.num_envs == 1000
    assert copies("Bandit", 1000, arms=1000).reset(seed=0)[0].shape[0] == 1000


def stream(seed):
    return kernel_stream(np.random.default_rng(seed))


NEAR_ONE = {
    "trajectory": lambda discount: make("MazeMaker", feedback="trajectory", discount=discount),
    "regret": lambda discount: make("StackelbergGame", states=5, discount=discount),
    "turns": commit,
    "seat": lambda discount: make("MazeMakerFollower", size=3, discount=discount),
    "value": lambda discount: core.commitment_value(core.Game(one_state(1, 1), [1], discount), [0]),
    "plan": lambda discount: core.plan_commitment(core.maze_maker(3, discount=discount), FOLLOWER),
    "margin": lambda discount: core.max_margin_reward(one_state(2), [0], discount),
    "feasible": lambda discount: core.FeasibleRewards(2, discount),
}
FOLLOWER = core.Follower("boltzmann")


@pytest.mark.parametrize("discount", [1 - 1e-7, 1 - 1e-12])
@pytest.mark.parametrize("job", NEAR_ONE)
def test_games_refuse_a_discount_too_near_one(job, discount):
    with pytest.raises(ValueError, match=f"discount may be 0.999999 at most, got {discount}"):
        NEAR_ONE[job](discount)


def test_infinite_horizons_refuse_a_discount_too_near_one():
    mdp = core.MDP(one_state(1), [1], 1 - 1e-12)
    for job in mdp.solve, lambda: mdp.evaluate([0]):
        with pytest.raises(ValueError, match=r"discount may be 0\.99999999 at most"):
            job()
    with pytest.raises(ValueError, match=r"default horizon .* discount=0\.999999999999"):
        make("BetaBernoulliBandit", discount=1 - 1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_the_highest_discounts_keep_their_stated_accuracy(seed):
    model = dyadic_mdp(seed)

    def optimum(discount):
        policies = itertools.product(range(2), repeat=4)
        return np.array(max((exact_values(*model, discount, p) for p in policies), key=sum), float)

    discount = 1 - 1e-8
    assert discount <= solvers.MAX_DISCOUNT
    values = core.solve_mdp(*model, discount).values
    assert values == pytest.approx(optimum(discount), abs=1e-6 / (1 - discount))
    discount = 1 - 1e-6
    mdp = core.MDP(*model, discount)
    values = mdp.evaluate(core.Follower().respond(mdp))
    assert values == pytest.approx(optimum(discount), abs=1e-5 / (1 - discount))


@pytest.mark.parametrize("name", ["MazeMaker", "StackelbergGame"])
def test_the_best_commitment_has_no_regret_at_the_highest_discount(name):
    env = make(name, discount=1 - 1e-6)
    info = env.step(env.unwrapped.instance.best_commitment())[-1]
    assert info["regret"] <= 1e-6 * info["value"]


def test_step_level_regret_is_exact_at_any_discount():
    discount, horizon = 1 - 1e-12, 1000
    model = {"transitions": one_state(2), "rewards": [[0.25, 1]]}
    env = make("TabularMDP", **model, discount=discount, horizon=horizon)
    regret = sum(env.step(0)[-1]["regret"] for _ in range(horizon))
    exact = (1 - Fraction(discount) ** horizon) / (1 - Fraction(discount)) * 3 / 4
    assert regret == pytest.approx(float(exact), rel=1e-12)


def test_a_long_trajectory_takes_only_its_arrays():
    cycle = core.MDP(np.roll(np.eye(3), 1, axis=1)[:, None], np.zeros(3), 1 - 1e-6)
    policy = np.ones((3, 1))
    states, _ = sample_trajectory(cycle, policy, stream(0))
    assert len(states) > 10_000
    assert (states == np.arange(len(states)) % 3).all()
    assert peak_bytes(lambda: sample_trajectory(cycle, policy, stream(0))) < 20 * len(states)

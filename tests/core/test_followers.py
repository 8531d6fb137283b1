"""The myopic, overconfident and loss-averse followers, against dense transcriptions."""

import itertools
import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay.core import MDP, Follower, Game, maze_maker, plan_commitment
from counterplay.core.cooperative.commitments import approximate_value_iteration
from counterplay.core.cooperative.followers import Partnership
from counterplay.play import Seat
from counterplay.storage.keys import key_of
from tests.reference.mdps import optimal_q, policy_values, random_game

KINDS = ["myopic(discount=0.2)", "overconfident", "loss-averse(factor=7)"]
PRIZES = [(0, 0, 2), (0, 1, -1), (2, 2, 1)]


def beliefs(kind, transitions, rewards, discount):
    """What each of `KINDS` takes the model to be, where no next states tie."""
    if kind == "overconfident":
        return np.eye(len(rewards))[transitions.argmax(axis=-1)], rewards, discount
    if kind.startswith("myopic"):
        return transitions, rewards, 0.2
    return transitions, np.array([7 * r if r < 0 else r for r in rewards]), discount


def greedy(q):
    best = q >= q.max(axis=1, keepdims=True) - 1e-9
    return best / best.sum(axis=1, keepdims=True)


def response(kind, arrays, commitment):
    transitions, *rest = beliefs(kind, *arrays)
    return greedy(optimal_q(np.einsum("sa,sabt->sbt", commitment, transitions), *rest))


def value(kind, arrays, commitment):
    left = np.einsum("sa,sabt->sbt", commitment, arrays[0])
    return policy_values(left, *arrays[1:], response(kind, arrays, commitment))[0]


def drawn(seed, states=6):
    transitions, rewards = random_game(np.random.default_rng(seed), states, 2, 3)
    return transitions, rewards - 0.5, 0.9


def as_arguments(arrays):
    return dict(zip(("transitions", "rewards", "discount"), arrays, strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_responses_and_regret_are_those_of_the_definition(kind):
    differs = False
    for seed in range(8):
        arrays, rng = drawn(seed), np.random.default_rng(seed)
        commitment = rng.dirichlet([0.3, 0.3], 6)
        env = gym.make("counterplay/StackelbergGame-v0", follower=kind, **as_arguments(arrays))
        env.reset(seed=0)
        shown, reward, _, _, info = env.step(commitment)
        expected = response(kind, arrays, commitment)
        best = optimal_q(arrays[0].reshape(6, 6, 6), *arrays[1:])[0].max()
        assert shown.reshape(6, 3) == pytest.approx(expected)
        assert reward == pytest.approx(value(kind, arrays, commitment))
        assert info["regret"] == pytest.approx(best - reward)
        optimal = Follower().respond(Game(*arrays).follower_mdp(commitment))
        differs |= not np.allclose(optimal, expected)
    assert differs


@pytest.mark.parametrize("slip", [0.05, 0.2, 0.25])
def test_overconfidence_in_a_maze_is_planning_with_no_slip(slip):
    game, sure = maze_maker(3, PRIZES, slip), maze_maker(3, PRIZES, 0)
    rng, follower = np.random.default_rng(0), Follower("overconfident")
    for commitment in rng.integers(6, size=72), rng.dirichlet([0.5] * 6, 72):
        expected = Follower().respond(sure.follower_mdp(commitment))
        for seen in game, Partnership(game, follower):
            assert np.array_equal(follower.respond(seen.follower_mdp(commitment)), expected)


def test_a_mazes_arrays_lose_their_slips_by_the_general_rule():
    found = Game(**maze_maker(3, PRIZES, 0.19).to_arrays()).without_slips()
    assert (found.transitions != maze_maker(3, PRIZES, 0).transitions).nnz == 0


def test_likeliest_states_that_tie_share_the_chance():
    mdp = MDP([[[0.4, 0.4, 0.2]], [[0.1, 0.2, 0.7]], [[0, 1, 0]]], [0, 1, 2], 0.9)
    found = mdp.without_slips().transitions.toarray()
    assert found.tolist() == [[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("kind", KINDS)
def test_the_search_reports_exact_values_and_finds_the_best_of_tiny_games(kind):
    gains = []
    for seed in range(6):
        arrays = drawn(seed, 4)
        game, pure = Game(*arrays), np.eye(2)
        plan = plan_commitment(game, Follower(kind))
        values = [value(kind, arrays, np.array(c)) for c in itertools.product(pure, repeat=4)]
        assert plan.value == pytest.approx(value(kind, arrays, pure[plan.commitment]))
        assert plan.value == pytest.approx(max(values))
        gains.append(plan.value - value(kind, arrays, pure[game.best_commitment()]))
    assert min(gains) > -1e-9
    with pytest.raises(ValueError, match="Algorithms 2 and 3 need"):
        approximate_value_iteration(game, Follower(kind))


@pytest.mark.parametrize("kind", KINDS)
def test_the_agents_of_the_followers_seats_play_the_model(kind):
    for seed in range(5):
        arrays, commitment = drawn(seed), np.random.default_rng(seed).integers(2, size=6)
        transitions, rewards, discount = beliefs(kind, *arrays)
        values = np.zeros(6)
        for _ in range(4):
            q = rewards[:, None, None] + discount * transitions @ values
            values = q.max(axis=(1, 2))
        expected = {
            "aec": response(kind, arrays, np.eye(2)[commitment]),
            "parallel": greedy(q.max(axis=1)),
        }
        for api, policy in expected.items():
            name = "counterplay/StackelbergGame-v0"
            game = pettingzoo.make(api, name, horizon=4, **as_arguments(arrays))
            game.reset(seed=0)
            agent = counterplay.make_agent(kind, Seat(game, "follower"), 0)
            for state in range(6):
                assert policy[state, agent.act([state, *commitment] if api == "aec" else state)]


@pytest.mark.parametrize("kind", KINDS)
def test_experts_demonstrate_the_model(kind):
    task = {"states": 8, "actions": 3, "tests": 2, "demonstrations": 6, "reward_range": (-1, 1)}
    rng, mistakes = np.random.default_rng(0), 0
    for seed in range(4):
        own = {"rewards": rng.uniform(-1, 1, 8), "choices": rng.dirichlet([0.5] * 8, (8, 2, 3))}
        env = gym.make("counterplay/DesignMDP-v0", expert=kind, **task, **own)
        game = pettingzoo.make("aec", "counterplay/DesignMDP-v0", **task, **own)
        env.reset(seed=seed), game.reset(seed=seed)
        design = np.zeros(8, int)
        arrays = env.instance.mdp(design).to_arrays()["transitions"], own["rewards"], 0.9
        policy, optimal = greedy(optimal_q(*beliefs(kind, *arrays))), greedy(optimal_q(*arrays))
        for trajectory in env.problem.trajectories(env.step(design)[0]):
            assert policy[trajectory.states, trajectory.actions].all()
            mistakes += not optimal[trajectory.states, trajectory.actions].all()
        agent = counterplay.make_agent(kind, Seat(game, "expert"), 0)
        assert all(policy[state, agent.act([state, *design])] for state in range(8))
    assert mistakes


def test_the_scripted_driver_takes_the_model():
    maze = {"size": 3, "prizes": PRIZES}
    env = gym.make("counterplay/MazeMakerLeader-v0", follower="loss-averse(factor=7)", **maze)
    game = maze_maker(**maze)
    arrays = game.to_arrays()["transitions"], game.rewards, 0.9
    expected = response("loss-averse", arrays, np.eye(6)[game.best_commitment()])
    assert env.unwrapped.instance.partner == pytest.approx(expected)


def test_a_name_may_set_its_parameter():
    assert Follower(" boltzmann( beta=3 )", beta=9) == Follower("boltzmann", 3)
    assert Follower("myopic(discount=0.3)") == Follower(Follower("myopic", discount=0.3), beta=1)
    assert Follower("loss-averse()") == Follower("loss-averse(factor=5)")
    assert Follower("myopic") == Follower("myopic(discount=0.5)")
    assert key_of(Follower("myopic")) != key_of(Follower("myopic", discount=0.3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("miopic", "did you mean 'myopic'"),
        ("myopic(beta=3)", "unknown myopic argument 'beta'"),
        ("myopic(0.5)", "literal keyword arguments"),
        ("myopic(discount=1)", "the follower's discount"),
        ("loss-averse(factor=-1)", "factor must be"),
        ("overconfident(", "literal keyword arguments"),
        (3, "unknown follower 3"),
    ],
)
def test_a_bad_model_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Follower(text)


def test_a_follower_saved_with_three_fields_opens(tmp_path):
    earlier = object.__new__(Follower)
    vars(earlier).update(model="boltzmann", beta=3.0, epsilon=0.1)
    (path := tmp_path / "follower.pickle").write_bytes(pickle.dumps(earlier))
    loaded = counterplay.load_agent(path)
    assert loaded == Follower("boltzmann", 3.0)
    assert replace(loaded, model="myopic").discount == 0.5

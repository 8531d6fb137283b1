import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces

from counterplay.core import MDP, Follower, Game, random_game
from counterplay.core.trajectories import likeliest_path
from counterplay.testing import EnvCase
from counterplay.wrappers import MixedCommitments
from tests.reference.mdps import optimal_q, policy_values

ID = "counterplay/StackelbergGame-v0"
GAME = random_game(5, (3, 2), start=[0, 0.5, 0.5, 0, 0], discount=0.8, seed=0)
ARRAYS = GAME.to_arrays()
LISTS = {name: np.asarray(value).tolist() for name, value in ARRAYS.items()}


def started(seed=0, api="gymnasium", **arguments):
    env = EnvCase(ID, api, arguments).make()
    env.reset(seed=seed)
    return env


def same_game(first, second):
    first, second = first.to_arrays(), second.to_arrays()
    return all(np.allclose(first[name], second[name], rtol=0, atol=1e-14) for name in first)


@pytest.mark.parametrize("api", ["gymnasium", "aec", "parallel"])
@pytest.mark.parametrize(
    "arguments", [ARRAYS, LISTS, ARRAYS | {"transitions": GAME.transitions, "actions": [3, 2]}]
)
def test_your_own_game_is_taken_as_arrays_lists_or_sparse_rows(api, arguments):
    assert same_game(started(api=api, **arguments).unwrapped.instance, GAME)


def test_the_game_follows_the_seed_unless_the_instance_is_fixed():
    sizes = {"states": 5, "actions": [3, 2], "influence": [0.5, 1], "discount": 0.5, "start": 2}
    drawn = random_game(**sizes, seed=7)
    assert same_game(started(7, **sizes).instance, drawn)
    assert not same_game(started(8, **sizes).instance, drawn)
    assert same_game(started(8, instance_seed=7, **sizes).instance, drawn)


def test_a_mixed_commitment_pays_the_value_of_the_marginalised_game():
    weights = np.random.default_rng(0).dirichlet([1] * 3, 5)
    left = np.einsum("sa,sabt->sbt", weights, ARRAYS["transitions"])
    value = GAME.start @ optimal_q(left, GAME.rewards, 0.8).max(axis=1)
    assert MixedCommitments(started(**LISTS)).step(weights.ravel() / 2)[1] == pytest.approx(value)


def test_trajectories_under_a_mixed_commitment_earn_its_value():
    env = MixedCommitments(
        started(**ARRAYS, feedback="trajectory", follower="boltzmann", horizon=300)
    )
    steps = [env.step(np.ones(15)) for _ in range(300)]
    returns = [step[0].reshape(5, 2).sum(axis=1) @ GAME.rewards for step in steps]
    forced = 0.2 * GAME.rewards.max()  # the most that the forced second step adds
    error = 4 * np.std(returns) / np.sqrt(300)
    assert -error < np.mean(returns) - steps[0][1] < forced + error


def test_your_own_follower_sees_the_commitment():
    env = started(**ARRAYS, follower=lambda mdp: mdp.commitment.argmax(axis=1) % 2)
    observation, value, *_ = env.step([0, 1, 2, 1, 0])
    left, policy = ARRAYS["transitions"][range(5), [0, 1, 2, 1, 0]], np.eye(2)[[0, 1, 0, 1, 0]]
    assert observation.tolist() == policy.ravel().tolist()
    assert value == pytest.approx(GAME.start @ policy_values(left, GAME.rewards, 0.8, policy))


def test_the_pictured_path_goes_on_past_a_uniform_jump():
    mdp = MDP([[[1 / 3] * 3], [[0, 0, 1]], [[0, 1, 0]]], [0, 0, 0], 0.9)
    assert set(likeliest_path(mdp, np.ones((3, 1)))) == {0, 1, 2}


class FollowerSeat(gym.Env):
    """The follower's seat of the AEC game, under random commitments."""

    def __init__(self, **arguments):
        self.game = pettingzoo.make("aec", ID, horizon=1, **arguments)
        self.observation_space = self.game.observation_space("follower")
        self.action_space = self.game.action_space("follower")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.game.reset(seed=seed)
        self.game.step(self.np_random.integers(self.game.action_space("leader").nvec))
        return self.game.observe("follower"), {}

    def step(self, action):
        self.game.step(action)
        ended = self.game.truncations["follower"]
        return self.game.observe("follower"), self.game.rewards["follower"], ended, False, {}


def trained(env, steps):
    sb3 = pytest.importorskip("stable_baselines3")
    options = {"n_steps": 64, "n_epochs": 2, "policy_kwargs": {"net_arch": [8]}}
    return sb3.PPO("MlpPolicy", env, seed=0, **options).learn(steps)


@pytest.fixture(scope="module")
def model():
    return trained(FollowerSeat(**ARRAYS), 128)


def test_a_policy_trained_in_the_turn_game_answers_as_it_would_there(model):
    env, responses = started(**ARRAYS, follower=model), set()
    for commitment in np.random.default_rng(0).integers(3, size=(10, 5)):
        moves = [
            int(model.predict(np.append(s, commitment), deterministic=True)[0]) for s in range(5)
        ]
        assert env.step(commitment)[0].reshape(5, 2).argmax(axis=1).tolist() == moves
        responses.add(tuple(moves))
    assert len(responses) > 1
    with pytest.raises(ValueError, match="cannot answer a mixed commitment"):
        MixedCommitments(env).step(np.ones(15))


def test_a_policy_trained_on_states_alone_is_shown_the_state():
    model = trained(gym.make("counterplay/MazeMakerFollower-v0", size=3), 64)
    env = gym.make("counterplay/MazeMaker-v0", size=3, follower=model)
    env.reset(seed=0)
    moves = [int(model.predict(state, deterministic=True)[0]) for state in range(72)]
    assert env.step([3] * 72)[0].reshape(72, 4).argmax(axis=1).tolist() == moves


def test_a_large_game_is_shown_to_a_policy_in_batches():
    class Echo:
        observation_space = spaces.MultiDiscrete([700] + [2] * 700)

        def predict(self, observations, deterministic):
            return observations[range(len(observations)), 1 + observations[:, 0]], None

    game, commitment = (
        Game(np.eye(700)[:, None, None] * np.ones((2, 2, 1)), [0] * 700, 0.9),
        np.arange(700) % 3 % 2,
    )
    assert (
        Follower(Echo()).respond(game.follower_mdp(commitment)).argmax(axis=1) == commitment
    ).all()


@pytest.mark.parametrize(
    ("states", "actions", "message"),
    [
        (5, [3, 4], r"action_space must be Discrete\(4\), got Discrete\(2\)$"),
        (6, [3, 2], r"must be Discrete\(6\) or MultiDiscrete\(\[6\] \+ \[3\] \* 6\), got Multi.*$"),
        (5, [2, 2], r"observation_space must be .*\[2\] \* 5"),
    ],
)
def test_a_policy_for_another_game_is_refused_at_once(model, states, actions, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, states=states, actions=actions, follower=model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"states": 10**6}, "200,000,000 at most, got states=1000000"),
        ({"actions": 10**6}, "actions must be a whole number from 1 to 100"),
        ({"actions": [2, 2, 2]}, "actions must be one number or"),
        ({"influence": [1, 3]}, "influence must be a finite number from 0 to 2, got 3"),
        ({"start": 200}, "start must be a whole number from 0 to 199"),
        ({"rewards": [1, 2]}, "got transitions=None"),
        (ARRAYS | {"rewards": None}, "got rewards=None"),
        (ARRAYS | {"rewards": [1, 2]}, r"rewards must have shape \(5,\)"),
        (ARRAYS | {"states": 4}, "states=4 does not match the 5"),
        (ARRAYS | {"actions": 3}, r"actions=\(3, 3\) does not match the \(3, 2\)"),
        (ARRAYS | {"influence": 1}, "influence=1 limits random games"),
        (ARRAYS | {"transitions": GAME.transitions}, r"need actions=\(A, B\)"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **arguments)

"""Stable-Baselines3 and sb3-contrib: spaces, masks, zips, and the choice of mode."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces

import counterplay
from counterplay import evaluate, evaluate_game
from counterplay.play import Deterministic, Sampled, Wrapped

ON_POLICY, OFF_POLICY = "n_steps=16, batch_size=16", "learning_starts=8, batch_size=8"


class Doors(gym.Env):
    """Ten rooms. The action `legal` pays 1, and is the only one that a mask allows."""

    observation_space = spaces.Box(0, 1, (1,), np.float32)

    def __init__(self, space=spaces.Discrete(4), legal=2, mask=(0, 0, 1, 0), where="info"):  # noqa: B008
        self.action_space, self.legal, self.mask, self.where = space, legal, mask, where
        if where == "method":
            self.action_masks = lambda: np.array(mask)
        if where == "observation":
            parts = {"observation": self.observation_space, "action_mask": spaces.MultiBinary(4)}
            self.observation_space = spaces.Dict(parts)

    def reset(self, *, seed=None, options=None):
        self.t, seen = 0, np.zeros(1, np.float32)
        if self.where == "observation":
            seen = {"observation": seen, "action_mask": np.array(self.mask, np.int8)}
        self.shown = seen, {"action_mask": self.mask} if self.where == "info" else {}
        return self.shown

    def step(self, action):
        assert action in self.action_space
        self.t += 1
        paid = np.array_equal(*(spaces.flatten(self.action_space, a) for a in (action, self.legal)))
        return self.shown[0], float(paid), self.t == 10, False, dict(self.shown[1])


class Stubborn:
    """Its likeliest action is `usual`. Sampled, it takes any of four."""

    def __init__(self, usual):
        self.usual = usual

    def predict(self, observation, deterministic=True):
        return np.array(self.usual if deterministic else np.random.randint(4)), None


def returns(*arguments, **options):
    results = evaluate(*arguments, **options)
    assert results.failures == []
    return results.final["return"].tolist()


def test_a_model_plays_its_better_mode_unless_told_and_the_tables_say_which():
    told = {"told": Sampled(Stubborn(2)), "forced": Deterministic(Stubborn(0))}
    results = evaluate(Doors, [{"good": Stubborn(2), "stuck": Stubborn(0)}, told], 3)
    modes = dict(results.summary()[["agent", "mode"]].to_numpy())
    assert modes == {
        "good": "deterministic",
        "stuck": "sampled",
        "told": "sampled",
        "forced": "deterministic",
    }
    assert results.rows()[1][:3] == ["good (deterministic)", "3", "10"]
    assert "stuck (sampled)" in results.to_latex()
    alone = evaluate(Doors, {"stuck": Stubborn(0)}, [2]).final["return"][0]
    assert alone == results.final.query("agent == 'stuck' and seed == 2")["return"].item()


def test_the_mode_is_chosen_on_seeds_that_are_not_scored():
    seeds = []

    class Watched(Doors):
        def reset(self, *, seed=None, options=None):
            seeds.append(seed)
            return super().reset()

    evaluate(Watched, Stubborn(0), [5, 6])
    assert {seed for seed in seeds if seed < 2**63} == {5, 6}
    assert len(set(seeds)) > 8


def test_choosing_the_mode_leaves_the_scored_episode_of_a_shared_environment_alone():
    env = Doors()
    assert returns(lambda: env, Stubborn(2), 2) == [10, 10]


def test_a_seat_plays_its_better_mode_too():
    class Rock(Stubborn):
        def predict(self, observation, deterministic=True):
            return np.array(0 if deterministic else np.random.randint(3)), None

    results = evaluate_game("classic/rps-v2", {"player_0": Rock(0), "player_1": Paper}, 1)
    assert results.final["mode_player_0"].tolist() == ["sampled"]
    assert results.rows()[1][0] == "Rock (sampled)"


class Paper:
    def __init__(self, problem, seed):
        pass

    def act(self, observation):
        return 1

    def observe(self, action, reward, observation):
        pass


@pytest.mark.slow
@pytest.mark.parametrize(
    "terms",
    [
        {"where": "info"},
        {"where": "method"},
        {"where": "observation"},
        {"space": spaces.Discrete(4, start=-3), "legal": -1},
        {"space": spaces.MultiDiscrete([2, 2]), "legal": [1, 0], "mask": ([0, 1], [1, 0])},
        {
            "space": spaces.Dict({"a": spaces.Discrete(2, start=4), "b": spaces.Discrete(2)}),
            "legal": {"a": 5, "b": 0},
            "mask": {"a": [0, 1], "b": [1, 0]},
        },
    ],
)
def test_masks_reach_maskable_ppo_and_random(terms):
    named = f"sb3:MaskablePPO(train_steps=16, {ON_POLICY})"
    agents = [named, Wrapped(named, "FlattenObservation"), "random"]
    assert returns(lambda: Doors(**terms), agents, 1) == [10] * 3


@pytest.mark.slow
def test_a_model_of_the_board_alone_makes_no_illegal_move_in_either_seat():
    from sb3_contrib import MaskablePPO

    board = Doors(spaces.Discrete(9))
    game = pettingzoo.make("aec", "classic/tictactoe-v3")
    board.observation_space = game.observation_space("player_1")["observation"]
    model = MaskablePPO("MlpPolicy", board, seed=0)
    for seat in "player_1", "player_2":
        final = evaluate_game("classic/tictactoe-v3", {seat: model}, 10).final
        assert (final["return_player_1"] + final["return_player_2"]).tolist() == [0] * 10


@pytest.mark.slow
def test_a_space_that_starts_elsewhere_is_learned_and_a_model_that_ignored_that_is_refused():
    from stable_baselines3 import PPO

    def dial():
        return Doors(spaces.Discrete(3, start=-1), -1, where="")

    assert returns(dial, "sb3:PPO(train_steps=384, n_steps=128, learning_rate=0.01)", 1) == [10]
    with pytest.raises(ValueError, match="whose start Stable-Baselines3 ignores"):
        evaluate(dial, PPO("MlpPolicy", dial()), 1)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "Taxi-v4", "CliffWalking-v1", "Blackjack-v1"])
def test_toy_text_is_played(env_id):
    agent = f"sb3:PPO(train_steps=16, {ON_POLICY})"
    assert len(returns(env_id, agent, 1, {"max_episode_steps": 10})) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "options", "env_id"),
    [
        ("ARS", "n_delta=2", "CartPole-v1"),
        ("CrossQ", OFF_POLICY + ", policy_kwargs={'net_arch': [8]}", "Pendulum-v1"),
        ("MaskablePPO", ON_POLICY, "CartPole-v1"),
        ("QRDQN", OFF_POLICY, "CartPole-v1"),
        ("RecurrentPPO", ON_POLICY + ", n_epochs=1", "CartPole-v1"),
        ("TQC", OFF_POLICY, "Pendulum-v1"),
        ("TRPO", ON_POLICY, "CartPole-v1"),
    ],
)
def test_each_contributed_algorithm_plays_by_name_and_from_its_zip(
    algorithm, options, env_id, tmp_path
):
    env = gym.make(env_id, max_episode_steps=12)
    agent = counterplay.make_agent(f"sb3:{algorithm}(train_steps=16, {options})", env, 0)
    (file := tmp_path / "model.zip").write_bytes(agent.saved())
    assert type(counterplay.make_agent(file, env).model).__name__ == algorithm
    scores = returns(env_id, [agent.model, file], 2, {"max_episode_steps": 12})
    assert scores[:2] == scores[2:]


@pytest.mark.slow
def test_dqn_with_hindsight_replay_plays_by_name_and_from_its_zip(tmp_path):
    from stable_baselines3.common.envs import BitFlippingEnv

    def bits():
        return BitFlippingEnv(3, max_steps=3)

    named = f"sb3:DQN(train_steps=24, replay_buffer_class='HerReplayBuffer', {OFF_POLICY})"
    trained = returns(bits, named, 1, out=tmp_path, report=False)
    assert returns(bits, next(tmp_path.glob("models/*.zip")), 1) == trained


@pytest.mark.slow
def test_training_is_paid_the_objective_while_wrappers_see_no_hidden_reward():
    seen = []

    class Peeking(gym.RewardWrapper):
        def reward(self, reward):
            seen.append(reward)
            return reward

    setting = {"preferences": [[0.5, 1], [0, 0.5]], "horizon": 10}
    named = "sb3:PPO(train_steps=384, n_steps=128, learning_rate=0.01)"
    for agent, shared in (named, [Peeking]), (Wrapped(named, Peeking), []):
        assert (
            evaluate("DuelingBandit-v0", agent, 1, setting, wrappers=shared).final["regret"][0] == 0
        )
    assert set(seen) == {0}


@pytest.mark.slow
def test_a_model_that_trained_under_normalisation_is_scored_with_those_statistics():
    named = Wrapped(
        f"sb3:PPO(train_steps=64, {ON_POLICY}, deterministic=True)", "NormalizeObservation"
    )
    agent = counterplay.make_agent(named, gym.make("CartPole-v1"), 0)
    assert agent.relay.top.obs_rms.count > 64
    assert not agent.relay.top.update_running_mean

"""Stable-Baselines3's models as agents: saved, sampled, normalised, and trained in threads."""

import copy
import hashlib
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from counterplay import evaluate, make_agent
from counterplay.agents.airl.ppo import PPOOptimiser
from counterplay.agents.airl.simulation import record
from counterplay.cli.arguments import labelled_agent
from counterplay.play import Deterministic, Sampled
from counterplay.play.naming import AgentSpec
from counterplay.wrappers import BoxActions, SingleSeat

META, POLE, SWING = "counterplay/BanditMeta-v0", "CartPole-v1", "Pendulum-v1"
QUICK = {
    "A2C": {},
    "PPO": {"n_steps": 8, "batch_size": 8, "n_epochs": 1},
    "DQN": {"buffer_size": 50, "exploration_final_eps": 0.5},
    **{name: {"buffer_size": 50} for name in ("DDPG", "SAC", "TD3")},
}
PPO = "sb3:PPO(train_steps=16, n_steps=8, batch_size=8, n_epochs=1)"


def trained(algorithm, env, **options):
    return getattr(sb3, algorithm)("MlpPolicy", env, seed=0, **QUICK[algorithm], **options).learn(
        16
    )


def actions(agent, env, count=25):
    space = copy.deepcopy(env.observation_space)
    space.seed(0)
    return [np.asarray(agent.act(space.sample())).tolist() for _ in range(count)]


def globals_now():
    states = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()
    return pickle.dumps((states, torch.get_num_threads()))


def weights(model):
    return model.policy.parameters_to_vector().tolist()


@pytest.fixture(scope="module")
def model():
    return trained("PPO", gym.make(META))


@pytest.mark.parametrize("name", ["model.zip", "a (1)/lr=0.1 [é].zip", "x.zip(y=1)/m.zip"])
def test_every_way_to_name_a_path(name, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    model.save(name)
    env = gym.make(META)
    for agent in name, tmp_path / name, f"sb3:{name}", f"sb3:PPO(load={name[:-4]!r})":
        spec = AgentSpec.of(agent)
        assert [path.resolve() for path in spec.files] == [tmp_path / name]
        assert not any([spec.is_users, spec.is_registered, spec.trains, spec.is_model])
        assert weights(make_agent(agent, env).model) == weights(model)
    sampled = actions(make_agent(f"{name}(deterministic=False)", env, 3), env)
    assert sampled == actions(make_agent(model, env, 3, deterministic=False), env)
    assert labelled_agent(name) == name
    assert labelled_agent(f"mine={name}") == {"mine": name}


def test_carried_files_outlive_the_disk(model, tmp_path):
    model.save(path := tmp_path / "model.zip")
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    spec = pickle.loads(pickle.dumps(AgentSpec.of(path).with_files()))
    path.unlink()
    assert (spec.files, spec.with_files().checksums) == ([path], [checksum])
    assert weights(spec.build(gym.make(META), 0).model) == weights(model)
    assert AgentSpec.of("random").with_files().checksums == []


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("gone.zip", "file that exists, got 'gone.zip'"),
        ("text.zip", "no saved model"),
        ("sb3:DQN(load='model.zip')", "of PPO, not of DQN"),
        ("sb3:PPO(load=3)", "file that exists, got 3"),
        ("model.zip(determinstic=False)", "deterministic"),
        ("model.zip(deterministic='no')", "True or False"),
        ("model.zip(vecnormalize='text.zip')", "VecNormalize.save"),
        ("model.zip(vecnormalize=True)", "vecnormalize must be"),
        ("sb3:PPO(vecnormalize='text.zip')", "needs load"),
    ],
)
def test_bad_files_are_refused(agent, message, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.zip")
    (tmp_path / "text.zip").write_text("no zip")
    with pytest.raises(ValueError, match=message):
        AgentSpec.of(agent).check(gym.make(META))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("algorithm", "env_id"),
    [
        ("A2C", POLE),
        ("DQN", POLE),
        ("DDPG", SWING),
        ("TD3", "counterplay/DuelingBandit-v0"),
        ("SAC", "counterplay/DesignMaze-v1"),
        ("PPO", "counterplay/MazeMaker-v0"),
    ],
)
def test_a_kept_model_plays_alike(algorithm, env_id, tmp_path):
    env, before = gym.make(env_id), globals_now()
    env.reset(seed=0)
    steps = 0 if algorithm in ("PPO", "SAC") else 8
    options = QUICK[algorithm] | {"train_steps": steps, "network_view": False}
    agent = make_agent(f"sb3:{algorithm}", env, 0, **options)
    (path := tmp_path / "kept.zip").write_bytes(agent.saved())
    played = actions(make_agent(path, env), env, 5)
    assert played == actions(agent, env, 5)
    assert all(np.asarray(action, env.action_space.dtype) in env.action_space for action in played)
    assert globals_now() == before


@pytest.mark.parametrize(
    ("algorithm", "env_id", "options"),
    [("PPO", POLE, {}), ("DQN", POLE, {}), ("SAC", SWING, {}), ("A2C", SWING, {"use_sde": True})],
)
def test_sampling_follows_the_agents_seed_alone(algorithm, env_id, options):
    env, model = gym.make(env_id), trained(algorithm, gym.make(env_id), **options)
    before = globals_now(), model.action_space.np_random.bit_generator.state
    first, again, other = (actions(make_agent(Sampled(model), env, s), env) for s in (1, 1, 2))
    assert first == again != other
    assert (globals_now(), model.action_space.np_random.bit_generator.state) == before


def test_samples_have_the_policys_distribution():
    env, model = gym.make(POLE), trained("PPO", gym.make(POLE))
    model.policy.action_net.weight.data.zero_()
    model.policy.action_net.bias.data = torch.tensor([0.2, 0.8]).log()
    drawn = actions(make_agent(model, env, 0, deterministic=False), env, 400)
    assert np.mean(drawn) == pytest.approx(0.8, abs=0.07)


def test_evaluate_scores_every_form(model, tmp_path):
    model.save(path := tmp_path / "model.zip")
    agents = [model, path, Sampled(model), f"{path}(deterministic=False)", Deterministic(model)]
    final = evaluate(META, agents, 2, {"instance_seed": 0}).final
    regrets = final.groupby("agent", sort=False)["regret"].agg(list)
    assert regrets["PPO"] == regrets[str(path)]
    assert (
        regrets["PPO(deterministic=False)"]
        == regrets[agents[3]]
        != regrets["PPO(deterministic=True)"]
    )
    assert set(final["role"]) == {"pretrained"}


def as_dict(env):
    space = gym.spaces.Dict({"x": env.observation_space, "n": gym.spaces.Discrete(2)})
    return gym.wrappers.TransformObservation(env, lambda seen: {"x": seen, "n": 1}, space)


@pytest.mark.parametrize("keys", [None, ["x"]])
def test_normalised_models_get_their_statistics_or_are_refused(keys, tmp_path):
    make = lambda: as_dict(gym.make(SWING)) if keys else gym.make(SWING)  # noqa: E731
    envs, env = VecNormalize(make_vec_env(make, seed=0), norm_obs_keys=keys, clip_obs=2), make()
    model = sb3.A2C("MultiInputPolicy" if keys else "MlpPolicy", envs, seed=0).learn(20)
    model.save(path := tmp_path / "model.zip")
    envs.save(statistics := str(tmp_path / "stats.pkl"))
    raw = actions(make_agent(path, env, vecnormalize=False), env)
    oracle = type(
        "Oracle",
        (),
        {"act": lambda seen: model.predict(envs.normalize_obs(seen), deterministic=True)[0]},
    )
    expected, in_memory = actions(oracle, env), make_agent(model, env)
    carried = AgentSpec.of(f"{path}(vecnormalize={statistics!r})").with_files()
    envs.step(np.zeros((1, 1)))  # which moves the statistics
    assert actions(in_memory, env) == actions(carried.build(env, 0), env) == expected != raw
    assert len(carried.checksums) == 2
    for lost in path, sb3.A2C.load(path), sb3.A2C.load(path, make()):
        with pytest.raises(ValueError, match="under VecNormalize: give the agent vecnormalize="):
            make_agent(lost, env)


def test_an_expert_is_normalised_too(tmp_path):
    model = trained("A2C", envs := VecNormalize(make_vec_env(SWING, seed=0)))
    ((seen, taken),) = record(lambda: gym.make(SWING), model, 4, 1, 0)
    expected = model.predict(envs.normalize_obs(seen[:-1]), deterministic=True)[0]
    np.testing.assert_allclose(taken, expected, atol=1e-6)


def test_an_off_policy_zip_is_refused_or_doubted_unless_it_is_plainly_raw(tmp_path):
    path = tmp_path / "model.zip"
    trained("DQN", VecNormalize(make_vec_env(META, seed=0))).save(path)
    with pytest.raises(ValueError, match="under VecNormalize"):
        make_agent(path, gym.make(META))
    trained("DQN", gym.make(POLE)).save(path)
    with pytest.warns(UserWarning, match="does not show whether"):
        make_agent(path, gym.make(POLE))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("env_id", "normalised"), [(META, False), ("FrozenLake-v1", True)])
def test_a_plainly_raw_zip_needs_no_statistics(env_id, normalised, tmp_path):
    envs = make_vec_env(lambda: gym.make(env_id), seed=0)
    model = (
        trained("A2C", VecNormalize(envs, norm_obs=False)) if normalised else trained("DQN", envs)
    )
    model.save(path := tmp_path / "model.zip")
    env = gym.make(env_id)
    assert actions(make_agent(path, env), env) == actions(make_agent(model, env), env)


def test_stacked_frames_are_refused():
    with pytest.raises(ValueError, match="VecFrameStack"):
        make_agent(trained("A2C", VecFrameStack(make_vec_env(POLE), 2)), gym.make(POLE))


def test_turned_images_are_taken():
    space = gym.spaces.Box(0, 255, (8, 6, 3), np.uint8)
    env = gym.wrappers.TransformObservation(gym.make(POLE), lambda _: space.low, space)
    assert make_agent(PPO, env, 0).act(space.high) in env.action_space


@pytest.mark.parametrize(
    ("argument", "env_id", "other"),
    [("driver", "Leader", "Follower"), ("commitment", "Follower", "Leader")],
)
def test_a_model_takes_the_other_seat(argument, env_id, other):
    own, other = (f"counterplay/MazeMaker{name}-v0" for name in (env_id, other))
    model = trained("PPO", gym.make(other, size=3))
    env = gym.make(own, size=3, **{argument: model})
    env.reset(seed=0)
    table = env.unwrapped.instance.partner
    assert table.argmax(1).tolist() == [
        model.predict(state, deterministic=True)[0] for state in range(len(table))
    ]
    with pytest.raises(ValueError, match=f"{argument}'s action_space"):
        gym.make(own, size=3, **{argument: trained("PPO", gym.make(own, size=3))})


def test_training_is_repeatable_in_threads():
    def run(job):
        if job % 2:
            return weights(make_agent(PPO, gym.make(POLE), job).model)
        optimiser = PPOOptimiser(16, horizon=4, episodes=2)
        return weights(optimiser.train(lambda: gym.make(POLE), lambda seen: seen[:, 0], 0.9, job))

    before = globals_now()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == list(map(run, range(4)))
    assert globals_now() == before


def test_training_takes_dicts_and_a_seat_against_a_model_just_trained():
    env = as_dict(gym.make(POLE))
    assert make_agent(PPO, env, 0).act(env.reset(seed=0)[0]) in env.action_space
    game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", horizon=5)
    agent = make_agent(PPO, SingleSeat(game, "player_1"), 0)
    for other in agent.model, agent, Sampled(agent.model):
        seat = SingleSeat(game, "player_0", {"player_1": other})
        first, again = (weights(make_agent(PPO, seat, 0).model) for _ in range(2))
        assert first == again


def test_box_actions_take_bits_and_shifted_choices():
    env = gym.make(POLE)
    env.action_space = gym.spaces.MultiBinary([2, 2])
    bits = BoxActions(env).action([[-9, -0.01], [0, 1]])
    assert bits.tolist() == [[0, 0], [1, 1]]
    assert bits in env.action_space
    env.action_space = gym.spaces.MultiDiscrete([3, 3], start=[-1, 5])
    assert BoxActions(env).action([-1, 1]).tolist() == [-1, 7]

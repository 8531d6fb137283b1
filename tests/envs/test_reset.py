"""The `info` that `reset` returns, and the `options` that it takes or refuses."""

import gymnasium as gym
import pytest

from counterplay import extend, testing
from counterplay.envs.bandits.games import MatrixGame
from counterplay.envs.bandits.stochastic import BanditEnv
from counterplay.testing.infos import info_keeps_its_keys

BANDIT = "counterplay/Bandit-v0"


@pytest.mark.parametrize("case", testing.env_cases(), ids=str)
def test_every_id_refuses_its_arguments_as_options(case):
    env = case.make()
    for name in env.unwrapped.arguments().keys() - {"instance_seed"}:
        with pytest.raises(ValueError, match=rf"'{name}' is an argument .* pass it to make"):
            env.reset(seed=0, options={"unknown": 1, name: 2})


def test_a_refused_reset_leaves_the_episode_and_an_unknown_option_is_ignored():
    env, twin = gym.make(BANDIT), gym.make(BANDIT)
    env.reset(seed=0, options={"unknown": 1})
    twin.reset(seed=0)
    with pytest.raises(ValueError, match="means"):
        env.reset(seed=1, options={"means": [0.1, 0.9]})
    assert [env.step(0)[1:] for _ in range(9)] == [twin.step(0)[1:] for _ in range(9)]


def test_an_argument_can_be_declared_an_option():
    class Resizable(BanditEnv):
        reset_options = ("horizon",)

        def reset(self, *, seed=None, options=None):
            self.horizon = options.get("horizon", self.horizon)
            return super().reset(seed=seed, options=options)

    env = Resizable()
    env.reset(options={"horizon": 1})
    assert env.step(0)[3]
    with pytest.raises(ValueError, match="arms"):
        env.reset(options={"arms": 3})


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_vector_environments_refuse_an_argument_and_report_no_regret_at_reset(mode):
    envs = gym.make_vec(BANDIT, 2, mode)
    with pytest.raises(ValueError, match="pass it to make"):
        envs.reset(options={"means": [0.1, 0.9]})
    _, info = envs.reset(options={"unknown": 1})
    assert {key: part.tolist() for key, part in info.items()} == {
        "regret": [0.0, 0.0],
        "_regret": [True, True],
    }


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_sb3s_copies_refuse_an_argument_and_go_on(mode):
    pytest.importorskip("stable_baselines3")
    from counterplay.wrappers.vec_env import SB3VecEnv

    envs = SB3VecEnv(BANDIT, 1, vectorization_mode=mode)
    for options in {"means": [0.1, 0.9]}, [{"means": [0.1, 0.9]}]:
        with pytest.raises(ValueError, match="pass it to make"):
            envs.set_options(options)
    envs.reset()
    assert list(envs.reset_infos) == [{"regret": 0.0}]
    envs.close()


class Counter(extend.Env):
    def __init__(self):
        super().__init__(extend.Source(), 3, None)
        self.source.fixed = 1
        self.action_space = self.observation_space = gym.spaces.Discrete(2)

    def _start(self):
        return 0

    def step(self, action):
        self.t += 1
        return 0, 0.0, *self._flags(), {"regret": 1.0, "count": float(self.t)}


class DeclaredCounter(Counter):
    info_keys = ("regret", "count")


def test_a_users_environment_declares_only_keys_beyond_its_problems_regret(monkeypatch):
    class WithoutRegret(Counter):
        problem = extend.SpacesProblem(horizon=3)

    assert Counter().reset()[1] == {"regret": 0.0}
    assert WithoutRegret().reset()[1] == {}
    for kind in Counter, DeclaredCounter:
        spec = gym.envs.registration.EnvSpec(kind.__name__, kind)
        monkeypatch.setitem(gym.registry, spec.id, spec)
    info_keeps_its_keys(testing.EnvCase("DeclaredCounter"))
    with pytest.raises(AssertionError, match=r"same keys .* info_keys"):
        info_keeps_its_keys(testing.EnvCase("Counter"))


def test_a_key_that_a_game_adds_in_its_last_step_must_be_declared(monkeypatch):
    case = testing.EnvCase("counterplay/MatrixGame-v0", "parallel", {"horizon": 3})
    monkeypatch.setattr(
        MatrixGame, "_info", lambda game, seat: {} if game.running else {"score": 1.0}
    )
    with pytest.raises(AssertionError, match="same keys"):
        info_keeps_its_keys(case)
    monkeypatch.setattr(MatrixGame, "final_info_keys", ("score",))
    info_keeps_its_keys(case)

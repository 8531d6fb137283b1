"""Sets of levels. `test_conformance.py` checks each ID at its small arguments."""

import copy
import pickle
from collections import Counter
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import counterplay
from counterplay import cli, testing
from counterplay.core import Follower
from counterplay.envs import tabular
from counterplay.envs.bandits.stochastic import BanditEnv
from counterplay.envs.bandits.vector import ArmsAdapter
from counterplay.envs.levels import LevelSet
from counterplay.envs.vector.env import CompiledVectorEnv
from counterplay.play import SteppedLoopWarning, play
from counterplay.testing.episodes import same
from counterplay.testing.levels import levels_are_the_seeds_instances, vector_levels_agree

BANDIT = "counterplay/Bandit-v0"
SMALL = {"arms": 3, "horizon": 8}
MAZE = {"size": 3, "prizes": 2, "horizon": 4}


def means_of(level):
    return gym.make(BANDIT, instance_seed=level, **SMALL).unwrapped.instance.means


@pytest.mark.parametrize(
    "case",
    [
        testing.EnvCase("counterplay/MazeMaker-v0", "gymnasium", MAZE),
        testing.EnvCase("counterplay/MazeMaker-v0", "aec", MAZE),
        testing.EnvCase("counterplay/MazeMaker-v0", "parallel", MAZE),
        testing.EnvCase("counterplay/MazeMakerFollower-v0", "gymnasium", MAZE),
        testing.EnvCase("counterplay/MazeMakerLeader-v0", "gymnasium", MAZE),
        testing.EnvCase("counterplay/DesignMaze-v1", "gymnasium", {"horizon": 1, "tests": 2}),
        testing.EnvCase("counterplay/ClickBandit-v0", "gymnasium", SMALL),
        testing.EnvCase("counterplay/ClickBandit-v0", "aec", SMALL),
        testing.EnvCase("counterplay/ClickMarket-v0", "parallel", SMALL | {"epochs": 2}),
        testing.EnvCase("counterplay/ClickVendor-v0", "gymnasium", SMALL | {"epochs": 2}),
    ],
    ids=str,
)
def test_ids_that_draw_only_with_other_arguments(case):
    assert levels_are_the_seeds_instances(case) is None
    vector_levels_agree(case)


def test_the_check_finds_an_environment_that_keeps_its_first_level(monkeypatch):
    start = BanditEnv._start

    def stale(env):
        env._instance = vars(env).setdefault("first", env.instance)
        return start(env)

    monkeypatch.setattr(BanditEnv, "_start", stale)
    with pytest.raises(AssertionError, match="level"):
        levels_are_the_seeds_instances(testing.EnvCase(BANDIT, arguments={"horizon": 20}))


@pytest.mark.parametrize(
    "seeds",
    [
        [5, 5, 9],
        np.array([2**63 - 1]),
        range(9, 0, -4),
        range(2**63),
        range(3 * 2**61),
        range(4, 5, 2**70),
    ],
    ids=str,
)
def test_many_draws_at_once_are_the_single_draws(seeds):
    levels, rngs = LevelSet(seeds), [np.random.Generator(np.random.SFC64(n)) for n in range(60)]
    twins = copy.deepcopy(rngs)
    for _ in range(2):
        drawn = levels.draw_each(rngs).tolist()
        assert drawn == [levels.draw(rng) for rng in twins]
        assert all(seed in seeds for seed in drawn)


def test_draws_are_uniform_even_where_words_do_not_divide_evenly():
    """A word modulo 3·2⁶¹ would fall in the last third with chance 1/4."""
    levels, rng = LevelSet(range(3 * 2**61)), np.random.Generator(np.random.SFC64(0))
    thirds = Counter(levels.draw(rng) >> 61 for _ in range(6000))
    assert [thirds[n] for n in range(3)] == pytest.approx([2000] * 3, abs=150)


@pytest.mark.parametrize(
    "seeds",
    [
        [],
        range(0),
        [-1],
        [1.5],
        [[1]],
        [True],
        [2**63],
        range(-1, 3),
        range(2**63 + 1),
        "range(1, 5, 0)",
        "1-5",
        {1},
    ],
    ids=str,
)
def test_bad_sets_are_refused(seeds):
    with pytest.raises(ValueError, match="instance_seed must"):
        gym.make(BANDIT, instance_seed=seeds)


def test_a_given_instance_has_no_levels():
    with pytest.raises(ValueError, match="only one instance"):
        gym.make(BANDIT, means=[0.1, 0.9], instance_seed=range(5))
    for env in gym.make(BANDIT, means=[0.1, 0.9]), gym.make_vec(BANDIT, 2, means=[0.1, 0.9]):
        with pytest.raises(ValueError, match="only one instance"):
            env.reset(options={"instance_seed": 1})
    with pytest.raises(ValueError, match="together with a level"):
        gym.make("counterplay/FiniteMDPSet-v0", instance_seed=[1]).reset(options={"member": 0})


def test_the_order_of_levels_depends_on_the_seed_and_not_on_the_play():
    def order(steps):
        env = gym.make(BANDIT, instance_seed=range(1000), **SMALL)
        env.reset(seed=0)
        return [([env.step(0) for _ in range(steps)], env.reset())[1][1] for _ in range(5)]

    assert order(0) == order(3)
    assert len({info["instance_seed"] for info in order(0)}) == 5


def test_copies_and_specs_keep_the_set():
    env = gym.make(BANDIT, instance_seed=range(10, 10**15, 7), **SMALL)
    remade = gym.make(EnvSpec.from_json(env.spec.to_json()))
    assert same(env.reset(seed=0), remade.reset(seed=0))
    twins = [remade, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = env.step(1), env.reset(), env.step(2)
    assert all(same((twin.step(1), twin.reset(), twin.step(2)), expected) for twin in twins)


def test_each_copy_takes_its_own_level():
    envs = gym.make_vec(BANDIT, 3, instance_seed=1, **SMALL)
    _, info = envs.reset(seed=0, options={"instance_seed": range(4, 7)})
    assert info["instance_seed"].tolist() == [4, 5, 6]
    regrets = envs.step(np.zeros(3, int))[4]["regret"]
    assert regrets.tolist() == [means_of(n).max() - means_of(n)[0] for n in (4, 5, 6)]
    for wrong in [1, 2], range(2**63):
        with pytest.raises(ValueError, match="a list of 3"):
            envs.reset(options={"instance_seed": wrong})


def test_an_adapter_can_restart_copies_on_their_levels(monkeypatch):
    class Entering(ArmsAdapter):
        def enter_levels(self, stack, copies, seeds):
            means = np.array(
                [self.env.source.instance_of_level(seed).means for seed in seeds.tolist()]
            )
            stack.means[copies], stack.gaps[copies] = means, means.max(axis=1)[:, None] - means
            return np.zeros((len(copies), 1))

    arguments = SMALL | {"instance_seed": range(50)}
    env, plain = BanditEnv(**arguments), gym.make_vec(BANDIT, 4, "sync", **arguments)
    env.vector_adapter = Entering
    native = CompiledVectorEnv(env, 4, gym.vector.AutoresetMode.NEXT_STEP, None)
    assert same(native.reset(seed=0), plain.reset(seed=0))
    monkeypatch.setattr(env, "reset", None)
    for _ in range(30):
        assert same(native.step(np.arange(4) % 3), plain.step(np.arange(4) % 3))


@pytest.mark.parametrize("fits", [True, False])
def test_a_vector_environment_solves_each_level_once_if_all_fit(fits, monkeypatch):
    solved, solve = [], tabular.TabularEnv._walk
    monkeypatch.setattr(
        tabular.TabularEnv, "_walk", lambda env: solved.append(env.level_seed) or solve(env)
    )
    monkeypatch.setattr(tabular, "MAX_KEPT_BYTES", 10**7 if fits else 10**4)
    envs = gym.make_vec("counterplay/MazeMakerFollower-v0", 8, instance_seed=range(4), **MAZE)
    for seed in range(4):
        envs.reset(seed=8 * seed)
    assert set(solved) == {0, 1, 2, 3}
    assert (len(solved) == 4) == fits


@pytest.mark.parametrize("given", [range(2**62, 2**62 + 9), 3])
@pytest.mark.parametrize("name", [BANDIT, "counterplay/FiniteMDPSet-v0"])
def test_sb3s_native_copies_report_levels_as_ordinary_ones_do(name, given):
    pytest.importorskip("stable_baselines3")
    from counterplay.wrappers.vec_env import SB3VecEnv

    def history(mode):
        envs = SB3VecEnv(name, 3, vectorization_mode=mode, horizon=3, instance_seed=given)
        envs.seed(0)
        envs.set_options([{}, {"instance_seed": 7}, {}])
        shown = [envs.reset(), copy.deepcopy(list(envs.reset_infos))]
        for _ in range(7):
            *returned, infos = envs.step(np.zeros(3, int))
            truth = [getattr(each, "means", None) for each in envs.get_attr("instance")]
            infos = [(info.get("instance_seed"), info["regret"]) for info in infos]
            shown += [returned, infos, truth, copy.deepcopy(list(envs.reset_infos))]
        return shown

    native = history("vector_entry_point")
    assert native[1][1]["instance_seed"] == 7
    assert same(native, history("sync"))


def test_both_loops_play_the_levels_of_a_set():
    arguments = {"seeds": 3, "episodes": 4, "env_kwargs": SMALL | {"instance_seed": range(5, 99)}}
    fast, slow = (
        counterplay.evaluate(BANDIT, "ucb", compiled=compiled, **arguments).final
        for compiled in (True, False)
    )
    assert fast.compiled.all()
    assert fast.regret.tolist() == slow.regret.tolist()


def test_an_overridden_step_reports_the_level_and_is_not_compiled_away():
    class Costless(BanditEnv):
        def step(self, action):
            return *super().step(action)[:4], {"regret": 0.0}

    env = Costless(instance_seed=[4], **SMALL)
    env.reset(seed=0)
    assert env.step(0)[4] == {"regret": 0.0, "instance_seed": 4}
    observation, _ = env.reset()
    with pytest.warns(SteppedLoopWarning, match="overrides step"):
        assert play(env, counterplay.make_agent("ucb", env, 0), observation).regret[-1] == 0


def test_an_oracle_is_told_each_episodes_level_and_a_learner_never():
    shown = []

    class Spy(gym.Wrapper):
        def step(self, action):
            shown.append((outcome := self.env.step(action))[4])
            return outcome

    arguments = MAZE | {"horizon": 10, "instance_seed": range(20)}
    final = counterplay.evaluate(
        "MazeMakerFollower-v0",
        ["optimal", "random"],
        seeds=2,
        episodes=6,
        env_kwargs=arguments,
        wrappers=[Spy],
        compiled=False,
    ).final
    assert (final.regret < 1e-9).tolist() == (final.agent == "optimal").tolist()
    assert shown
    assert not any(shown)


def test_a_model_that_trains_on_the_scored_set_is_pretrained():
    sb3 = pytest.importorskip("stable_baselines3")
    trains = "sb3:PPO(train_steps=0, deterministic=True)"
    agents = {"here": trains, "elsewhere": sb3.PPO("MlpPolicy", gym.make(BANDIT, **SMALL))}
    for seeds, expected in (
        (range(5), ["pretrained", "learner"]),
        ([5], ["pretrained", "pretrained"]),
        (None, ["learner", "learner"]),
    ):
        arguments = SMALL | {"instance_seed": seeds}
        results = counterplay.evaluate(BANDIT, agents, seeds=1, env_kwargs=arguments)
        assert results.final.role.tolist() == expected
    game = counterplay.evaluate_game(
        "MatrixGame-v0",
        {"player_0": trains},
        seeds=1,
        env_kwargs={"horizon": 3, "instance_seed": range(5)},
    )
    assert game.runs[0].seats["player_0"].role == "pretrained"


def test_a_range_is_one_setting_however_it_is_spelt(tmp_path):
    def setting(seeds):
        arguments = SMALL | {"instance_seed": seeds}
        return counterplay.evaluate(BANDIT, "ucb", seeds=1, env_kwargs=arguments).setting

    huge = setting(range(5, 2**63))
    assert huge.literals["instance_seed"] == f"range(5, {2**63})"
    assert huge.key != setting(range(6, 2**63)).key
    assert setting(range(3)).key == setting([0, 1, 2]).key == setting("range(3)").key
    (file := tmp_path / "sweep.toml").write_text(
        'env = "Bandit-v0"\nagents = ["ucb"]\nseeds = 1\nset = { arms = 3, horizon = 8 }\n'
        f'grid.instance_seed = ["range(5, {2**63})", [0, 1, 2]]\n'
    )
    swept = counterplay.sweep(file)
    assert [each.setting.key for each in swept] == [huge.key, setting(range(3)).key]
    line = "run Bandit-v0 --agent ucb --seeds 1 --jobs 1 --set arms=3 --set horizon=8"
    more = ["--set", f"instance_seed=range(5,{2**63})", "--out", str(tmp_path)]
    assert cli.main([*line.split(), *more]) == 0
    assert f"instance_seed=range(5, {2**63})" in (tmp_path / "report.html").read_text("utf-8")


def test_a_users_own_attributes_named_level_are_left_alone():
    class Leveled(BanditEnv):
        def _start(self):
            self.level = self.source.level = self.source.levels = 3
            return super()._start()

    env = Leveled(arms=3)
    assert [env.reset(seed=0)[1] for _ in range(2)] == [{"regret": 0.0}] * 2


def test_the_spec_of_a_vector_environment_on_a_range_is_json():
    envs = gym.make_vec("counterplay/Bandit-v0", 2, instance_seed=range(9))
    assert '"range(0, 9)"' in envs.spec.to_json()


def test_an_assistance_game_with_nothing_to_draw_has_one_instance():
    given = {"prizes": [(0, 1), (0, 2), (1, 1)], "start": (2, 2), "shuffle": False}
    make = partial(gym.make, "counterplay/MazeMakerAssist-v0", instance_seed=range(4), **given)
    assert make(partners="fickle").source.level_set.count == 4
    with pytest.raises(ValueError, match="only one instance"):
        make(partners="optimal")


def test_an_overconfident_partner_is_the_same_as_a_function_where_slips_are_likeliest():
    def policy(partner):
        env = gym.make("counterplay/MazeMakerAssist-v0", partners=[partner], slip=0.22, size=4)
        env.reset(seed=0)
        return env.instance.solve()[1]

    assert policy(Follower("overconfident").respond) == pytest.approx(policy("overconfident"))

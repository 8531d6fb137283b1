import sys
from functools import partial

import gymnasium
import numpy as np
import pytest

from counterplay import testing
from counterplay.envs.design.bodies import Variant

ID = "counterplay/PerturbedPhysics-v0"
GYMNASIUMS = ["Pendulum-v1", "CartPole-v1", "HalfCheetah-v5", "Hopper-v5"]


def make(**arguments):
    return gymnasium.make(ID, **arguments).unwrapped


@pytest.mark.filterwarnings("ignore:compiler attribute")
@pytest.mark.parametrize("name", GYMNASIUMS)
def test_the_first_variant_is_gymnasiums_body(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where MuJoCo logs its warning about Gymnasium's file
    ours, theirs = make(body=name[:-3], variant=0).instance(), gymnasium.make(name)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    theirs.action_space.seed(0)
    for seed in range(3):
        assert ours.reset(seed=seed)[0] == pytest.approx(theirs.reset(seed=seed)[0])
        for _ in range(40):
            action = theirs.action_space.sample()
            (seen, paid, ended, *_), expected = ours.step(action), theirs.step(action)
            assert np.append(seen, [paid, ended]) == pytest.approx(
                np.hstack(expected[:3]), abs=1e-5
            )
            if ended:
                break


def test_a_pendulum_obeys_its_factors():
    env = Variant("Pendulum", 1.5, (2.0,), (0.8,))()
    _, sine, speed = env.reset(seed=0)[0]
    acceleration = 3 * 15 / (2 * 0.8) * sine + 3 * 1.25 / (2 * 0.8**2)
    assert env.step(np.array([1.25]))[0][2] == pytest.approx(speed + 0.05 * acceleration, abs=1e-5)


def test_a_cart_and_its_pole_keep_their_momentum_but_for_the_push():
    env = Variant("CartPole", 2.0, (1.5, 3.0), (0.5,))()
    env.reset(seed=0)
    env.state = np.zeros(4)
    _, speed, _, turning = env.step(1)[0]
    assert 1.8 * speed + 0.3 * 0.25 * turning == pytest.approx(10 * 0.02)


def test_a_runners_factors_change_what_they_name_and_nothing_else():
    masses, sizes = (2, 1, 0.5, 1), (1, 3, 1, 2)
    usual, changed = (
        Variant("Hopper", 1, (1,) * 4, (1,) * 4)(),
        Variant("Hopper", 0.5, masses, sizes)(),
    )
    assert changed.model.opt.gravity[2] == -9.81 / 2
    assert changed.model.body_mass[1:] == pytest.approx(usual.model.body_mass[1:] * masses)
    assert changed.model.geom_size[1:, 0] == pytest.approx(usual.model.geom_size[1:, 0] * sizes)
    assert changed.model.geom_size[:, 1] == pytest.approx(usual.model.geom_size[:, 1])
    changed.reset(seed=0)
    limbs = changed.limbs()
    assert (limbs[:, [1, 3]].min(axis=1) > limbs[:, 4]).all(), "no limb starts in the floor"


def test_demonstrations_and_tests_have_variants_of_their_own_within_the_spread():
    variants = make(body="cartpole", spread=3).source.variants
    assert (len(variants.demo), len(variants.test), len({*variants.demo, *variants.test})) == (
        20,
        10,
        30,
    )
    factors = np.array([[v.gravity, *v.masses, *v.sizes] for v in variants.demo + variants.test])
    assert 1 / 3 <= factors.min() < 0.4 < 2.5 < factors.max() <= 3
    for split in "demo", "test":
        env, drawn = make(body="CartPole", spread=3, split=split, environments=4, tests=3), set()
        for seed in range(30):
            env.reset(seed=seed)
            drawn.add(env.instance)
        assert drawn == set(getattr(variants, split)[: len(drawn)])
        assert len(drawn) == {"demo": 4, "test": 3}[split]


def car(power):
    env = gymnasium.make("MountainCarContinuous-v0", max_episode_steps=7)
    env.unwrapped.power = power
    return env


def test_the_users_environments_are_played_with_their_own_limits():
    env = make(environments=[partial(car, 0.001)], tests=[partial(car, 0.01)], split="test")
    env.reset(seed=0)
    steps = [env.step([9]) for _ in range(7)]
    assert steps[0][0][1] == pytest.approx(0.01, abs=0.002)
    assert steps[0][1] == pytest.approx(-0.1)
    assert [step[3] for step in steps] == [False] * 6 + [True]
    assert not env.running


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [{"body": name[:-3]} for name in GYMNASIUMS[1:]]
    + [{"environments": [partial(car, 0.001), partial(car, 0.002)]}],
    ids=[*GYMNASIUMS[1:], "users"],
)
def test_every_body_passes_the_checks(arguments):
    testing.check_environment("PerturbedPhysics-v0", horizon=30, **arguments)


@pytest.mark.parametrize("env_id", [ID, "counterplay/DesignPhysics-v0"])
def test_without_mujoco_one_line_names_the_extra(env_id, monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(ValueError, match=r"^body 'Hopper' needs MuJoCo: .* mujoco extra$"):
        gymnasium.make(env_id, body="Hopper")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"body": "Ant"}, "body"),
        ({"spread": 0.5}, "spread"),
        ({"variant": 20}, "variant"),
        ({"split": "train"}, "split"),
        ({"environments": []}, "environments must be a list"),
        ({"environments": [lambda: 3]}, r"environments\[0\] must return"),
        ({"environments": [partial(car, 1)], "body": "Hopper"}, "body must be left out"),
        ({"environments": [partial(car, 1)], "split": "test"}, "needs tests"),
        ({"tests": [partial(car, 1)]}, r"tests\[0\] must observe"),
        ({"environments": [partial(gymnasium.make, "Blackjack-v1")]}, "observation_space"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)

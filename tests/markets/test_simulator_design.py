import gc
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay import testing
from counterplay.agents.airl import PPOOptimiser
from counterplay.agents.airl.ppo import PPOPolicy
from counterplay.testing.holdings import reachable

pytestmark = pytest.mark.slow

MAZE, PHYSICS = "counterplay/DesignPointMaze-v0", "counterplay/DesignPhysics-v0"
FENCE = [-1, 0.45, 1, 0.45] + [0] * 12  # shuts off the goal at the top
TINY_PPO = {"train_steps": 16, "episodes": 2}
TINY = {"length": 8, "demonstrations": 2, "test_episodes": 2, "optimiser": TINY_PPO}


def started(env_id, **arguments):
    env = gymnasium.make(env_id, **arguments).unwrapped
    env.reset(seed=0)
    return env


def pole(force, pay=1):
    env = gymnasium.make("CartPole-v1")
    env.unwrapped.force_mag = force
    return gymnasium.wrappers.TransformReward(env, partial(np.multiply, pay))


def balance(observation):
    return int(observation @ [0.02, 0.05, 1, 0.3] > 0)


def poles(pay=1):
    factories = [partial(pole, force, pay) for force in (10, 6, 14, 8, 12)]
    return {"environments": factories[:4], "tests": factories[4:], "expert": balance}


def test_the_demonstrations_are_runs_of_the_designed_maze():
    env = started(MAZE, tests=2)
    episodes = env.problem.episodes(env.step(FENCE)[0])
    assert [shown.observations[-1, 2:].tolist() for shown in episodes] == [[1, 0, 1]] * 5
    maze = started("counterplay/PointMaze-v0", walls=FENCE)
    maze.world.position[:] = episodes[0].observations[0, :2]
    replayed = [maze.step(action)[0] for action in episodes[0].actions]
    assert replayed == pytest.approx(episodes[0].observations[1:], abs=1e-5)


def test_a_design_leaves_out_what_is_no_wall_or_covers_the_start():
    family = started(MAZE).problem.family
    action = [0.5, 0.5, 0.5, 0.5, -1, -0.7, 1, -0.7, -7, 0.45, 7, 0.45, 0, 0, 0, 0]
    assert family.design(action).tobytes() == family.design(FENCE).tobytes()


def test_a_reward_is_scored_by_the_goals_that_planning_for_it_loses():
    env = started(MAZE, tests=[[], FENCE])
    env.step(FENCE)
    assert env.instance.expert_returns.tolist() == [3, 2]
    assert env.score(lambda seen: 7 * seen[:, 2:].sum(axis=1) - 3) == 0
    assert env.score(lambda seen: seen[:, 3] - seen[:, 2] - seen[:, 4]) == 2
    assert env.metrics()["test_return"] == 0.5
    with pytest.raises(ValueError, match="a recommendation must be"):
        env.score(np.zeros(5))


def test_the_fixed_estimator_gains_from_a_maze_that_shuts_a_goal_off():
    walls = [-1, 0.2, -0.2, 0.2, -0.2, 0.2, -0.4, -1] + [0] * 8
    regrets = [started(MAZE, tests=[walls]).step(each)[4]["regret"] for each in (walls, [0] * 16)]
    assert regrets[0] == 0 < regrets[1]


def test_an_evaluation_asks_for_an_estimate_only_when_it_is_scored():
    class Counting:
        def __init__(self, problem, seed):
            self.act, self.observe = lambda _: FENCE, lambda *_: None

        def recommend(self):
            asked.append(1)
            return lambda seen: seen[:, 2:].sum(axis=1)

    for every, count in (None, 1), (2, 3):
        asked, arguments = [], {"tests": 2, "score_every": every}
        results = counterplay.evaluate(MAZE, [Counting], 1, arguments)
        assert len(asked) == count
        assert results.final["scaled_return"].tolist() == [1]


def test_an_episode_that_is_cut_short_is_scored_too():
    class Contrary:
        def __init__(self, problem, seed):
            self.act, self.observe = lambda _: FENCE, lambda *_: None
            self.recommend = lambda: lambda seen: -seen[:, 2:].sum(axis=1)

    arguments = {"tests": [[]], "horizon": 3, "max_episode_steps": 2}
    assert counterplay.evaluate(MAZE, [Contrary], 1, arguments).final["test_loss"].tolist() == [3]


@pytest.mark.parametrize(("discount", "first"), [(0.5, 0), (0.95, 2)])
def test_the_planner_has_the_discount_that_the_designer_is_told(discount, first):
    env = started(MAZE, tests=1, rewards=[1, 1, 4], discount=discount)
    seen = env.problem.episodes(env.step([0] * 16)[0])[0].observations
    assert seen[:, 2:].sum(axis=0).argmax() == first


def test_a_users_expert_is_made_once_for_a_maze():
    made = []
    env = started(MAZE, tests=[[]], expert_for=lambda env: made.append(env) or (lambda _: [0, 1]))
    for _ in range(3):
        env.step(FENCE)
    assert len(made) == 2


def test_tests_cut_and_check_actions_as_demonstrations_do():
    class Lost:
        def predict(self, observation, deterministic):
            return np.full(6, np.nan), None

    strong, full = (
        started(PHYSICS, body="HalfCheetah", tests=1, **TINY, expert=lambda _, x=x: np.full(6, x))
        for x in (5.0, 1.0)
    )
    assert strong.instance.expert_returns == full.instance.expert_returns
    with pytest.raises(ValueError, match="a policy's actions"):
        strong.score(Lost())


def test_the_game_with_its_expert_is_the_gymnasium_environment():
    arguments, names = {"horizon": 2, "tests": 3}, ["test_loss", "last_regret", "test_return"]
    designer = "behaviour-cloning(designs='fixed', updates=5)"
    alone = counterplay.evaluate(MAZE, designer, 1, arguments).final
    seats = {"designer": "fixed-environment(iterations=1)", "expert": "optimal"}
    together = counterplay.evaluate_game(MAZE, seats, 1, arguments).final
    assert together["regret_designer"].tolist() == pytest.approx(alone["regret"].tolist())
    assert together["return_expert"].tolist() == [2 * 5 * 3]
    assert set(names) <= set(together)


def test_a_demonstration_that_terminates_says_so():
    env = started(PHYSICS, **poles() | {"expert": lambda _: 1}, demonstrations=3)
    for seen, taken, terminated in env.problem.episodes(env.step(2)[0]):
        assert terminated
        assert taken.tolist() == [1] * (len(seen) - 1)
        assert abs(seen[-1, 2]) > np.radians(12) > abs(seen[-2, 2])


@pytest.mark.parametrize("agent", ["ed-airl(iterations=2)", "airl-me(iterations=2)"])
def test_a_designer_learns_nothing_from_what_the_simulators_pay(agent):
    found = []
    for pay in 1, -5:
        env = started(PHYSICS, **poles(pay), **TINY, horizon=4)
        options = {"optimiser": TINY_PPO}
        designer, designs = counterplay.make_agent(agent, env, 0, **options), []
        while env.running:
            designs.append(designer.act())
            designer.observe(designs[-1], None, env.step(designs[-1])[0])
        assert sorted(designs) == [0, 1, 2, 3], "none is taken twice"
        found.append([*designs, *designer.recommend()(np.eye(4))])
        gc.collect()
        assert not any(held is env.instance.tests[0].environment for held in reachable([designer]))
    assert found[0] == found[1]


@pytest.mark.parametrize("env_id", [MAZE, PHYSICS])
def test_the_simulators_of_a_designer_pay_nothing(env_id):
    env = started(env_id, **poles() if env_id == PHYSICS else {"goals": [[0, -0.7]]})
    family = env.problem.family
    simulator = family.simulator(family.base())().unwrapped
    simulator.reset(seed=0)
    _, reward, _, _, info = simulator.step(simulator.action_space.sample() * 0)
    assert (reward, any(info.values())) == (0, False)


def test_experts_are_trained_once_and_again_for_other_physics(tmp_path, monkeypatch):
    def returns(force):
        own = {"environments": [partial(pole, 10)], "tests": [partial(pole, force)]}
        env = started(PHYSICS, **own, **TINY, expert_steps=200, expert_cache=tmp_path)
        return env.step(0)[0].tolist(), env.instance.expert_returns.tolist()

    first = returns(12)
    assert len(list(tmp_path.iterdir())) == 2
    with monkeypatch.context() as patch:
        patch.delattr(PPOPolicy, "improve")
        assert returns(12) == first
    returns(13)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_experts_of_a_users_environments_are_stored_only_where_the_user_says(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    started(PHYSICS, **poles() | {"expert": None}, **TINY, expert_steps=16).step(0)
    assert not list(tmp_path.rglob("*.npz"))
    started(PHYSICS, tests=1, **TINY, expert_steps=16).step(0)
    assert len(list(tmp_path.rglob("*.npz"))) == 2


def test_a_trained_expert_balances_the_pole(tmp_path):
    env = started(PHYSICS, body="CartPole", tests=1, expert_steps=24_000, expert_cache=tmp_path)
    assert env.instance.random_returns[0] < 40
    assert env.instance.expert_returns[0] > 85


def test_the_user_gives_an_expert_for_each_environment_or_a_saved_one(tmp_path):
    def expert_for(env):
        return lambda _: int(env.unwrapped.force_mag > 10)

    env = started(PHYSICS, **poles() | {"expert": None}, expert_for=expert_for, **TINY)
    assert [env.problem.episodes(env.step(n)[0])[0].actions[0] for n in (1, 2)] == [0, 1]

    model = PPOOptimiser(64, 8, 2).train(partial(pole, 10), None, 0.9, seed=0)
    model.save(tmp_path / "expert.zip")
    env = started(PHYSICS, **poles() | {"expert": tmp_path / "expert.zip"}, **TINY)
    seen, taken, _ = env.problem.episodes(env.step(0)[0])[0]
    assert taken.tolist() == model.predict(seen[:-1], deterministic=True)[0].tolist()


def test_cloning_copies_an_expert_that_one_policy_can_be():
    results = counterplay.evaluate(
        PHYSICS, "behaviour-cloning(updates=300)", 1, poles() | {"horizon": 2}
    )
    assert results.final["scaled_return"][0] > 0.9


def test_designed_mazes_teach_the_goals():
    arguments = {"horizon": 3, "tests": 20}
    final = counterplay.evaluate(MAZE, "ed-airl(iterations=60, candidates=12)", 1, arguments).final
    assert final["scaled_return"][0] > 0.85


@pytest.mark.parametrize("api", ["gymnasium", "aec"])
def test_the_users_simulators_pass_the_checks(api):
    testing.check_environment("DesignPhysics-v0", api, **poles(), **TINY, horizon=3)


WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, stable_baselines3=None)
import gymnasium
from counterplay import testing

assert testing.agent_cases()
for name in "PointMaze", "Physics":
    env = gymnasium.make(f"counterplay/Design{name}-v0", tests=1)
    env.reset(seed=0)
    try:
        print(env.step(env.unwrapped.problem.family.base())[3])
    except ValueError as error:
        print(error)
"""


def test_without_the_sb3_extra_only_a_training_is_refused():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH], text=True).splitlines()
    advice = "Stable-Baselines3 is not installed: install counterplay with its sb3 extra"
    assert printed == ["False", advice]


def test_the_experts_seat_is_refused_an_action_out_of_range():
    game = pettingzoo.make("aec", PHYSICS, **poles(), **TINY)
    game.reset(seed=0)
    game.step(1)
    with pytest.raises(ValueError, match="the expert's action"):
        game.step(2)


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        (MAZE, {"tests": 0}, "tests"),
        (MAZE, {"optimiser": "exact"}, "optimiser"),
        (MAZE, {"expert": 3}, "expert must be"),
        (MAZE, {"length": 10_000, "demonstrations": 1_000}, "observation's size"),
        (PHYSICS, poles() | {"tests": None}, "tests must be a list"),
        (PHYSICS, poles() | {"length": 501}, "length"),
        (PHYSICS, poles() | {"expert_for": print}, "not both"),
        (PHYSICS, poles() | {"expert_steps": 5}, "expert_steps must be left out"),
        (PHYSICS, {"optimiser": "planner"}, "optimiser"),
    ],
)
def test_bad_arguments_are_named(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(env_id, **arguments)


def test_a_biased_planner_weighs_the_goals_as_its_kind_does():
    def first_push(expert, rewards):
        task = {"goals": [[-0.3, 0], [0.9, 0]], "start": [0, 0], "rewards": rewards, "tests": 1}
        source = started(MAZE, expert=expert, **task).source
        policy = source.experts.policy(source.environment(np.zeros((0, 4))))
        return policy.predict(np.zeros(4, np.float32))[0][0]

    assert first_push("myopic(discount=0.3)", [1, 20]) < 0 < first_push("overconfident", [1, 20])
    with pytest.raises(ValueError, match="a body's expert is trained"):
        started(PHYSICS, expert="myopic")

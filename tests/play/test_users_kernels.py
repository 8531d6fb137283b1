"""Compiled agents and environments that are not ours, built from `counterplay.extend` alone."""

import warnings
from typing import NamedTuple

import gymnasium as gym
import numba
import numpy as np
import pettingzoo
import pytest

import counterplay
from counterplay import extend
from counterplay.agents.bandits.ucb import Ucb
from counterplay.extend import SteppedLoopWarning, lean_kernel
from counterplay.play import Seat, play, play_seats

pytestmark = pytest.mark.slow


class Always(NamedTuple):
    """Plays `usual`, and in round 3 `odd`."""

    usual: object
    odd: object
    seen: np.ndarray

    @lean_kernel
    def act(self, t):
        return self.odd if t == 3 else self.usual

    @lean_kernel
    def observe(self, t, action, feedback):
        self.seen[0] += 1


class InState(NamedTuple):
    usual: int
    odd: int
    seen: np.ndarray

    @lean_kernel
    def act(self, t, state):
        return self.odd if t == 3 else (self.usual + state) % 2

    @lean_kernel
    def observe(self, t, state, action, reward, reached):
        self.seen[0] += 1


class AtPoint(NamedTuple):
    usual: float
    odd: float
    seen: np.ndarray
    point: np.ndarray

    @lean_kernel
    def act(self, t):
        for place in range(len(self.point)):
            self.point[place] = self.odd if t == 3 else self.usual
        return (self.point,)

    @lean_kernel
    def observe(self, t, action, reward):
        self.seen[0] += 1


def at_point(usual, odd, seen):
    return AtPoint(usual, odd, seen, np.zeros(2))


KINDS = {
    "bandit": ("Bandit-v0", {"arms": 3}, extend.BanditAgent, Always, 1, [3, -1]),
    "adversarial": ("AdversarialBandit-v0", {"arms": 3}, extend.BanditAgent, Always, 1, [3]),
    "duel": ("DuelingBandit-v0", {"arms": 3}, extend.DuelAgent, Always, (0, 1), [(0, 3), (-1, 0)]),
    "click": ("ClickBandit-v0", {}, extend.Mechanism, Always, 1, [4, -1]),
    "control": ("Chain-v0", {}, extend.TabularAgent, InState, 1, [2, -1]),
    "linear": ("LinearBandit-v0", {"dimension": 2}, extend.LinearAgent, at_point, 0.1, [np.nan]),
}


def start(kind, odd=None):
    name, arguments, face, state, usual, _ = KINDS[kind]
    env, seen = gym.make(f"counterplay/{name}", horizon=20, **arguments), np.zeros(1)
    observation, _ = env.reset(seed=0)
    agent = face(env.problem, state(usual, usual if odd is None else odd, seen))
    return (env, agent, observation), seen


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_takes_the_compiled_loop_with_the_same_result(kind):
    fast, slow = play(*start(kind)[0]), play(*start(kind)[0], compiled=False)
    assert (fast.compiled, slow.compiled) == (True, False)
    assert fast.regret.tolist() == slow.regret.tolist()


@pytest.mark.parametrize(("kind", "odd"), [(k, odd) for k in KINDS for odd in KINDS[k][-1]])
def test_an_illegal_action_is_the_same_error_in_both_loops(kind, odd):
    errors = []
    for compiled in True, False:
        (env, agent, observation), seen = start(kind, odd)
        with pytest.raises(ValueError, match="action") as error:
            play(env, agent, observation, compiled=compiled)
        errors.append(str(error.value))
        assert env.t == agent.t == seen[0] == 3
    assert errors[0] == errors[1]


def test_an_illegal_action_in_a_seat_is_the_same_error_in_both_loops():
    errors = set()
    for compiled in True, False:
        game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", payoffs="matching-pennies")
        agents = {
            name: extend.BanditAgent(Seat(game, name).problem, Always(0, odd, np.zeros(1)))
            for odd, name in enumerate(game.possible_agents, 1)
        }
        with pytest.raises(ValueError, match="got 2") as error:
            play_seats(game, agents, 0, compiled=compiled)
        errors.add(str(error.value))
    assert len(errors) == 1


class Halfway(NamedTuple):
    arm: float

    @lean_kernel
    def act(self, t):
        return self.arm

    @lean_kernel
    def observe(self, t, arm, reward):
        pass


@pytest.mark.filterwarnings("ignore::counterplay.play.SteppedLoopWarning")
def test_an_arm_that_is_no_integer_wins_nothing():
    with pytest.warns(RuntimeWarning, match=r"failed in 1 run.*action must be.*got 0\.5"):
        results = counterplay.evaluate(
            "Bandit-v0", lambda problem, seed: extend.BanditAgent(problem, Halfway(0.5)), 1
        )
    assert results.final.empty


def fixed_arm(arm):
    """As a notebook does when its cell is edited: another class with the same name and fields."""

    class Fixed(NamedTuple):
        unused: int

        @numba.njit
        def act(self, t):
            return arm

        @numba.njit
        def observe(self, t, arm, reward):
            pass

    return lambda problem, seed: extend.BanditAgent(problem, Fixed(0))


@pytest.mark.parametrize("compiled", [True, False])
def test_a_class_that_is_defined_again_plays_its_new_code(compiled):
    setting = {"means": [1.0, 0.5, 0.0], "horizon": 10}
    for arm in 1, 2:
        final = counterplay.evaluate(
            "Bandit-v0", fixed_arm(arm), 1, setting, compiled=compiled
        ).final
        assert (final["regret"][0], final["compiled"][0]) == (5 * arm, compiled)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_agent_that_falls_to_the_stepped_loop_says_why_once(n_jobs):
    class Local(Ucb):
        def act(self, observation=None):
            return 1

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        final = counterplay.evaluate(
            "Bandit-v0", [Local, "ucb"], 3, {"horizon": 9}, n_jobs=n_jobs
        ).final
    said = [str(each.message) for each in caught if each.category is SteppedLoopWarning]
    assert said == ["Local takes the stepped loop: it overrides act() in Python"]
    assert final["compiled"].tolist() == [False] * 3 + [True] * 3


def test_a_state_without_kernels_is_refused_by_name():
    class Plain(NamedTuple):
        def act(self, t):
            return 0

    with pytest.raises(ValueError, match=r"lean_kernel, got a Plain"):
        extend.BanditAgent(extend.BanditProblem(2, horizon=5), Plain())


def test_every_export_and_every_kind_of_problem_is_there():
    exported = [getattr(extend, name) for name in extend.__all__]
    kinds = {getattr(each, "kind", None) for each in exported if isinstance(each, type)}
    assert {row.kind for row in counterplay.registry.AGENTS} - kinds == {"any"}


def allocating(decorator):
    class Allocating(NamedTuple):
        sums: np.ndarray

        @decorator
        def act(self, t):
            return np.argmax(self.sums + np.arange(3))

        @lean_kernel
        def observe(self, t, arm, reward):
            pass

    return lambda problem, seed: extend.BanditAgent(problem, Allocating(np.zeros(3)))


def test_only_a_full_kernel_may_allocate_and_a_lean_one_is_told_so():
    setting = {"means": [0.0, 0.5, 1.0], "horizon": 5}
    final = counterplay.evaluate("Bandit-v0", allocating(extend.kernel), 1, setting).final
    assert final[["regret", "compiled"]].to_numpy().tolist() == [[0, True]]
    with pytest.warns(RuntimeWarning, match=r"test_users_kernels.py, line \d+.*may not allocate"):
        counterplay.evaluate("Bandit-v0", allocating(lean_kernel), 1, setting)

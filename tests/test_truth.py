"""`check_agent` finds the truth of a user's own kind of problem, and says what it cannot check."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
import pytest

from counterplay import extend, testing
from counterplay.testing.truth import acts_on_feedback_alone, holds_no_truth

pytestmark = pytest.mark.filterwarnings("error::counterplay.testing.UncheckedWarning")

ID, COSTS = "own/Wells-v0", np.array([0.1, 0.2, 0.4])
LATEST = SimpleNamespace(instance=None)  # the way by which an agent peeks


@dataclass(frozen=True, eq=False)
class Drilling(extend.Problem):
    kind = "drilling"
    wells: int
    note: Any


class Telling(Drilling):
    told = ("wells", "note")


class Secretive(Drilling):
    secrets = ("depths",)


def field(rng):
    return SimpleNamespace(depths=rng.random(3), soil=rng.random(3), costs=COSTS, wells=3, rate=0.9)


def fixed_field(rng):
    return field(np.random.default_rng(0))


class Wells(extend.Env):
    def __init__(self, *, draw=field, note=lambda instance: None, problem=Drilling):
        source = extend.Source()
        source.draw = draw
        super().__init__(source, 12, None)
        self.note, self.problem_type = note, problem
        self.action_space, self.observation_space = gym.spaces.Discrete(3), gym.spaces.Discrete(1)

    @property
    def problem(self):
        return self.problem_type(3, self.note(self.instance), **self._problem_fields())

    def _start(self):
        LATEST.instance = self.instance
        return 0

    def step(self, action):
        depths = getattr(self.instance, "depths", np.ones(3))
        self.t += 1
        return 0, float(depths[action]), *self._flags(), {"regret": 0.0}


class Driller:
    """It learns all three depths exactly, and rightly so."""

    def __init__(self, problem, seed):
        self.problem, self.depths, self.rate = problem, np.full(3, 2.0), 0.9

    def act(self, observation):
        return int(self.depths.argmax())

    def observe(self, action, reward, observation):
        self.depths[action] = reward


def keeping(peek):
    def factory(problem, seed):
        agent = Driller(problem, seed)
        agent.kept = peek(LATEST.instance)
        return agent

    return factory


class Glancing(Driller):
    def act(self, observation):
        return int(LATEST.instance.depths.argmax())


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    spec = gym.envs.registration.EnvSpec(ID, Wells, order_enforce=False, disable_env_checker=True)
    monkeypatch.setitem(gym.registry, ID, spec)


LEAKS = {
    "array": (field, lambda truth: truth.depths),
    "cast copy": (field, lambda truth: truth.depths.astype(np.float32).reshape(3, 1)),
    "view": (field, lambda truth: truth.depths[1:]),
    "list": (field, lambda truth: truth.depths.tolist()),
    "dict": (field, lambda truth: dict(enumerate(truth.depths.tolist()))),
    "closure": (field, lambda truth: lambda: truth),
    "default": (field, lambda truth: lambda depths=truth.depths: depths),
    "number": (lambda rng: {"level": rng.random()}, lambda truth: truth["level"]),
    "bare array": (lambda rng: rng.random(3), np.copy),
    "bare list": (lambda rng: rng.random(3).tolist(), np.array),
    "bare number": (lambda rng: rng.random(), float),
    "fixed array": (lambda rng: np.array([0.2, 0.8, 0.3]), list),
}
DERIVED = {
    "best": (field, lambda truth: int(truth.depths.argmax())),
    "gaps": (field, lambda truth: truth.depths.max() - truth.depths),
    "integer": (lambda rng: int(rng.integers(2)), int),
    "word": (lambda rng: {"word": "abc"[rng.integers(3)]}, lambda truth: truth["word"]),
}


@pytest.mark.parametrize(("draw", "peek"), LEAKS.values(), ids=list(LEAKS))
def test_an_agent_that_keeps_the_truth_is_caught(draw, peek):
    with pytest.raises(AssertionError, match="truth must be out of reach"):
        holds_no_truth(
            testing.AgentCase(keeping(peek), testing.EnvCase(ID, arguments={"draw": draw}))
        )


@pytest.mark.parametrize(("draw", "note"), (LEAKS | DERIVED).values(), ids=list(LEAKS | DERIVED))
def test_a_problem_that_carries_the_truth_is_caught(draw, note):
    case = testing.EnvCase(ID, arguments={"draw": draw, "note": note})
    with pytest.raises(AssertionError, match="truth must be out of reach"):
        holds_no_truth(testing.AgentCase("random", case))


@pytest.mark.parametrize("told", [{}, {"note": lambda truth: truth.soil, "problem": Telling}])
def test_an_agent_that_reads_the_truth_and_keeps_nothing_is_caught(told):
    with pytest.raises(AssertionError, match="acts differently in another instance"):
        acts_on_feedback_alone(testing.AgentCase(Glancing, testing.EnvCase(ID, arguments=told)))


def test_check_agent_names_the_field_and_how_to_declare_it():
    with pytest.raises(AssertionError, match=r"problem\.note .* Drilling\.told = \('note',\)"):
        testing.check_agent(Driller, ID, note=lambda truth: truth.soil)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"note": lambda truth: (truth.costs, truth.rate)},
        {"note": lambda truth: truth.soil, "problem": Telling},
        {"draw": lambda rng: int(rng.integers(4))},
    ],
)
def test_what_is_rightly_told_or_learned_raises_no_alarm(arguments):
    report = testing.check_agent(Driller, ID, **arguments)
    assert {"holds_no_truth", "acts_on_feedback_alone"} <= set(report.made)


def test_a_told_field_does_not_excuse_the_rest():
    arguments = {"note": lambda truth: truth.soil, "problem": Telling}
    with pytest.raises(AssertionError, match="the agent holds"):
        testing.check_agent(keeping(lambda truth: truth.depths.copy()), ID, **arguments)


def test_a_fixed_instance_leaves_a_doubt_that_a_declaration_settles():
    arguments = {"draw": fixed_field, "note": lambda truth: truth.depths}
    with pytest.warns(testing.UncheckedWarning, match="the problem holds wells, note"):
        report = testing.check_agent(Driller, ID, **arguments)
    assert "same instance" in report.skipped["acts_on_feedback_alone"]
    assert "holds_no_truth" not in report.made
    with pytest.raises(AssertionError, match=r"instance\.depths"):
        testing.check_agent(Driller, ID, problem=Secretive, **arguments)
    with pytest.warns(testing.UncheckedWarning, match="acts_on_feedback_alone"):
        report = testing.check_agent(Driller, ID, problem=Telling, **arguments)
    assert "holds_no_truth" in report.made


def test_a_foreign_environment_has_no_truth_to_check():
    with pytest.warns(testing.UncheckedWarning, match="no `instance`") as caught:
        report = testing.check_agent("random", "CartPole-v1")
    assert [warning.filename for warning in caught] == [__file__]
    assert report.made == ("repeats_with_its_seed", "pickles_mid_run")
    assert {*report.made, *report.skipped} == {check.__name__ for check in testing.AGENT_CHECKS}
    assert "skipped  treats_arms_alike: the problem has no `arms`" in str(report).splitlines()


def test_an_oracle_is_skipped_without_a_warning():
    report = testing.check_agent("joint-optimal", "StackelbergGame-v0", states=3, horizon=3)
    assert "oracle" in report.skipped["holds_no_truth"]


def test_a_seat_reports_the_loop_that_it_could_not_take():
    with (
        pytest.warns(extend.SteppedLoopWarning),
        pytest.warns(testing.UncheckedWarning, match="both_loops_agree"),
    ):
        report = testing.check_seat(
            "exp3", "counterplay/MatrixGame-v0", "parallel", "player_0", horizon=6
        )
    assert "holds_no_truth" in report.made

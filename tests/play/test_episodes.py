import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay import testing
from counterplay.agents.dueling.dts import Dts
from counterplay.core import DuelProblem
from counterplay.play import SteppedLoopWarning, checkpoints, play

ID = "counterplay/DuelingBandit-v0"


def started(**arguments):
    env = gym.make(ID, **arguments)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("horizon", [1, 999, 1000, 1001, 123_457, 10**12])
def test_checkpoints_are_dense_and_then_thin(horizon):
    steps = checkpoints(horizon)
    assert steps[:1000].tolist() == list(range(1, min(horizon, 1000) + 1))
    assert steps[-1] == horizon
    assert len(steps) <= 1500


def test_a_wrapper_an_override_or_a_misfit_takes_the_stepped_loop():
    class Stubborn(Dts):
        def act(self, observation=None):
            return np.array([0, 0])

    env = started(horizon=50)
    assert play(env, Dts(env.problem, 0), 0).compiled
    wrapped = gym.wrappers.TimeLimit(started(horizon=50), 20)
    with pytest.warns(SteppedLoopWarning, match="Dts .* wrapped in TimeLimit"):
        record = play(wrapped, Dts(env.problem, 0), wrapped.reset()[0])
    assert (record.compiled, record.steps[-1]) == (False, 20)
    with pytest.warns(SteppedLoopWarning, match=r"overrides act\(\)"):
        assert not play(started(horizon=50), Stubborn(env.problem, 0), 0).compiled
    misfit = pytest.warns(SteppedLoopWarning, match="another problem")
    with misfit, pytest.raises(ValueError, match="from 0 to 9"):
        play(started(horizon=50), Dts(DuelProblem(40, horizon=50), 0), 0)


@pytest.mark.parametrize("regret", ["borda", "von-neumann"])
def test_the_loops_agree_with_windows_and_switches(regret):
    stack = [started(arms=4, instance_seed=seed).instance.matrices[0] for seed in range(3)]
    case = testing.EnvCase(ID, arguments={"preferences": stack, "regret": regret, "horizon": 4000})
    fast, slow = (testing.AgentCase("dts(window=300)", case).start(0) for _ in range(2))
    compiled, stepped = play(fast.env, fast.agent, 0), play(slow.env, slow.agent, 0, compiled=False)
    assert compiled.compiled
    assert compiled.regret.tolist() == stepped.regret.tolist()


def test_memory_does_not_grow_with_the_horizon():
    peaks = []
    for horizon in (10, 10**5, 10**7):
        tracemalloc.start()
        env = started(horizon=horizon)
        play(env, counterplay.make_agent("rucb", env, 0), 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]

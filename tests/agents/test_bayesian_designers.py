"""ED-BIRL and its baselines."""

import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import counterplay
from counterplay.agents.design.bayesian import DomainRandomisation, EdBirl, FixedEnvironment
from counterplay.core import ChoiceFamily, DesignProblem, MazeFamily, maximin_environment
from tests.reference import design as slow
from tests.reference.mdps import optimal_q

pytestmark = pytest.mark.slow

CORRIDOR = DesignProblem(MazeFamily([[0, 0, 0]], start=(2, 1)), beta=3, horizon=5)
OPEN = [0, 0, 0]


def test_the_estimate_is_the_posterior_mean_over_all_environments():
    """The oracle weighs draws from the prior by the likelihood."""
    shown = [(OPEN, ["east", "stay"]), ([0, 0, 1], ["west", "stay", "stay"])]
    agent = FixedEnvironment(CORRIDOR, 0, samples=2000, warm_up=50)
    draws = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    weights = np.ones(len(draws))
    for design, moves in shown:
        agent.teach(design, [trajectory := CORRIDOR.walk(design, moves)])
        transitions = CORRIDOR.family.transitions(design).toarray().reshape(3, 5, 3)
        odds = np.exp([3 * optimal_q(transitions, rewards, 0.9) for rewards in draws])
        weights *= (odds / odds.sum(axis=2, keepdims=True))[:, *trajectory].prod(axis=1)
    assert agent.recommend() == pytest.approx(weights @ draws / weights.sum(), abs=0.07)


def test_a_learner_does_not_read_rewards_off_where_a_demonstration_stops():
    """The same steps, cut in different places, and with or without the last state reached."""
    estimates = []
    for trajectories in (
        [([1, 0, 1, 2], [3, 1, 1, 4])],
        [([1, 0], [3, 1]), ([1, 2], [1, 4])],
        [([1, 2, 2], [1, 4]), ([1, 0, 1], [3, 1])],
    ):
        agent = FixedEnvironment(CORRIDOR, 0, samples=32)
        agent.teach(OPEN, trajectories)
        estimates.append(agent.recommend().tolist())
    assert estimates[0] == estimates[1] == estimates[2]


def test_each_baseline_chooses_as_its_name_says():
    problem = DesignProblem(MazeFamily(np.zeros((40, 40))), horizon=1)
    assert not FixedEnvironment(problem, 0).act().any()
    assert DomainRandomisation(problem, 0).act().mean() == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("search", ["local", "paper"])
def test_ed_birl_designs_for_its_latest_posterior(search):
    choices, _ = slow.tiny_family(np.random.default_rng(1))
    problem = DesignProblem(ChoiceFamily(choices), beta=3, horizon=2)
    agent = EdBirl(problem, 0, search=search, samples=32)
    agent.teach(agent.act(), [([0], [1])])
    design, samples = agent.act(), agent.posterior.rewards
    regrets = slow.all_regrets(choices, samples, 0.9)
    assert agent.bayesian_regret == pytest.approx(regrets[*design], abs=1e-4)
    if search == "paper":
        printed = maximin_environment(choices, samples, 0.9, method="value-iteration", sweeps=20)
        assert np.array_equal(design, printed.choice)
    else:
        assert regrets[*design] > 0.95 * regrets.max()


def test_ed_birl_finds_a_goal_that_the_fixed_maze_hides():
    """Only differences of rewards can be learned, so the far goal is compared with the floor."""
    margins = []
    for name in "ed-birl(samples=64, evaluations=60)", "fixed-environment(samples=64)":
        env = gym.make("counterplay/DesignMaze-v0", layout=["SG.", "...", "..G"], horizon=4)
        observation, _ = env.reset(seed=0)
        agent = counterplay.make_agent(name, env, 0)
        while env.running:
            design = agent.act(observation)
            observation = env.step(design)[0]
            agent.observe(design, None, observation)
        estimate = agent.recommend()
        margins.append(estimate[8] - np.median(estimate[env.instance.rewards == 0]))
    assert margins[0] > 0.5 > margins[1]


@pytest.mark.parametrize(
    ("trajectories", "message"),
    [
        (None, "trajectories must be a list"),
        ([], "got none"),
        ([[1, 1, 4]], r"demonstration 0: expected \(states, actions\)"),
        ([([1], [1]), ([1, 0], [1, 4])], "demonstration 1"),
    ],
)
def test_a_bad_demonstration_is_refused_and_changes_nothing(trajectories, message):
    agent = FixedEnvironment(CORRIDOR, 0)
    with pytest.raises(ValueError, match=message):
        agent.teach(OPEN, trajectories)
    assert not agent.sampler.likelihood.states


def test_moves_are_walked_among_the_walls():
    states, actions = CORRIDOR.walk([0, 0, 1], ["East", 3, "west"])
    assert (states.tolist(), actions.tolist()) == ([1, 1, 0], [1, 3, 3])
    with pytest.raises(ValueError, match=r"move 2.*'up'"):
        CORRIDOR.walk(OPEN, ["east", "up"])


def test_the_example_learns_from_typed_moves():
    script = Path(__file__).parents[2] / "examples/real_expert.py"
    typed = "east up\n" + "stay stay stay stay stay stay\n" * 2
    call = [sys.executable, script, "2", "3"]
    done = subprocess.run(call, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "move 2" in done.stdout
    assert "Round 3" in done.stdout
    assert done.stdout.endswith("After 2 demonstrations, the best cell is column 1, row 1.\n")

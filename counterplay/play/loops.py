"""The stepped loop, its compiled twin, and the one test of which applies."""

from collections.abc import Callable
from typing import Any, Protocol

import gymnasium

from counterplay.agents.base import Agent, KernelAgent
from counterplay.core.problems import Problem
from counterplay.core.spaces import from_kernels
from counterplay.envs.compiled import WithWorld
from counterplay.kernels.compiling import entry_point, loop_kernel
from counterplay.kernels.errors import CompilationError
from counterplay.kernels.interpreting import INTERPRETED
from counterplay.kernels.limits import Limit, of_one_type
from counterplay.kernels.methods import Algorithm, World
from counterplay.play.fallbacks import explain


class Loop(Protocol):
    """An episode under way.

    Attributes:
        t: The steps that this loop has played.
        regret: Theirs in all, or where the problem has none the negative return.
    """

    t: int
    regret: float
    ended: bool

    def run_until(self, stop: int) -> None:
        """Play on to that step, or to the end."""


class SteppedLoop:
    """The Gymnasium loop: the reference."""

    def __init__(self, env: gymnasium.Env, agent: Agent, problem: Problem, observation: object):
        self.env, self.agent, self.observation = env, agent, observation
        self.hidden, self.has_regret = problem.reward_hidden, problem.has_regret
        self.t, self.regret, self.ended = 0, 0.0, False

    def run_until(self, stop: int) -> None:
        """Play on to that step, or to the end."""
        reward: Any
        while self.t < stop and not self.ended:
            action = self.agent.act(self.observation)
            self.observation, reward, terminated, truncated, info = self.env.step(action)
            self.agent.observe(action, None if self.hidden else reward, self.observation)
            self.t += 1
            self.regret += info["regret"] if self.has_regret else -float(reward)
            self.ended = terminated or truncated


class CompiledLoop:
    """The same rounds in one kernel. It leaves the agent and the env as the other loop would."""

    def __init__(self, env: Any, agent: KernelAgent, present: Callable[[Any], Any]) -> None:
        if not env.running:
            raise env.out_of_turn()
        self.env, self.agent, self.present = env, agent, present
        self.parts = agent.algorithm, env.lend_world(), env.action_limit(), agent.feedback_limit()
        self.rounds = entry_point(play_rounds, (*self.parts, 0, 0, 0, 0.0))
        self.t, self.regret, self.ended = 0, 0.0, False

    def run_until(self, stop: int) -> None:
        """Play on to that step, or to the end. What is refused, the usual check then names."""
        env, agent = self.env, self.agent
        count = min(stop - self.t, env.horizon - env.t)
        done, self.regret, action, feedback = self.rounds(
            *self.parts, agent.t, env.t, count, self.regret
        )
        self.t, agent.t = self.t + done, agent.t + done
        env.catch_up(self.parts[1], done + (feedback is not None))
        if done < count:
            if feedback is None:
                env.step(self.present(action))
            else:
                agent.checked_feedback(from_kernels(feedback))
            raise ValueError(f"the compiled loop refuses action {action} with feedback {feedback}")
        self.ended = not env.running


@loop_kernel
def play_rounds(
    algorithm: Algorithm,
    world: World,
    actions: Limit,
    feedbacks: Limit,
    observed: int,
    played: int,
    count: int,
    regret: float,
) -> tuple[int, float, Any, Any]:
    """Return the rounds completed, the regret, and the action and the feedback of a refused one."""
    for n in range(count):
        action = of_one_type(algorithm.act(observed + n))
        if not actions.allows(action):
            return n, regret, action, None
        feedback, loss = world.step(played + n, action)
        if not feedbacks.allows(feedback):
            return n, regret, action, feedback
        algorithm.observe(observed + n, action, feedback)
        regret += loss
    return count, regret, None, None


def compiled_loop(
    env: Any,
    players: list[tuple[Agent, Problem]],
    together: Callable[..., KernelAgent] = lambda agent: agent,
    present: Callable[[Any], Any] = from_kernels,
) -> CompiledLoop | None:
    """The compiled loop, if the kernels tell the whole story. If not, agents with kernels say why.

    Args:
        players: Each agent, with the problem that the environment sets it.
        together: Makes one agent of them all.
        present: Turns that one's action into what `env.step` takes.
    """
    with_kernels = [agent for agent, _ in players if isinstance(agent, KernelAgent)]
    if INTERPRETED or not with_kernels:
        return None
    if not (reason := _why_stepped(env, players)):
        try:
            return CompiledLoop(env, together(*with_kernels), present)
        except CompilationError as error:
            reason = str(error)
    explain({f"{type(agent).__name__} takes the stepped loop: {reason}" for agent in with_kernels})
    return None


def _why_stepped(env: Any, players: list[tuple[Agent, Problem]]) -> str | None:
    if env is not env.unwrapped:
        return f"the environment is wrapped in {type(env).__name__}"
    if not isinstance(env, WithWorld):
        return "the environment has no kernels"
    if len(players) > 2:
        return "the game has more than two seats"
    for agent, problem in players:
        if not isinstance(agent, KernelAgent):
            return f"it plays beside {type(agent).__name__}, which has no kernels"
        if reason := agent.why_stepped():
            return reason if len(players) == 1 else f"of {type(agent).__name__}, {reason}"
        if not agent.problem.fits(problem):
            return "an agent was built for another problem than the environment's"
    return env.why_stepped()

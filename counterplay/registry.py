"""Every environment, agent and study. Entry points are strings, imported on first use."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import pettingzoo

NAMESPACE = "counterplay"
APIS = ("gymnasium", "aec", "parallel")
ANY = "any"


@dataclass(frozen=True)
class EnvRow:
    """One environment in one API.

    Attributes:
        entry_point: `module:Class`, below `counterplay.envs`.
        small: Arguments for a quick instance, used by the conformance checks.
        deterministic: Whether all seeds give the same episode.
    """

    name: str
    api: str
    entry_point: str
    summary: str
    small: Mapping[str, Any] = field(default_factory=dict)
    deterministic: bool = False

    @property
    def id(self) -> str:
        """The ID to pass to `gymnasium.make` or `pettingzoo.make`."""
        return f"{NAMESPACE}/{self.name}"


@dataclass(frozen=True)
class AgentRow:
    """One agent for one kind of problem.

    Attributes:
        kind: The `Problem.kind` that it solves, or `ANY`. A row for the very kind comes first.
        entry_point: `module:Class`, below `counterplay.agents`. It is called with the problem, the
            seed and any keyword options.
        oracle: Whether it is also passed the true instance, after the seed.
        small: Arguments, in brackets, that make it quick enough for the conformance checks.
    """

    name: str
    kind: str
    entry_point: str
    summary: str
    oracle: bool = False
    small: str = ""

    def load(self) -> Any:
        """Import the agent's class."""
        return pkgutil.resolve_name(f"counterplay.agents.{self.entry_point}")


@dataclass(frozen=True)
class StudyRow:
    """One experiment of the papers.

    Attributes:
        module: Below `counterplay.studies`. Its docstring is the method, and `run(lab)` the study.
    """

    name: str
    module: str
    title: str


_TINY_MAZE = {"size": 3, "horizon": 4}
_TINY_GAME = {"states": 6, "actions": [3, 2]}
_FEW_SAMPLES = "(samples=8, warm_up=1)"

# fmt: off
ENVIRONMENTS = (
    EnvRow("MazeMaker-v0", "gymnasium", "cooperative.commitment:MazeMakerEnv",
           "Commit to a maze, see how the follower drives through it", _TINY_MAZE),
    EnvRow("MazeMaker-v0", "aec", "cooperative.games:MazeMakerTurns",
           "The leader commits, then the follower drives", _TINY_MAZE),
    EnvRow("MazeMaker-v0", "parallel", "cooperative.games:MazeMakerMarkovGame",
           "Both act at once"),
    EnvRow("MazeMakerFollower-v0", "gymnasium", "cooperative.seats:MazeMakerFollowerEnv",
           "Drive the cart under a given commitment"),
    EnvRow("MazeMakerLeader-v0", "gymnasium", "cooperative.seats:MazeMakerLeaderEnv",
           "Open doors step by step for a scripted driver"),
    EnvRow("StackelbergGame-v0", "gymnasium", "cooperative.commitment:StackelbergGameEnv",
           "Commit to a policy in a random game or your own", _TINY_GAME | {"horizon": 4}),
    EnvRow("StackelbergGame-v0", "aec", "cooperative.games:StackelbergGameTurns",
           "The leader commits, then the follower acts", _TINY_GAME | {"horizon": 4}),
    EnvRow("StackelbergGame-v0", "parallel", "cooperative.games:StackelbergMarkovGame",
           "Both act at once", _TINY_GAME),
    EnvRow("DuelingBandit-v0", "gymnasium", "dueling.bandit:DuelingBanditEnv",
           "Compare two arms a round, on generated preferences or your own",
           {"arms": 4, "horizon": 300}),
)

AGENTS = (
    AgentRow("random", ANY, "baselines:RandomAgent", "Uniformly random actions"),
    AgentRow("optimal", "control", "baselines:OptimalAgent",
             "The optimal policy of the true MDP", oracle=True),
    AgentRow("interactive-lp", "commitment", "cooperative.linear:InteractiveLP",
             "Interactive inverse RL by linear programming (Algorithm 1)"),
    AgentRow("max-margin", "commitment", "cooperative.linear:MaxMargin",
             "Ng and Russell's inverse RL on the first response alone"),
    AgentRow("interactive-birl", "commitment", "cooperative.bayesian:InteractiveBirl",
             "Bayesian interactive inverse RL (Algorithm 4)", small=_FEW_SAMPLES),
    AgentRow("fixed-birl", "commitment", "cooperative.bayesian:FixedBirl",
             "Bayesian inverse RL on responses to the first commitment", small=_FEW_SAMPLES),
    AgentRow("joint-optimal", "commitment", "cooperative.oracles:JointOptimal",
             "The leader's half of the joint optimum", oracle=True),
    AgentRow("aware-planner", "commitment", "cooperative.oracles:AwarePlanner",
             "Plans for the true follower (Algorithms 2 and 3, then a local search)", oracle=True),
    AgentRow("random", "duel", "dueling.base:RandomDuels", "Uniformly random pairs"),
    AgentRow("rucb", "duel", "dueling.rucb:Rucb", "Relative upper confidence bounds"),
    AgentRow("dts", "duel", "dueling.dts:Dts", "Double Thompson sampling, with an optional window"),
)

STUDIES = (
    StudyRow("reward-maps", "cooperative.reward_maps",
             "What inverse RL learns depends on the maze (Figure I.1)"),
    StudyRow("optimal-follower", "cooperative.optimal_follower",
             "Learning from an optimal follower's policy (Figure I.3)"),
    StudyRow("boltzmann-follower", "cooperative.boltzmann_follower",
             "Learning from a Boltzmann follower's trajectories (Figure I.4)"),
    StudyRow("aware-planning", "cooperative.aware_planning",
             "Planning for an imperfect follower (Figures A.2.7 and A.2.8)"),
)
# fmt: on


def agents_for(kind: str) -> dict[str, AgentRow]:
    """The agents that fit a kind of problem, by name."""
    return {row.name: row for fit in (ANY, kind) for row in AGENTS if row.kind == fit}


def register() -> None:
    """Register every environment with Gymnasium or PettingZoo."""
    for row in ENVIRONMENTS:
        entry_point = f"counterplay.envs.{row.entry_point}"
        if row.api == "gymnasium":
            # The environments check order and actions themselves, for less than the wrappers cost.
            gymnasium.register(row.id, entry_point, order_enforce=False, disable_env_checker=True)
        else:
            pettingzoo.register(row.api, row.id, entry_point)

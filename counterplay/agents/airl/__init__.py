"""Environment design and inverse RL for simulators, without a posterior (appendix B.2).

Importing this loads no torch. Algorithm 8 with the exact planner never needs it.
"""

from counterplay.agents.airl.adversarial import AirlFit, airl
from counterplay.agents.airl.design import Selection, select_environment
from counterplay.agents.airl.estimates import Estimates, ed_airl
from counterplay.agents.airl.exact import ExactPlanner
from counterplay.agents.airl.maze_planner import MazePlanner
from counterplay.agents.airl.ppo import PPOOptimiser
from counterplay.agents.airl.simulation import Trainer, record
from counterplay.agents.airl.workers import Workers

__all__ = [
    "AirlFit",
    "Estimates",
    "ExactPlanner",
    "MazePlanner",
    "PPOOptimiser",
    "Selection",
    "Trainer",
    "Workers",
    "airl",
    "ed_airl",
    "record",
    "select_environment",
]

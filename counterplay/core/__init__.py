"""Immutable models and the mathematics on them. Nothing here needs an environment."""

from counterplay.core.bandits import BanditProblem, LinearProblem
from counterplay.core.changes import Nonstationarity, nonstationarity
from counterplay.core.clicks import Catalogue, ClickProblem
from counterplay.core.commitments import Plan, approximate_value_iteration, plan_commitment
from counterplay.core.drift import Drift
from counterplay.core.duel_examples import bad_arms_example, reversal_example
from counterplay.core.feasible import FeasibleRewards, max_margin_reward
from counterplay.core.followers import Follower, commitment_value
from counterplay.core.game import Dynamics, Game
from counterplay.core.ideal import ideal_environment, verify_reward
from counterplay.core.irl import Likelihood, MixingWarning, Posterior, RewardSampler, sample_rewards
from counterplay.core.maze_maker import maze_maker
from counterplay.core.mdp import MDP, evaluate_policy, solve_mdp
from counterplay.core.preferences import Preferences, bradley_terry
from counterplay.core.problems import CommitmentProblem, ControlProblem, DuelProblem, Problem
from counterplay.core.random_game import influence, random_game
from counterplay.core.readers import read_phases, read_preferences
from counterplay.core.schedules import Phases
from counterplay.core.utilities import AssumptionWarning, Utility
from counterplay.core.winners import (
    arm_regrets,
    borda_scores,
    borda_winners,
    condorcet_winner,
    copeland_scores,
    copeland_winners,
    is_transitive,
    satisfies_sst,
    satisfies_sti,
    von_neumann_winner,
)

__all__ = [
    "MDP",
    "AssumptionWarning",
    "BanditProblem",
    "Catalogue",
    "ClickProblem",
    "CommitmentProblem",
    "ControlProblem",
    "Drift",
    "DuelProblem",
    "Dynamics",
    "FeasibleRewards",
    "Follower",
    "Game",
    "Likelihood",
    "LinearProblem",
    "MixingWarning",
    "Nonstationarity",
    "Phases",
    "Plan",
    "Posterior",
    "Preferences",
    "Problem",
    "RewardSampler",
    "Utility",
    "approximate_value_iteration",
    "arm_regrets",
    "bad_arms_example",
    "borda_scores",
    "borda_winners",
    "bradley_terry",
    "commitment_value",
    "condorcet_winner",
    "copeland_scores",
    "copeland_winners",
    "evaluate_policy",
    "ideal_environment",
    "influence",
    "is_transitive",
    "max_margin_reward",
    "maze_maker",
    "nonstationarity",
    "plan_commitment",
    "random_game",
    "read_phases",
    "read_preferences",
    "reversal_example",
    "sample_rewards",
    "satisfies_sst",
    "satisfies_sti",
    "solve_mdp",
    "verify_reward",
    "von_neumann_winner",
]

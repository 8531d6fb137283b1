"""Immutable models and the mathematics on them. Nothing here needs an environment."""

from counterplay.core.bandits import Adversary, Arms, BanditProblem, LinearProblem, LinearUtilities
from counterplay.core.bayes.bernoulli import BetaBanditProblem
from counterplay.core.bayes.bernoulli_regret import (
    bandit_regret,
    simulated_regret,
    two_armed_regret,
)
from counterplay.core.bayes.bernoulli_search import worst_beta_prior
from counterplay.core.bayes.dirichlet import DirichletPrior, DirichletProblem
from counterplay.core.bayes.gittins import gittins_index
from counterplay.core.bayes.minimax import Minimax, minimax_bayes, solve_minimax
from counterplay.core.bayes.policies import (
    TreePolicy,
    bayes_optimal,
    bayes_optimal_regret,
    bayesian_regret,
    mdp_regrets,
    psrl_regrets,
)
from counterplay.core.bayes.sets import MDPSet, MDPSetProblem, random_mdp_set
from counterplay.core.changes import Nonstationarity, nonstationarity
from counterplay.core.clicks import Catalogue, ClickProblem
from counterplay.core.commitments import Plan, approximate_value_iteration, plan_commitment
from counterplay.core.design.families import ChoiceFamily, MazeFamily
from counterplay.core.design.layouts import Layout, read_layout
from counterplay.core.design.maximin import Maximin, maximin_environment
from counterplay.core.design.problem import DesignProblem
from counterplay.core.design.regret import environment_regret
from counterplay.core.design.walls import maximin_walls
from counterplay.core.domains import Domain
from counterplay.core.drift import Drift
from counterplay.core.duel_examples import bad_arms_example, reversal_example
from counterplay.core.feasible import FeasibleRewards, max_margin_reward
from counterplay.core.followers import Follower, commitment_value
from counterplay.core.game import Dynamics, Game
from counterplay.core.ideal import ideal_environment, verify_reward
from counterplay.core.irl import Likelihood, MixingWarning, Posterior, RewardSampler, sample_rewards
from counterplay.core.maxent import MaxEntFit, maxent_irl
from counterplay.core.maze_maker import maze_maker
from counterplay.core.mdp import MDP, evaluate_policy, solve_mdp
from counterplay.core.normal_form import NormalForm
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
    "Adversary",
    "Arms",
    "AssumptionWarning",
    "BanditProblem",
    "BetaBanditProblem",
    "Catalogue",
    "ChoiceFamily",
    "ClickProblem",
    "CommitmentProblem",
    "ControlProblem",
    "DesignProblem",
    "DirichletPrior",
    "DirichletProblem",
    "Domain",
    "Drift",
    "DuelProblem",
    "Dynamics",
    "FeasibleRewards",
    "Follower",
    "Game",
    "Layout",
    "Likelihood",
    "LinearProblem",
    "LinearUtilities",
    "MDPSet",
    "MDPSetProblem",
    "MaxEntFit",
    "Maximin",
    "MazeFamily",
    "Minimax",
    "MixingWarning",
    "Nonstationarity",
    "NormalForm",
    "Phases",
    "Plan",
    "Posterior",
    "Preferences",
    "Problem",
    "RewardSampler",
    "TreePolicy",
    "Utility",
    "approximate_value_iteration",
    "arm_regrets",
    "bad_arms_example",
    "bandit_regret",
    "bayes_optimal",
    "bayes_optimal_regret",
    "bayesian_regret",
    "borda_scores",
    "borda_winners",
    "bradley_terry",
    "commitment_value",
    "condorcet_winner",
    "copeland_scores",
    "copeland_winners",
    "environment_regret",
    "evaluate_policy",
    "gittins_index",
    "ideal_environment",
    "influence",
    "is_transitive",
    "max_margin_reward",
    "maxent_irl",
    "maximin_environment",
    "maximin_walls",
    "maze_maker",
    "mdp_regrets",
    "minimax_bayes",
    "nonstationarity",
    "plan_commitment",
    "psrl_regrets",
    "random_game",
    "random_mdp_set",
    "read_layout",
    "read_phases",
    "read_preferences",
    "reversal_example",
    "sample_rewards",
    "satisfies_sst",
    "satisfies_sti",
    "simulated_regret",
    "solve_mdp",
    "solve_minimax",
    "two_armed_regret",
    "verify_reward",
    "von_neumann_winner",
    "worst_beta_prior",
]

"""Paper IV: minimax-Bayes RL."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

_SMALL = {"mdps": 3, "states": 3, "actions": 2}

# fmt: off
ENVIRONMENTS = (
    EnvRow("FiniteMDPSet-v0", "gymnasium", "bayes.finite:FiniteMDPSetEnv",
           "Act in an unknown one of a known set of MDPs", _SMALL, vector=True),
    EnvRow("NatureGame-v0", "aec", "bayes.finite:NatureGame",
           "Nature picks the prior, and is paid the agent's regret", _SMALL),
)

AGENTS = (
    AgentRow("bayes-optimal", "mdp-set", "bayes.finite:BayesOptimal",
             "The best response to the prior, by backward induction over histories"),
    AgentRow("minimax-bayes", "mdp-set", "bayes.finite:MinimaxBayes",
             "The mixed policy with the least worst-case regret"),
    AgentRow("psrl", "mdp-set", "bayes.finite:Psrl", "Posterior sampling"),
)

STUDIES = (
    StudyRow("minimax-table", "bayes.table",
             "Minimax against the uniform prior on sixteen MDPs (the table of D.3)"),
    StudyRow("regret-landscape", "bayes.landscape",
             "Bayesian regret over the priors on two and three MDPs (Figure IV.4)"),
)
# fmt: on

"""Paper IV on Bernoulli bandits."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS = (
    EnvRow("BetaBernoulliBandit-v0", "gymnasium", "bayes.bernoulli:BetaBernoulliBanditEnv",
           "Discounted Bernoulli arms, drawn from Beta priors that the agent is told",
           {"prior": [[1, 1], [2, 1], [0.5, 0.5]], "discount": 0.8}),
)

AGENTS = (
    AgentRow("gittins", "beta-bandit", "bayes.gittins:Gittins",
             "The Bayes-optimal policy, by Gittins indices"),
    AgentRow("ucb", "beta-bandit", "bandits.ucb:Ucb", "Upper confidence bounds"),
    AgentRow("thompson", "beta-bandit", "bandits.thompson:Thompson",
             "Thompson sampling from a uniform prior"),
)

STUDIES = (
    StudyRow("bernoulli-priors", "bayes.bernoulli_priors",
             "The worst Beta priors for Bernoulli bandits (Figure IV.3)"),
)
# fmt: on

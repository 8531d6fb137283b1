"""The lecture: stochastic, adversarial and linear bandits, and matrix games."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS = (
    EnvRow("Bandit-v0", "gymnasium", "bandits.stochastic:BanditEnv",
           "Bernoulli or Gaussian arms", {"arms": 4, "horizon": 100}, vector=True),
    EnvRow("BanditMeta-v0", "gymnasium", "bandits.stochastic:BanditMetaEnv",
           "Short redrawn bandits, with counts and means as the observation", vector=True),
    EnvRow("AdversarialBandit-v0", "gymnasium", "bandits.adversarial:AdversarialBanditEnv",
           "Rewards from a table, a built-in sequence or an adaptive adversary",
           {"arms": 4, "horizon": 100}),
    EnvRow("LinearBandit-v0", "gymnasium", "bandits.linear:LinearBanditEnv",
           "Linear utilities on a ball or a polytope", {"horizon": 100}),
    EnvRow("MatrixGame-v0", "parallel", "bandits.games:MatrixGame",
           "A repeated normal-form game in which each player sees its own payoff",
           {"actions": [3, 2], "horizon": 100}),
)

AGENTS = (
    AgentRow("random", "bandit", "bandits.base:RandomArms", "Uniformly random arms"),
    AgentRow("ucb", "bandit", "bandits.ucb:Ucb", "Upper confidence bounds"),
    AgentRow("thompson", "bandit", "bandits.thompson:Thompson", "Thompson sampling"),
    AgentRow("exp3", "bandit", "bandits.adversarial:Exp3",
             "Multiplicative weights on importance-weighted losses"),
    AgentRow("exp3p", "bandit", "bandits.adversarial:Exp3P",
             "Exp3 with exploration and optimism, for a high-probability bound"),
    AgentRow("exp3s", "bandit", "bandits.adversarial:Exp3S",
             "Exp3 with shared weights, for a best arm that switches"),
    AgentRow("tsallis-inf", "bandit", "bandits.adversarial:TsallisInf",
             "Optimal on both adversarial and stochastic arms"),
    AgentRow("scrible", "linear", "bandits.scrible:Scrible",
             "A self-concordant barrier, and sampling on its Dikin ellipsoid"),
    AgentRow("sparring", "duel", "dueling.sparring:Sparring",
             "Two bandit learners, one for each arm of the duel"),
    AgentRow("dex3s", "duel", "dueling.sparring:Dex3S",
             "Sparring Exp3.S, told the number of switches"),
)

STUDIES = (
    StudyRow("bandit-rates", "bandits.rates",
             "How pseudoregret grows with T and K (the lecture, Theorems 2.2 and 2.3)"),
    StudyRow("bandit-tails", "bandits.tails",
             "The upper tail of the regret (the lecture, Theorem 2.4)"),
    StudyRow("average-play", "bandits.average_play",
             "Average play under bandit feedback approaches equilibrium (the lecture)"),
)
# fmt: on

"""Paper IV at scale."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS = (
    EnvRow("DirichletMDP-v0", "gymnasium", "bayes.dirichlet:DirichletEnv",
           "An MDP drawn from a known Dirichlet prior at each reset", {"horizon": 40}),
    EnvRow("Chain-v0", "gymnasium", "bayes.dirichlet:ChainEnv",
           "Strens's Chain, with unknown transitions", {"horizon": 40}),
)

AGENTS = (
    AgentRow("psrl", "dirichlet", "bayes.dirichlet_psrl:DirichletPsrl",
             "Posterior sampling, with a new MDP every few steps"),
    AgentRow("minimax-gda", "dirichlet", "bayes.gda:MinimaxGda",
             "A network trained against a worsening prior (Algorithm 12; sb3 extra)",
             small="(steps=2, hidden=[8], mdps=2)"),
    AgentRow("optimal", "dirichlet", "baselines:OptimalAgent",
             "The optimal policy of the true MDP", oracle=True),
)

STUDIES = (
    StudyRow("learned-priors", "bayes.gda_robustness",
             "A learned minimax policy under six priors"),
)
# fmt: on

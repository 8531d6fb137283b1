"""Paper I of the thesis: cooperative Stackelberg games."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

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
           "Drive the cart under a given commitment", vector=True),
    EnvRow("MazeMakerLeader-v0", "gymnasium", "cooperative.seats:MazeMakerLeaderEnv",
           "Open doors step by step for a scripted driver", vector=True),
    EnvRow("MazeMakerAssist-v0", "gymnasium", "cooperative.assistance.leader:MazeMakerAssistEnv",
           "Assist an unknown follower towards prizes of hidden value", vector=True),
    EnvRow("MazeMakerAssist-v0", "parallel", "cooperative.assistance.game:MazeMakerAssistGame",
           "Both act at once, and only the follower sees the values"),
    EnvRow("StackelbergGame-v0", "gymnasium", "cooperative.commitment:StackelbergGameEnv",
           "Commit to a policy in a random game or your own", _TINY_GAME | {"horizon": 4}),
    EnvRow("StackelbergGame-v0", "aec", "cooperative.games:StackelbergGameTurns",
           "The leader commits, then the follower acts", _TINY_GAME | {"horizon": 4}),
    EnvRow("StackelbergGame-v0", "parallel", "cooperative.games:StackelbergMarkovGame",
           "Both act at once", _TINY_GAME),
)

AGENTS = (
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
    AgentRow("optimal", "follower", "cooperative.followers:OptimalFollower",
             "A best response to the commitment"),
    AgentRow("boltzmann", "follower", "cooperative.followers:BoltzmannFollower",
             "A Boltzmann-rational response to the commitment"),
    AgentRow("epsilon-greedy", "follower", "cooperative.followers:EpsilonGreedyFollower",
             "A best response with some random actions"),
    AgentRow("optimal", "markov-leader", "cooperative.markov:OptimalLeader",
             "The leader's half of the joint optimum", oracle=True),
    AgentRow("boltzmann", "markov-leader", "cooperative.markov:BoltzmannLeader",
             "Boltzmann-rational beside an optimal follower", oracle=True),
    AgentRow("optimal", "markov-follower", "cooperative.markov:OptimalFollower",
             "The follower's half of the joint optimum"),
    AgentRow("boltzmann", "markov-follower", "cooperative.markov:BoltzmannFollower",
             "Boltzmann-rational beside an optimal leader"),
    AgentRow("echo", "assistance", "cooperative.assistants:Echo",
             "Opens the door last tried, and another at random"),
    AgentRow("prior-assistant", "assistance", "cooperative.assistants:PriorAssistant",
             "Maximises Q* averaged over the prior, and infers nothing"),
    AgentRow("bayes-assistant", "assistance", "cooperative.assistants:BayesAssistant",
             "Maximises Q* averaged over the posterior on the values and the follower (QMDP)"),
    AgentRow("optimal", "assistance", "cooperative.assistants:OptimalAssistant",
             "Knows the values and the follower", oracle=True),
    AgentRow("optimal", "assisted", "cooperative.assisted:OptimalDriver",
             "The best direction if its door is open"),
    AgentRow("boltzmann", "assisted", "cooperative.assisted:BoltzmannDriver",
             "Boltzmann-rational, expecting open doors"),
    AgentRow("epsilon-greedy", "assisted", "cooperative.assisted:EpsilonGreedyDriver",
             "The best direction, with some random ones"),
    AgentRow("myopic", "assisted", "cooperative.assisted:MyopicDriver",
             "The best direction under its own discount"),
    AgentRow("overconfident", "assisted", "cooperative.assisted:OverconfidentDriver",
             "Plans as if nothing slips"),
    AgentRow("loss-averse", "assisted", "cooperative.assisted:LossAverseDriver",
             "Plans with negative values multiplied"),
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

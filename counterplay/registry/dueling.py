"""Paper III: dueling bandits, stationary or not."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS = (
    EnvRow("DuelingBandit-v0", "gymnasium", "dueling.bandit:DuelingBanditEnv",
           "Compare two arms a round, on generated preferences or your own",
           {"arms": 4, "horizon": 300}),
    EnvRow("DuelingBandit-v0", "aec", "dueling.adversary:AdversaryDuels",
           "An adversary picks each round's preferences, within a budget of switches",
           {"arms": 3, "horizon": 40}),
    EnvRow("SwitchingDuelingBandit-v0", "gymnasium", "dueling.changing:SwitchingDuelingBanditEnv",
           "The winner changes at equally spaced times", {"arms": 3, "horizon": 60}),
    EnvRow("DriftingDuelingBandit-v0", "gymnasium", "dueling.changing:DriftingDuelingBanditEnv",
           "Utilities drift within a variation budget", {"arms": 3, "horizon": 60}),
    EnvRow("DuelingBanditMeta-v0", "gymnasium", "dueling.meta:DuelingBanditMetaEnv",
           "Short, redrawn duels with win statistics, for meta-learning", {"horizon": 30}),
)

AGENTS = (
    AgentRow("random", "duel", "dueling.base:RandomDuels", "Uniformly random pairs"),
    AgentRow("rucb", "duel", "dueling.rucb:Rucb", "Relative upper confidence bounds"),
    AgentRow("dts", "duel", "dueling.dts:Dts", "Double Thompson sampling, with an optional window"),
)

STUDIES: tuple[StudyRow, ...] = ()
# fmt: on

"""Paper III: dueling bandits, stationary or not."""

from counterplay.registry.rows import AgentRow, EnvRow, StudyRow

# fmt: off
ENVIRONMENTS = (
    EnvRow("DuelingBandit-v0", "gymnasium", "dueling.bandit:DuelingBanditEnv",
           "Compare two arms a round, on generated preferences or your own",
           {"arms": 4, "horizon": 300}),
)

AGENTS = (
    AgentRow("random", "duel", "dueling.base:RandomDuels", "Uniformly random pairs"),
    AgentRow("rucb", "duel", "dueling.rucb:Rucb", "Relative upper confidence bounds"),
    AgentRow("dts", "duel", "dueling.dts:Dts", "Double Thompson sampling, with an optional window"),
)

STUDIES: tuple[StudyRow, ...] = ()
# fmt: on

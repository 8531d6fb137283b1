"""Dueling bandits whose generated preferences change."""

from counterplay.envs.dueling.bandit import DuelingBanditEnv
from counterplay.envs.dueling.sources import DriftSource, SwitchingSource
from counterplay.envs.networks import NetworkView


class SwitchingDuelingBanditEnv(DuelingBanditEnv):
    """Notice that the winner has changed. An agent that has settled on one arm never does.

    Args:
        arms, switches, instance_seed: See `SwitchingSource`.
        horizon, regret: See `DuelingBanditEnv`.

    Action:
        `MultiDiscrete([K, K])`: two arms. An arm may meet itself.

    Observation:
        `Discrete(2)`: 1 if the first arm won and 0 if it lost. 0 at reset.

    Reward:
        The negative regret against the round's winner, hidden in evaluation.
    """

    network_view = NetworkView()
    source_type = SwitchingSource


class DriftingDuelingBanditEnv(DuelingBanditEnv):
    """Follow a winner that is overtaken gradually, with no round at which a change stands out.

    Args:
        arms, variation, utilities, period, instance_seed: See `DriftSource`.
        horizon, regret: See `DuelingBanditEnv`.

    Action:
        `MultiDiscrete([K, K])`: two arms. An arm may meet itself.

    Observation:
        `Discrete(2)`: 1 if the first arm won and 0 if it lost. 0 at reset.

    Reward:
        The negative regret against the round's winner, hidden in evaluation.
    """

    network_view = NetworkView()
    source_type = DriftSource

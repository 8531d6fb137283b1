"""Print the mean regret of peer libraries' agents, and its standard error, as JSON.

Run it with the peers' interpreter. The tests hold our agents against what it printed, in
`tests/agents/peer_regrets.json`. Each entry names our agent with the peer's constants.

The other peers are not their papers' algorithms. In SMPyBandits 0.9.7, `EpsilonGreedy` exploits
sums and not means, `Exp3PlusPlus` never uses its gaps, and `DiscountedUCB` rounds its counts down.
In duelpy 1.0, `RelativeUCB` compares a boolean with zero, `InterleavedFiltering` neither prunes nor
resets, `BeatTheMeanBandit` keeps a removed arm's duels, `Savage` has intervals of width zero,
`MergeRUCB` cuts its bounds off at 1, `CopelandConfidenceBound` never lets a winner meet itself,
`DoubleThompsonSamplingPlus` seeks the weakest challenger, and `Rmed2` reads one opponent only.
"""

import contextlib
import json
import sys

import numpy as np

RUNS, HORIZON = 60, 2_000
MEANS = [0.3, 0.7, 0.5, 0.6]
UTILITIES = np.array([0.0, 2.0, -1.0, 1.0])
BANDITS = {
    "kl-ucb": ("klUCB", {}),
    "moss": ("MOSSH", {"horizon": HORIZON}),
    "bayes-ucb": ("BayesUCB", {}),
    "ucb-v(exploration=1)": ("UCBV", {}),
    "sw-ucb(window=300, exploration=1)": ("SWUCB", {"tau": 300, "alpha": 1.0}),
}
DUELS = {
    "rcs": ("RelativeConfidenceSampling", {}),
    "winner-stays": ("WinnerStaysWeakRegret", {}),
}


def bandit_regret(name, options, seed):
    from SMPyBandits import Policies

    np.random.seed(seed)
    policy, regret = getattr(Policies, name)(len(MEANS), **options), 0.0
    policy.startGame()
    for _ in range(HORIZON):
        arm = policy.choice()
        policy.getReward(arm, float(np.random.random() < MEANS[arm]))
        regret += max(MEANS) - MEANS[arm]
    return regret


def duel_regret(name, options, seed):
    """The arms are shuffled, since some of duelpy's agents break ties by their labels."""
    from duelpy import algorithms
    from duelpy.feedback import MatrixFeedback

    rng, regrets = np.random.RandomState(seed), []
    utilities = rng.permutation(UTILITIES)
    matrix = 1 / (1 + np.exp(utilities - utilities[:, None]))
    gaps = matrix[utilities.argmax()] - 0.5

    class Counted(MatrixFeedback):
        def duel(self, first, second):
            regrets.append((gaps[first] + gaps[second]) / 2)
            return super().duel(first, second)

    feedback = Counted(matrix, random_state=rng)
    getattr(algorithms, name)(feedback, time_horizon=HORIZON, random_state=rng, **options).run()
    return sum(regrets[:HORIZON])


def entry(regret, name, options):
    regrets = [regret(name, options, seed) for seed in range(RUNS)]
    error = np.std(regrets, ddof=1) / RUNS**0.5
    return {"peer": name, "mean": round(np.mean(regrets), 2), "error": round(error, 2)}


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        found = {
            "horizon": HORIZON,
            "means": MEANS,
            "utilities": UTILITIES.tolist(),
            "bandits": {ours: entry(bandit_regret, *peer) for ours, peer in BANDITS.items()},
            "duels": {ours: entry(duel_regret, *peer) for ours, peer in DUELS.items()},
        }
    print(json.dumps(found, indent=1))

"""Best responses and minimax solutions on the paper's random sets."""

from benchmarks.measuring import Row, cpu_seconds, peak_megabytes, speedup
from counterplay import core
from tests.reference.histories import best_utility


def measure():
    """Our time includes each MDP's regret, and leaves out building the tree, which is done once."""
    mdps = core.random_mdp_set(discount=0.9, seed=123)
    (ours,) = cpu_seconds(lambda: [core.bayes_optimal(mdps) for _ in range(100)])
    (theirs,) = cpu_seconds(
        lambda: best_utility(mdps.transitions, mdps.rewards, 0.9, mdps.prior(), 0, 5)
    )
    yield speedup("Best response, 16 MDPs at horizon 5, × plain recursion", ours / 100, theirs)
    for count, horizon in (16, 7), (256, 5):
        solve = f"core.solve_minimax(core.random_mdp_set({count}, horizon={horizon}, seed=123))"
        peak = peak_megabytes(f"from counterplay import core\nassert {solve}.gap <= 1e-6")
        yield Row(f"Peak MB to a gap of 1e-6, {count} MDPs at horizon {horizon}", peak)

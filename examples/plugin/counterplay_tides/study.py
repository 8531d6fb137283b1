"""Forgetting pays under tides.

Three agents play five arms whose means turn over every 5,000 rounds. Regret is against the arm that
is best in each round, and comparisons are paired by seed.
"""

from counterplay.extend import Claim, Findings, Lab, Panel, chart, curves, finals, lower

AGENTS = ("tides-forgetful", "tides-loyal", "thompson")


def run(lab: Lab) -> Findings:
    seeds, horizon = lab.pick(full=(30, 50_000), quick=(5, 10_000))
    results = lab.evaluate("tides/TidalBandit-v0", AGENTS, seeds, horizon=horizon)
    check = lower(finals(results, "tides-forgetful"), finals(results, "thompson"), "regret")
    lines = {agent: curves(results, agent) for agent in AGENTS}
    panel = Panel("Regret", results.runs[0].record.steps, lines, {"xlabel": "round"})
    return Findings(
        f"{seeds} seeds of {horizon:,} rounds.",
        [Claim("An agent that forgets has less regret than Thompson sampling", *check)],
        {"Cumulative regret, with 95% intervals.": chart([panel])},
    )

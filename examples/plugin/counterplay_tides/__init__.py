"""Registers the plug-in's names. They are strings, so nothing else loads until it is used."""

import counterplay

counterplay.register_agent(
    "tides-forgetful",
    "counterplay_tides.forgetful:Forgetful",
    kind="bandit",
    summary="ε-greedy on rewards weighted by their recency (compiled)",
)
counterplay.register_agent(
    "tides-loyal",
    "counterplay_tides.loyal:Loyal",
    kind="bandit",
    summary="Keeps an arm for as long as it pays (plain Python)",
)
counterplay.register_environment(
    "tides/TidalBandit-v0",
    "counterplay_tides.bandit:TidalBandit",
    summary="Bernoulli arms whose means rise and fall",
)
counterplay.register_study(
    "tides-forgetting", "counterplay_tides.study", title="Forgetting pays under tides"
)

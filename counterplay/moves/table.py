"""Every path and name that a release had and that has moved since. All are below `counterplay`."""

# A former module, and the one that it is now.
MODULES = {
    "core.jit": "kernels.compiling",
    "core.lanes": "kernels.lanes",
    "core.minimax.dirichlet.history": "core.history",
    "core.minimax.dirichlet.tally": "core.tally",
    "core.online": "kernels.methods",
    "core.progress": "agents.progress",
    "evaluation.audit_report": "analysis.clicks.report",
    "evaluation.auditing": "analysis.clicks.auditing",
    "evaluation.inspection": "analysis.dueling.inspection",
    "evaluation.robustness": "analysis.minimax.robustness",
    "evaluation.vendors": "analysis.clicks.vendors",
    "wrappers.market": "markets.clicks.market",
    "wrappers.naming": "play.naming",
    "wrappers.sb3": "play.sb3",
    "wrappers.seats": "play.seats",
    "wrappers.trained": "play.trained",
}

# For a module, the names that it has lost, and where each is now: `module:name`. A module that is
# left out is the same one, and so is a name.
NAMES = {
    "agents.airl.interfaces": {"Learner": ":TrainablePolicy"},
    "agents.airl.ppo": {"PPOLearner": ":PPOPolicy"},
    "agents.bandits.scrible": {"ScribleLearner": ":ScribleAlgorithm"},
    "agents.bandits.thompson": {"ThompsonLearner": ":ThompsonAlgorithm"},
    "agents.bandits.ucb": {"UcbLearner": ":UcbAlgorithm"},
    "agents.dueling.anaconda": {"AnacondaLearner": "moves.anaconda:"},
    "agents.dueling.base": {
        "drawn_winner": "agents.dueling.scoreboard:",
        "empirical_winner": "agents.dueling.scoreboard:",
    },
    "agents.dueling.dts": {"DtsLearner": ":DtsAlgorithm"},
    "agents.dueling.replays": {"advance": "moves.anaconda:", "scheduled": ":longest_scheduled"},
    "agents.dueling.rmed": {"RmedLearner": ":RmedAlgorithm"},
    "agents.dueling.rucb": {"RucbLearner": ":RucbAlgorithm"},
    "agents.dueling.tracking": {"TrackingLearner": ":TrackingAlgorithm"},
    "agents.progress": {
        "Value": "evaluation.parallel:",
        "job_count": "evaluation.parallel:",
        "parallel_map": "evaluation.parallel:",
    },
    "core.streams": {
        "Words": "kernels.draws:KernelStream",
        "agent_words": ":agent_stream",
        "argmax": "kernels.draws:",
        "below": "kernels.draws:",
        "beta": "kernels.draws:",
        "categorical": "kernels.draws:",
        "gamma": "kernels.draws:",
        "normal": "kernels.draws:",
        "uniform": "kernels.draws:",
        "words": ":kernel_stream",
    },
    "analysis.clicks.auditing": {"Profile": "analysis.clicks.findings:"},
    "envs.base": {"KernelEnv": "envs.compiled:"},
    "envs.vector.adapters": {
        "Walker": "envs.walks:",
        "_Tabular": "envs.walks:WalkAdapter",
        "_Arms": "envs.bandits.vector:ArmsAdapter",
        "_Clicks": "envs.clicks.vector:ClicksAdapter",
        "_Duels": "envs.dueling.vector:DuelsAdapter",
    },
    "core.readers.logs": dict.fromkeys(
        ["LAYOUTS", "Columns", "Record", "Log", "from_table", "from_json"], "moves.logs:"
    ),
    "core.readers.wins": {"MAX_NEWTON_STEPS": "core.dueling.utilities:"},
    "envs.vector.stacks": {"stepper": "moves.retired:"},
    "evaluation.settings": {"Experiment": "evaluation.experiments:"},
    "kernels.compiling": {
        "CACHE_FOLDER": "kernels.cache:",
        "source_digest": "kernels.fingerprints:",
    },
    "markets.clicks.market": {
        "ClickMarket": "markets.clicks.envs:",
        "ClickVendorEnv": "markets.clicks.envs:",
    },
    "play": {"compiled_rounds": "moves.retired:"},
    "play.seats": {"TwoSeats": "play.pairs:"},
    "wrappers": {
        "CountingAgent": "play:",
        "Seat": "play:",
        "TrainedAgent": "play:",
        "play_seats": "play:",
    },
    "wrappers.counts": {"CountingAgent": "play.counting:"},
}

# For a class or a function, its former attributes and parameters, and what they are called now.
_RATE, _SCORES = {"rate": "learning_rate"}, {"standing": "arm_scores"}
MEMBERS = {
    "agents.airl.exact:ExactPlanner": {"learner": "new_policy"},
    "agents.airl.interfaces:Optimiser": {"learner": "new_policy"},
    "agents.airl.ppo:PPOOptimiser": {"learner": "new_policy"},
    "agents.bandits.adversarial:Exp3": _RATE,
    "agents.bandits.adversarial:Exp3P": _RATE,
    "agents.bandits.adversarial:Reduction": _SCORES,
    "agents.bandits.adversarial:TsallisInf": _RATE,
    "agents.bandits.base:UniformArms": _SCORES,
    "agents.bandits.full_information:FixedShare": _RATE,
    "agents.bandits.full_information:Hedge": _RATE,
    "agents.bandits.full_information:Tsallis": _RATE,
    "agents.bandits.scrible:Scrible": _RATE,
    "agents.bandits.scrible:ScribleAlgorithm": _RATE,
    "agents.bandits.thompson:ThompsonAlgorithm": _SCORES,
    "agents.bandits.ucb:UcbAlgorithm": _SCORES,
    "agents.base:KernelAgent": {"learner": "algorithm"},
    "agents.dueling.anaconda:AnacondaAlgorithm": {
        "active": "active_set",
        "rate": "replay_rate",
        "square": "squared_threshold",
        "starts": "interval_starts",
        "status": "counters",
        "violated": "violation_starts",
        "weighted": "weighted_wins",
    },
    "agents.dueling.intervals:Starts": {"square": "squared_threshold"},
    "agents.dueling.replays:Replays": {
        "lengths": "durations",
        "rate": "replay_rate",
        "total": "total_weight",
    },
    "core.irl.simplex_walk:SimplexWalk": {"_words": "_stream"},
    "core.minimax.bernoulli.gittins:GittinsPolicy": _SCORES,
    "core.minimax.dirichlet.ascent:Adam": _RATE,
    "core.minimax.dirichlet.ascent:Nature": _RATE,
    "envs.base:Env": {"_told": "_problem_fields"},
    "envs.multiagent:TurnGame": {"_told": "_problem_fields"},
}

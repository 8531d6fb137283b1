"""Algorithm 12: a network trained against a worsening prior. Importing this loads no torch."""

from counterplay.agents.minimax.gda.agent import MinimaxGda, load_policy, train_minimax
from counterplay.agents.minimax.gda.policy import LearnedPolicy

__all__ = ["LearnedPolicy", "MinimaxGda", "load_policy", "train_minimax"]

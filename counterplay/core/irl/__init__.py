"""Bayesian inverse reinforcement learning from demonstrations in many environments."""

from counterplay.core.irl.diagnostics import MixingWarning
from counterplay.core.irl.likelihood import Likelihood
from counterplay.core.irl.posterior import Posterior, RewardSampler, sample_rewards

__all__ = ["Likelihood", "MixingWarning", "Posterior", "RewardSampler", "sample_rewards"]

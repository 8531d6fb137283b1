"""The three methods, behind one face. Each fits an expert with π(a | s) ∝ exp Q(s, a)."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from counterplay.agents.airl import AirlFit, airl
from counterplay.analysis.rewards.models import InferenceModel
from counterplay.core import MaxEntFit, Posterior, checks, maxent_irl, sample_rewards, soft_policy
from counterplay.core.checks import Floats
from counterplay.core.irl.causal import CausalLikelihood
from counterplay.core.irl.experts import MAX_STATES


class InferredReward(NamedTuple):
    """What a method finds.

    Attributes:
        rewards: `[sample, s]` or `[sample, s, a]`. Only a posterior has several samples.
        weights: `[sample, k]`, those of the features, if there were any.
        fit: The method's own result.
    """

    rewards: Floats
    weights: Floats | None
    policy: Floats
    diagnostics: dict[str, float]
    fit: Posterior | MaxEntFit | AirlFit


class Method(NamedTuple):
    """A function of a model, a seed and options, and the names of those options."""

    estimate: Callable[[InferenceModel, int, Mapping[str, Any]], InferredReward]
    options: tuple[str, ...]


def _bayesian(model: InferenceModel, seed: int, options: Mapping[str, Any]) -> InferredReward:
    mdp, options = model.mdp, {"expert": "soft", **options}
    if options["expert"] == "soft" and mdp.states > MAX_STATES:
        raise ValueError(
            f"a soft expert's posterior may have {MAX_STATES:,} states at most, got "
            f"{mdp.states:,}: use method='maxent' or expert='boltzmann'"
        )
    found = sample_rewards([(mdp.transitions, model.counts)], mdp.discount, seed=seed, **options)
    scale = found.beta if options.get("beta") is None else 1
    return InferredReward(
        (found.rewards.T * scale).T,
        None if found.weights is None else (found.weights.T * scale).T,
        found.policy(mdp.transitions),
        {"r_hat": found.r_hat, "effective_sample_size": found.effective_sample_size},
        found,
    )


def _maxent(model: InferenceModel, seed: int, options: Mapping[str, Any]) -> InferredReward:
    mdp, options = model.mdp, {"iterations": 5000, **options}
    found = maxent_irl([(mdp.transitions, model.counts)], mdp.discount, causal=True, **options)
    return InferredReward(
        found.rewards[None],
        None if options.get("features") is None else found.parameters[None],
        soft_policy(mdp.transitions, found.rewards, mdp.discount),
        {"converged": found.converged, "residual": found.residual},
        found,
    )


def _airl(model: InferenceModel, seed: int, options: Mapping[str, Any]) -> InferredReward:
    """The mean of the rounds' rewards, which circle the equilibrium, at its likeliest scale."""
    mdp, total = model.mdp, np.zeros(model.mdp.states)

    def add(fit: AirlFit) -> None:
        total[:] += fit.reward(np.arange(mdp.states))

    options = {"iterations": 200, **options}
    found = airl([mdp], [model.counts], mdp.discount, seed=seed, callback=add, **options)
    mean = checks.array("AIRL's reward", total) / len(found.losses)
    likelihood = CausalLikelihood([(mdp.transitions, model.counts)], mdp.discount)
    best = optimize.minimize_scalar(lambda size: -likelihood(np.exp(size) * mean), bounds=(-4, 4))
    rewards = np.exp(best.x) * mean
    policy = soft_policy(mdp.transitions, rewards, mdp.discount)
    return InferredReward(
        rewards[None], None, policy, {"loss": float(found.losses[-10:].mean())}, found
    )


_SAMPLER = "expert", "features", "reward_on", "prior", "beta", "beta_mean", "samples", "warm_up"
METHODS = {
    "bayesian": Method(_bayesian, _SAMPLER),
    "maxent": Method(_maxent, ("features", "penalty", "tolerance", "iterations")),
    "airl": Method(_airl, ("iterations", "learning_rate", "penalty", "progress")),
}

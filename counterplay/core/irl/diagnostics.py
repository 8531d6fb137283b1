"""Whether Markov chains have mixed.

Vehtari, Gelman, Simpson, Carpenter and Bürkner, "Rank-Normalization, Folding, and Localization:
An Improved R-hat for Assessing Convergence of MCMC", 2021.
"""

import numpy as np
from scipy.special import ndtri

from counterplay.core.checks import Floats

MIN_EFFECTIVE_SAMPLES = 100
MAX_R_HAT = 1.1


class MixingWarning(RuntimeWarning):
    """The chains disagree, or hold too few effective samples to tell."""


def mixing(draws: Floats) -> tuple[Floats, Floats]:
    """The bulk effective sample size and the split R-hat of each parameter.

    Args:
        draws: `[draw, chain, parameter]`, with four draws or more.
    """
    from scipy.stats import rankdata  # slow to import, and needed nowhere else in the core

    half = len(draws) // 2
    split = np.concatenate([draws[:half], draws[-half:]], axis=1)
    total = half * split.shape[1]
    ranks = rankdata(split.reshape(total, -1), axis=0).reshape(split.shape)
    scores = ndtri((ranks - 3 / 8) / (total + 1 / 4))

    spectrum = np.fft.rfft(scores - scores.mean(axis=0), 2 * half, axis=0)
    covariances = np.fft.irfft(abs(spectrum) ** 2, axis=0)[:half].mean(axis=1) / half
    within = covariances[0] * half / (half - 1) + 1e-300
    overall = covariances[0] + scores.mean(axis=0).var(axis=0, ddof=1) + 1e-300
    correlations = 1 - (within - covariances) / overall
    correlations[0] = 1
    # Geyer's rule: add up pairs of lags, made to decrease, for as long as they are positive.
    pairs = correlations[: half // 2 * 2].reshape(half // 2, 2, -1).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum(axis=0) - 1
    return total / np.maximum(time, 1 / np.log10(total)), np.sqrt(overall / within)

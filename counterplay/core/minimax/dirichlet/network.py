"""A softmax policy on the features of a history: a ReLU network in one flat vector of weights."""

import itertools

import numpy as np

from counterplay.core.tally import Singles
from counterplay.kernels.compiling import lean_kernel

Layers = list[tuple[Singles, Singles]]


def weight_count(sizes: tuple[int, ...]) -> int:
    """The number of weights, for the widths `sizes` from the input to the output."""
    return sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(sizes))


def layers_of(weights: Singles, sizes: tuple[int, ...]) -> Layers:
    """Views of each layer's matrix `[input, output]` and bias, in an array or a tensor."""
    layers, first = [], 0
    for inputs, outputs in itertools.pairwise(sizes):
        block = weights[first : first + (inputs + 1) * outputs].reshape(-1, outputs)
        layers.append((block[:-1], block[-1]))
        first += (inputs + 1) * outputs
    return layers


def initial_weights(rng: np.random.Generator, sizes: tuple[int, ...]) -> Singles:
    """The initialisation of He et al. (2015), with a zero last layer: the uniform policy."""
    weights = np.zeros(weight_count(sizes), np.float32)
    for matrix, _ in layers_of(weights, sizes)[:-1]:
        matrix[:] = rng.normal(0, np.sqrt(2 / len(matrix)), matrix.shape)
    return weights


def logits(layers: Layers, features: Singles) -> Singles:
    """`[row, a]`, the network's output for `features[row, feature]`."""
    for matrix, bias in layers[:-1]:
        features = features.dot(matrix)
        _rectify(features, bias)
    matrix, bias = layers[-1]
    return features.dot(matrix) + bias


@lean_kernel
def _rectify(values: Singles, bias: Singles) -> None:
    for row in range(len(values)):
        for unit in range(len(bias)):
            value = values[row, unit] + bias[unit]
            values[row, unit] = value if value > 0 else np.float32(0)

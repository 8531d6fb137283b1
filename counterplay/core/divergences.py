"""Divergences between coins, and the tails of the distributions that bound an arm's mean."""

import math

from counterplay.kernels.compiling import lean_kernel

_TOLERANCE = 1e-12
_STEPS = 100  # of Newton's method, which needs about five


@lean_kernel
def bernoulli_divergence(p: float, q: float) -> float:
    """KL(p ‖ q) between two coins, for q strictly between 0 and 1."""
    heads = p * math.log(p / q) if p > 0 else 0.0
    return heads + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@lean_kernel
def divergence_bound(p: float, limit: float) -> float:
    """The largest q with KL(p ‖ q) ≤ limit.

    In y = −ln(1 − q) the divergence is convex, so Newton's method falls to the root from above.
    """
    if p >= 1 or limit <= 0:
        return p
    if p <= 0:
        return -math.expm1(-limit)
    level = limit - p * math.log(p) - (1 - p) * math.log(1 - p)
    y, pinsker = level / (1 - p), p + math.sqrt(limit / 2)
    y = min(y, -math.log(1 - pinsker)) if pinsker < 1 else y
    for _ in range(_STEPS):
        q = 1 - math.exp(-y)
        step = ((1 - p) * y - p * math.log(q) - level) * q / (q - p)
        if not step > _TOLERANCE:
            break
        y -= step
    return 1 - math.exp(-y)


@lean_kernel
def normal_quantile(tail: float) -> float:
    """The z that a standard normal draw exceeds with this chance, which is below 1."""
    z = math.sqrt(-2 * math.log(tail))
    for _ in range(_STEPS):
        above = math.erfc(z / math.sqrt(2)) / 2
        step = math.log(above / tail) * above * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
        z += step
        if not abs(step) > _TOLERANCE:
            break
    return z


@lean_kernel
def beta_quantile(a: float, b: float, tail: float) -> float:
    """The x that a Beta(a, b) draw exceeds with this chance, for a and b of at least 1.

    The tail's logarithm is concave, so Newton's method overshoots once at most.
    """
    if tail >= 1:
        return 0.0
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    mean, target = a / (a + b), math.log(tail)
    x = min(mean + math.sqrt(-1.5 * target * mean * (1 - mean) / (a + b + 1)), (1 + mean) / 2)
    for _ in range(_STEPS):
        front = scale + a * math.log(x) + b * math.log1p(-x)  # ln of x (1 − x) times the density
        if x > (a + 1) / (a + b + 2):
            above = front + math.log(_fraction(b, a, 1 - x) / b)
        else:
            above = math.log1p(-math.exp(front) * _fraction(a, b, x) / a)
        step = (above - target) * math.exp(above - front) * x * (1 - x)
        step = min(step, (1 - x) * 0.9)
        x += step
        if not abs(step) > 1e-9:
            break
    return x


@lean_kernel
def _fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    upper, lower = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    value, m = lower, 0
    while True:
        m += 1
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            upper, lower = 1 + term / upper, 1 / (1 + term * lower)
            value *= upper * lower
        if not abs(upper * lower - 1) > _TOLERANCE:
            return value

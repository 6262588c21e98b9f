"""Exponentials and logarithms from plain arithmetic, accurate to about 1e-15.

The system's own are slower, take one number at a time, and differ between computers in the last
bit, which is enough to send a search down another path.
"""

import math
from collections.abc import Callable

from freqlearn.engine.trace.expression import Node, as_node, where

LN2 = 0.6931471805599453
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n * LN2_HIGH is exact
ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a rounded, biased exponent in the low bits
LARGEST_EXPONENT = 690.0


def _exp_in_parts(x: Node, low: float, high: float) -> tuple[Node, Node, Node]:
    """exp(x) = 2^n exp(r) with r near 0, where the (5, 5) Padé approximant is exact enough.

    Returns 2^n, and the approximant's numerator and denominator.
    """
    x = Node("max", Node("min", x, high), low)
    rounded = x * (1 / LN2) + ROUNDER
    n = rounded - ROUNDER
    r = x - n * LN2_HIGH - n * LN2_LOW
    square = r * r
    even = (square * 30 + 3360) * square + 30240
    odd = ((square + 420) * square + 15120) * r
    return Node("two_to_low_bits", rounded), even + odd, even - odd


def exp(x: Node, low: float = -1023 * LN2, high: float = 1024 * LN2) -> Node:
    """By default the ends give 0 and infinity, about where NumPy's does."""
    scale, numerator, denominator = _exp_in_parts(x, low, high)
    return numerator / denominator * scale


def bounded_exp(x: Node) -> Node:
    """Never 0 or infinite, which keeps the slopes of a softmax and of a power finite."""
    return exp(x, -LARGEST_EXPONENT, LARGEST_EXPONENT)


def logistic(x: Node) -> Node:
    scale, numerator, denominator = _exp_in_parts(x, -LARGEST_EXPONENT, LARGEST_EXPONENT)
    return numerator * scale / (numerator * scale + denominator)


def log(x: Node) -> Node:
    """log(x) = n log(2) + 2 atanh(s), with s = (m - 1) / (m + 1) for a mantissa m near 1."""
    mantissa = Node("mantissa", x)
    large = Node("<", math.sqrt(2), mantissa)
    mantissa = where(large, mantissa * 0.5, mantissa)
    s = (mantissa - 1) / (mantissa + 1)
    series = as_node(0)
    for power in range(19, 0, -2):
        series = series * (s * s) + 2 / power
    result = (Node("exponent", x) + large) * LN2 + s * series
    result = where(Node("<", x, math.inf), result, x)
    return where(Node("<", 0, x), result, where(Node("==", x, 0), -math.inf, math.nan))


def power(base: Node, exponent: Node) -> Node:
    """As in NumPy, a negative base gives NaN unless the exponent is whole."""
    if base.op != "max" or (-base.inputs[0]).key != base.inputs[1].key:  # not abs(x)
        sign = where(_is_whole(exponent * 0.5), 1, where(_is_whole(exponent), -1, math.nan))
        return power(Node("max", base, -base), exponent) * where(Node("<", base, 0), sign, 1)
    of_zero = where(Node("<", exponent, 0), math.inf, Node("==", exponent, 0))
    return where(base, bounded_exp(exponent * log(base)), of_zero)


def _is_whole(x: Node) -> Node:
    return Node("==", (x + ROUNDER) - ROUNDER, x)


DEFINITIONS: dict[str, Callable[..., Node]] = {
    "bounded_exp": bounded_exp,
    "exp": exp,
    "isnan": lambda x: Node("!=", x, x),
    "logistic": logistic,
    "log": log,
    "power": power,
}

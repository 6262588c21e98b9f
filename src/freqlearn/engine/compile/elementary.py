"""Exponentials and logarithms from plain arithmetic.

The system's own are slower, take one number at a time, and differ between computers in the last
bit, which is enough to send a search down another path.
"""

import math
from typing import NamedTuple

from freqlearn.engine.trace.expression import Node, as_node, where

LN2 = 0.6931471805599453
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n * LN2_HIGH is exact
#: The operations that `Precision` defines.
DEFINED = ("bounded_exp", "exp", "is_whole", "isnan", "log", "logistic", "power")


class Precision(NamedTuple):
    """A kind of floating-point number, and the functions at that kind's accuracy."""

    fraction_bits: int
    bias: int  # of its exponent
    largest_exponent: float  # of a softmax or a power, such that their slopes stay finite
    smallest_probability: float
    rounding: float  # how far outside 0 to 1 a run's probabilities may stray in all

    @property
    def rounder(self) -> float:
        """Adding it to a number leaves that rounded, as a biased exponent, in the low bits."""
        return 1.5 * 2.0**self.fraction_bits + self.bias

    def _exp_in_parts(self, x: Node, low: float, high: float) -> tuple[Node, Node, Node]:
        """exp(x) = 2^n exp(r) with r near 0, where a Padé approximant is exact enough.

        Returns 2^n, and the approximant's numerator and denominator.
        """
        x = Node("max", Node("min", x, high), low)
        rounded = x * (1 / LN2) + self.rounder
        n = rounded - self.rounder
        if self is EXACT:
            r = x - n * LN2_HIGH - n * LN2_LOW
            square = r * r
            even = (square * 30 + 3360) * square + 30240
            odd = ((square + 420) * square + 15120) * r
        else:
            r = x * (1 / LN2) - n  # in bits
            even, odd = r * r + 12 / LN2**2, r * (6 / LN2)
        return Node("two_to_low_bits", rounded), even + odd, even - odd

    def _exp_within(self, x: Node, low: float, high: float) -> Node:
        scale, numerator, denominator = self._exp_in_parts(x, low, high)
        return numerator / denominator * scale

    def exp(self, x: Node) -> Node:
        """The ends give 0 and infinity, about where NumPy's does."""
        return self._exp_within(x, -self.bias * LN2, (self.bias + 1) * LN2)

    def bounded_exp(self, x: Node) -> Node:
        """Never 0 or infinite."""
        return self._exp_within(x, -self.largest_exponent, self.largest_exponent)

    def logistic(self, x: Node, mirrored: bool = False) -> Node:
        """If `mirrored`, that of -x, to the same bits and from the same parts as that of x."""
        limit = self.largest_exponent
        scale, numerator, denominator = self._exp_in_parts(x, -limit, limit)
        return (denominator if mirrored else numerator * scale) / (numerator * scale + denominator)

    def log(self, x: Node) -> Node:
        """log(x) = n log(2) + 2 atanh(s), with s = (m - 1) / (m + 1) for a mantissa m near 1."""
        mantissa = Node("mantissa", x)
        large = Node("<", math.sqrt(2), mantissa)
        mantissa = where(large, mantissa * 0.5, mantissa)
        s = (mantissa - 1) / (mantissa + 1)
        series = as_node(0)
        for power in range(19 if self is EXACT else 5, 0, -2):
            series = series * (s * s) + 2 / power
        result = (Node("exponent", x) + large) * LN2 + s * series
        result = where(Node("<", x, math.inf), result, x)
        return where(Node("<", 0, x), result, where(Node("==", x, 0), -math.inf, math.nan))

    def power(self, base: Node, exponent: Node) -> Node:
        """As in NumPy, a negative base gives NaN unless the exponent is whole."""
        if base.op != "max" or (-base.inputs[0]).key != base.inputs[1].key:  # not abs(x)
            even, whole = Node("is_whole", exponent * 0.5), Node("is_whole", exponent)
            sign = where(Node("<", base, 0), where(even, 1, where(whole, -1, math.nan)), 1)
            return self.power(Node("max", base, -base), exponent) * sign
        of_zero = where(Node("<", exponent, 0), math.inf, Node("==", exponent, 0))
        return where(base, Node("bounded_exp", exponent * Node("log", base)), of_zero)

    def is_whole(self, x: Node) -> Node:
        return Node("==", (x + self.rounder) - self.rounder, x)

    def isnan(self, x: Node) -> Node:
        return Node("!=", x, x)


#: Double precision, with functions accurate to about 1e-15. Every result is computed in it.
EXACT = Precision(52, 1023, largest_exponent=690, smallest_probability=1e-300, rounding=1e-9)
#: Single precision, with functions accurate to about 1e-5. It only guides the search.
DRAFT = Precision(23, 127, largest_exponent=40, smallest_probability=1e-18, rounding=1e-3)

"""NumPy's elementwise functions, as operations on single nodes."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from freqlearn.engine.trace.expression import ONE, Node, as_node, where
from freqlearn.models import ModelError

_BITWISE = (np.bitwise_and, np.bitwise_or, np.invert)


@functools.cache
def result_type(function: np.ufunc, *types: Any) -> np.dtype:
    """NumPy's type for the result. Nodes are all doubles, so what turns on the type is refused."""
    *used, result = function.resolve_dtypes((*types, None))
    if function is np.add and result.kind == "b":
        raise ModelError(
            "to NumPy, True + True is True and not 2. Write 1.0 * (a > b) + (c > d) to count, "
            "or (a > b) | (c > d) for either."
        )
    if function in _BITWISE and result.kind != "b":
        raise ModelError("&, | and ~ are for comparisons, each in brackets: (a > b) & (c > d).")
    if used[0].kind == "f" and used[0].itemsize < 8:
        raise ModelError("NumPy would do this to three digits. Multiply the comparison by 1.0.")
    return result


def _exactly(op: str, shortened: Callable[[Node, Node], Node]) -> Callable[[Node, Node], Node]:
    """Nodes drop a product with 0, which keeps derivatives short. But 0 * NaN is NaN."""
    return lambda a, b: Node(op, a, b) if a.is_constant(0) or b.is_constant(0) else shortened(a, b)


def _power(base: Node, exponent: Node) -> Node:
    if exponent.op == "constant" and exponent.label in range(-16, 17):
        product = functools.reduce(operator.mul, [base] * abs(int(exponent.label)), ONE)
        return product if exponent.label >= 0 else 1 / product
    if exponent.is_constant(0.5):
        return Node("sqrt", base)
    if base.op == "constant" and base.label > 0:
        return Node("bounded_exp", exponent * Node("log", base))
    return Node("power", base, exponent)


def _op(name: str) -> Callable[..., Node]:
    return functools.partial(Node, name)


def _truth(a: Node) -> Node:
    return Node("!=", a, as_node(0))


#: Those that are called by name, and not through an operator.
NAMED: dict[Any, Callable[..., Node]] = {
    np.absolute: lambda a: Node("max", a, -a),
    np.exp: _op("exp"),
    np.isnan: _op("isnan"),
    np.log: _op("log"),
    np.logical_and: lambda a, b: _truth(a) * _truth(b),
    np.logical_not: lambda a: 1 - _truth(a),
    np.logical_or: lambda a, b: Node("max", _truth(a), _truth(b)),
    np.maximum: _op("max"),
    np.minimum: _op("min"),
    np.power: _power,
    np.sign: lambda a: where(Node("isnan", a), np.nan, Node("<", 0, a) - Node("<", a, 0)),
    np.sqrt: _op("sqrt"),
    np.square: lambda a: a * a,
    np.tanh: lambda a: 2 * Node("logistic", 2 * a) - 1,
}
ELEMENTWISE: dict[Any, Callable[..., Node]] = {
    **NAMED,
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: _exactly("*", operator.mul),
    np.divide: _exactly("/", operator.truediv),
    np.negative: operator.neg,
    np.positive: lambda a: a,
    np.less: _op("<"),
    np.less_equal: _op("<="),
    np.greater: lambda a, b: Node("<", b, a),
    np.greater_equal: lambda a, b: Node("<=", b, a),
    np.equal: _op("=="),
    np.not_equal: _op("!="),
    np.bitwise_and: operator.mul,
    np.bitwise_or: _op("max"),
    np.invert: lambda a: 1 - a,
}

"""The kernels' own `exp`, `log` and `logistic` for numba's loops: the same on every computer."""

from typing import Any

import numba
from numba.extending import intrinsic

from freqlearn.engine.compile.emitter import Arithmetic
from freqlearn.engine.trace.expression import Node


def _for_numba(op: str) -> Any:
    def function(typing: Any, x: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            writer = Arithmetic(builder, 1, lambda _: [])
            return writer.value(Node(op, Node("x")), {}, lambda _: values[0])

        return numba.float64(numba.float64), generate

    function.__name__ = function.__qualname__ = op
    return intrinsic(function)


exp, log, logistic = map(_for_numba, ("exp", "log", "logistic"))

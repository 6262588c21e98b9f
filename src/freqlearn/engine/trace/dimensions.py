"""Which of a model's numbers are amounts of reward, found as a physicist checks units.

A number's *power* says how it follows the rewards: 1 if it doubles when they double, and 0 if it
stays as it is. Zero is the same in any unit, so its power is None.
"""

import math
from typing import NamedTuple

from freqlearn.engine.trace.expression import COMPARISONS, Node
from freqlearn.engine.trace.program import Program
from freqlearn.engine.trace.tracing import parameter
from freqlearn.models import Model, inverse_temperature

Power = float | None
SOME_EXPONENT = 0.37  # stands for a parameter such as gamma; any odd fraction would do
_BETA = inverse_temperature(parameter("c")).nodes.item().key  # type: ignore[arg-type, attr-defined]


class Dimensions(NamedTuple):
    powers: dict[str, Power]  # of each state variable
    #: Whether the model holds an amount of its own: a start value, a threshold as in reward > 50,
    #: or bounds on a sensitivity that is not the usual c. Another unit would change its meaning.
    has_amounts: bool


def dimensions(model: Model, program: Program) -> Dimensions:
    reader = _Reader(model, program)
    before = None
    while before != reader.powers:
        before, reader.done = dict(reader.powers), {}
        for store in program.stores():
            for node in store.values.values():
                power = reader.alike(reader.powers[store.variable], reader.power(node))
                reader.powers[store.variable] = power
    for node in program.results():
        reader.alike(0, reader.power(node))
    return Dimensions({name: reader.powers[name] for name in program.state}, reader.clash)


class _Reader:
    def __init__(self, model: Model, program: Program) -> None:
        columns = {name: float(each.in_reward_units) for name, each in model.reads.items()}
        self.powers: dict[str, Power] = {**dict.fromkeys(program.state), **columns, "reward": 1}
        self.usual_c = round(program.parameters.get("c", (0, 0))[1], 2) >= 5
        self.done: dict[bytes, Power] = {}
        self.clash = False

    def alike(self, a: Power, b: Power) -> Power:
        """The power of two numbers that are added or compared."""
        if a is None or b is None:
            return b if a is None else a
        self.clash |= not math.isclose(a, b, abs_tol=1e-9)
        return a

    def power(self, node: Node) -> Power:
        if node.key not in self.done:
            self.done[node.key] = self._of(node, *map(self.power, node.inputs))
        return self.done[node.key]

    def _of(self, node: Node, *powers: Power) -> Power:
        if node.op == "load":
            return self.powers[node.label.variable]
        if node.op == "constant":
            return 0 if 0 < abs(node.label) < math.inf else None
        if node.op in ("parameter", "option", "isnan"):
            return 0
        if node.op in ("+", "-", "min", "max", "where"):
            return self.alike(*powers[-2:])
        if node.op in COMPARISONS:
            self.alike(*powers)
            return 0
        if node.op == "*" and self.usual_c and any(each.key == _BETA for each in node.inputs):
            return 0  # beta suits whatever it weighs, once that is about 1
        a, b = powers[0], powers[-1]
        if node.op not in ("*", "/", "sqrt", "power"):
            return self.alike(0, a)  # exp or log
        if a is None or b is None:
            return None
        if node.op == "power":
            self.alike(0, b)
        return {"*": a + b, "/": a - b, "sqrt": a / 2, "power": a * SOME_EXPONENT}[node.op]

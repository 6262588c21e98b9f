"""The exact derivatives of recorded arithmetic."""

from collections.abc import Callable

from freqlearn.engine.trace.expression import COMPARISONS, ONE, ZERO, Node, load, where


def slope(node: Node, parameter: str) -> Node:
    """The derivative of a node. It ignores jumps, and takes one side at a kink."""
    if parameter not in node.depends:
        return ZERO
    if parameter not in node.slopes:
        if node.op == "parameter":
            result = ONE
        elif node.op == "load":
            variable, at, version = node.label
            result = load(slope_variable(variable, parameter), at, version, node.depends)
        elif node.op in (*COMPARISONS, "isnan"):
            result = ZERO
        else:
            slopes = [slope(each, parameter) for each in node.inputs]
            result = _CHAIN_RULES[node.op](node, *node.inputs, *slopes)
        node.slopes[parameter] = result
    return node.slopes[parameter]


def slope_variable(variable: str, parameter: str) -> str:
    """The name of the state variable that carries another's derivative from trial to trial."""
    return f"d {variable} / d {parameter}"


# Each takes the result y, the inputs and the inputs' derivatives.
_CHAIN_RULES: dict[str, Callable[..., Node]] = {
    "+": lambda y, a, b, da, db: da + db,
    "-": lambda y, a, b, da, db: da - db,
    "*": lambda y, a, b, da, db: da * b + a * db,
    "/": lambda y, a, b, da, db: (da - y * db) * (1 / b),
    "where": lambda y, c, a, b, dc, da, db: where(c, da, db),
    "pick": lambda y, slot, *both: Node("pick", slot, *both[len(both) // 2 + 1 :]),
    "min": lambda y, a, b, da, db: where(Node("<", b, a), db, da),
    "max": lambda y, a, b, da, db: where(Node("<", a, b), db, da),
    "sqrt": lambda y, a, da: where(y, da * (0.5 / y), 0),
    "exp": lambda y, a, da: y * da,
    "bounded_exp": lambda y, a, da: y * da,
    "log": lambda y, a, da: da / a,
    "logistic": lambda y, a, da: y * (1 - y) * da,
    "power": lambda y, a, b, da, db: where(a, y * (db * Node("log", a) + b * (da / a)), 0),
}

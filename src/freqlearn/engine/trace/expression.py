"""Arithmetic that is recorded rather than done."""

import functools
import hashlib
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

COMPARISONS = ("<", "<=", "==", "!=")
EITHER_ORDER = ("+", "*", "==", "!=", "min", "max")
NOTHING: frozenset[str] = frozenset()

# A place in an array: a number, or the trial's "choice", "other" or "offered 0", "offered 1"...
Index = int | str


class Place(NamedTuple):
    """The label of a ``load``: one number of a state variable or of a trial's columns."""

    variable: str
    at: Index
    version: int = 0  # how often the rule had changed the variable when it read this


class Node:
    """One number in a calculation: an operation on other nodes, or a leaf with a `label`.

    The leaves are ``constant``, ``parameter``, ``load``, and ``option``, which is the number of
    the option that an `Index` names.

    `key` is the same for the same calculation, so it serves to find repeats and cached code.
    `depends` names the parameters that can change the number, and `jumps` those that can change it
    abruptly, through a comparison. A `steady` number is the same on every trial.
    """

    __slots__ = ("depends", "inputs", "jumps", "key", "label", "op", "slopes", "steady")

    def __init__(
        self,
        op: str,
        *inputs: Node | float,
        label: Any = None,
        depends: frozenset[str] = NOTHING,
    ) -> None:
        self.op, self.label = op, label
        self.inputs: tuple[Node, ...] = tuple(map(as_node, inputs))
        text, jumps = f"{op}{label!r}".encode(), NOTHING
        keys = [each.key for each in self.inputs]
        text += b"".join(sorted(keys) if op in EITHER_ORDER else keys)
        for each in self.inputs:
            depends, jumps = depends | each.depends, jumps | each.jumps
        self.key: bytes = hashlib.blake2b(text, digest_size=16).digest()
        self.depends: frozenset[str] = depends
        self.jumps: frozenset[str] = depends if op in COMPARISONS else jumps
        self.steady: bool = (
            all(each.steady for each in self.inputs) if inputs else op in ("constant", "parameter")
        )
        self.slopes: dict[str, Node] = {}

    def is_constant(self, value: float) -> bool:
        return self.op == "constant" and self.label == value

    def __add__(self, other: Node | float) -> Node:
        other = as_node(other)
        if self.is_constant(0) or other.is_constant(0):
            return other if self.is_constant(0) else self
        return Node("+", self, other)

    def __sub__(self, other: Node | float) -> Node:
        return self if as_node(other).is_constant(0) else Node("-", self, other)

    def __mul__(self, other: Node | float) -> Node:
        other = as_node(other)
        if self.is_constant(0) or other.is_constant(0):
            return ZERO
        if self.is_constant(1) or other.is_constant(1):
            return other if self.is_constant(1) else self
        return Node("*", self, other)

    def __truediv__(self, other: Node | float) -> Node:
        return ZERO if self.is_constant(0) else Node("/", self, other)

    def __rsub__(self, other: float) -> Node:
        return as_node(other) - self

    def __rtruediv__(self, other: float) -> Node:
        return as_node(other) / self

    def __neg__(self) -> Node:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__


def as_node(value: Node | float) -> Node:
    return value if isinstance(value, Node) else _constant(float(value) + 0.0)


@functools.lru_cache(maxsize=1024)
def _constant(value: float) -> Node:
    return Node("constant", label=value)


ZERO, ONE = as_node(0), as_node(1)


def load(variable: str, at: Index = 0, version: int = 0, depends: frozenset[str] = NOTHING) -> Node:
    return Node("load", label=Place(variable, at, version), depends=depends)


def offered_at(slot: int) -> Index:
    return f"offered {slot}"


def where(condition: Node | float, if_true: Node | float, if_false: Node | float) -> Node:
    if_true, if_false = as_node(if_true), as_node(if_false)
    return if_true if if_true.key == if_false.key else Node("where", condition, if_true, if_false)


def total(terms: Iterable[Node]) -> Node:
    return functools.reduce(operator.add, terms, ZERO)


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """These nodes and all that they are made from, once each."""
    waiting, seen = list(nodes), set()
    while waiting:
        if (node := waiting.pop()).key not in seen:
            seen.add(node.key)
            waiting.extend(node.inputs)
            yield node

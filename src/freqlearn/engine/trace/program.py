"""What tracing leaves: the arithmetic of each rule, in order."""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from freqlearn.engine.trace.expression import NOTHING, Index, Node, walk


@dataclass(frozen=True)
class Store:
    """One change to a state variable, which makes its next version."""

    variable: str
    values: dict[Index, Node]


@dataclass(eq=False)
class Block:
    """What one rule did: its changes to the state, in order, and the probabilities it returned."""

    stores: list[Store] = field(default_factory=list)
    results: list[Node] = field(default_factory=list)
    is_softmax: bool = False  # then the results need no check that they lie within 0 and 1


@dataclass(frozen=True)
class Program:
    """A model's arithmetic, for runs with some number of options and some sizes of offer."""

    parameters: dict[str, tuple[float, float]]
    state: dict[str, int]  # how many numbers each state variable holds
    inputs: dict[str, int]  # the same for the reward and each column
    depends: dict[str, frozenset[str]]  # the parameters that reach each state variable
    start: Block
    # These three have a block for each number of options on offer.
    update: dict[int, Block]
    without_feedback: dict[int, Block]
    choose: dict[int, Block]

    @functools.cached_property
    def blocks(self) -> list[Block]:
        by_size = (self.update, self.without_feedback, self.choose)
        return [self.start, *(block for rule in by_size for block in rule.values())]

    def stores(self) -> Iterator[Store]:
        return (store for block in self.blocks for store in block.stores)

    def stored(self) -> Iterator[Node]:
        return (node for store in self.stores() for node in store.values.values())

    def results(self) -> Iterator[Node]:
        return (node for block in self.choose.values() for node in block.results)

    def outputs(self) -> Iterator[Node]:
        return itertools.chain(self.stored(), self.results())

    @functools.cached_property
    def jumps(self) -> frozenset[str]:
        """The parameters in which the likelihood may be discontinuous."""
        return NOTHING.union(*(node.jumps for node in self.outputs()))

    @property
    def clips(self) -> bool:
        """Whether the choice rule has `caps`."""
        return bool(caps(self.results()))

    def is_never_negative(self, node: Node) -> bool:
        """Whether that is plain from its form, as for a mixture of softmaxes."""
        if node.op == "constant":
            return node.label >= 0
        if node.op == "parameter":
            return self.parameters[node.label][0] >= 0
        if node.op == "-" and [each.op for each in node.inputs] == ["constant", "parameter"]:
            return node.inputs[0].label >= self.parameters[node.inputs[1].label][1]
        if node.op in ("+", "*", "/", "min", "max"):
            return all(map(self.is_never_negative, node.inputs))
        return node.op in ("exp", "bounded_exp", "logistic")

    def nan_sources(self, node: Node) -> list[Node]:
        """The parts of a node from which a NaN could come. Most nodes have none."""
        if not _may_be_nan([node], self._nan_variables):
            return []
        if node.op in ("+", "-", "*"):
            return [source for each in node.inputs for source in self.nan_sources(each)]
        return [node]

    @functools.cached_property
    def _nan_variables(self) -> set[str]:
        found = self.inputs.keys() - {"reward"}
        for _ in self.state:  # a NaN can pass from one variable to the next
            found |= {s.variable for s in self.stores() if _may_be_nan(s.values.values(), found)}
        return found

    @functools.cached_property
    def fingerprint(self) -> str:
        """Covers all that the rules computed, whichever helper, closure or global it came from."""
        layout = [
            [block.is_softmax, *((store.variable, list(store.values)) for store in block.stores)]
            for block in self.blocks
        ]
        text = repr((self.parameters, self.state, self.inputs, list(self.choose), layout)).encode()
        return hashlib.sha256(text + b"".join(node.key for node in self.outputs())).hexdigest()


def caps(nodes: Iterable[Node]) -> list[Node]:
    """Where large numbers that parameters reach are cut off, as at an exponent of 700."""
    return [
        node
        for node in walk(nodes)
        if node.op in ("min", "max")
        and node.depends
        and node.inputs[1].op == "constant"
        and abs(node.inputs[1].label) > 1
    ]


def _may_be_nan(nodes: Iterable[Node], variables: set[str]) -> bool:
    return any(
        (node.op in ("/", "log", "sqrt", "exp") and node.inputs[-1].op != "constant")
        or node.op == "power"
        or (node.op == "load" and node.label.variable in variables)
        or (node.op == "constant" and not math.isfinite(node.label))
        for node in walk(nodes)
    )


def spans(sizes: dict[str, int]) -> dict[str, slice]:
    """Where each variable is, when they are laid end to end."""
    ends = itertools.accumulate(sizes.values())
    return {name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}

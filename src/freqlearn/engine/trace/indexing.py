"""Taking one of several nodes, where only the trial will tell which."""

import math
from collections.abc import Mapping, Sequence

from freqlearn.engine.trace.expression import Index, Node, as_node, load, offered_at, where


def is_at(index: Node, place: int, length: int) -> Node:
    """Whether the index points at this place, counting from either end."""
    if index.op == "option":
        return Node("==", index, place)
    return Node("==", index, place) + Node("==", index, place - length)


def element(nodes: Sequence[Node], index: Node) -> Node:
    """``nodes[index]``."""
    return _of_option(nodes, index, {}) if index.op == "option" else _one_by_one(nodes, index)


def _of_option(nodes: Sequence[Node], option: Node, done: dict[bytes, Node]) -> Node:
    """The same arithmetic on every option's state is redone on that one option's state.

    So ``(value + w * bonus)[offered]`` costs no more than ``value[offered] + w * bonus[offered]``.
    """
    first, key = nodes[0], b"".join(node.key for node in nodes)
    if key not in done:
        alike = all(node.op == first.op for node in nodes)
        if all(node.key == first.key for node in nodes):
            done[key] = first
        elif alike and first.inputs:
            columns = zip(*(node.inputs for node in nodes), strict=True)
            done[key] = Node(first.op, *(_of_option(each, option, done) for each in columns))
        elif first.op == "load" and all(
            node.label == first.label._replace(at=n) for n, node in enumerate(nodes)
        ):
            done[key] = load(first.label.variable, option.label, first.label.version, first.depends)
        else:
            done[key] = _one_by_one(nodes, option)
    return done[key]


def _one_by_one(nodes: Sequence[Node], index: Node) -> Node:
    picked = as_node(math.nan)
    for place, node in enumerate(nodes):
        picked = where(is_at(index, place, len(nodes)), node, picked)
    return picked


def of_choice(probabilities: Sequence[Node]) -> Node:
    """The probability of the option that was chosen, from those of the options on offer.

    The rule saw the options in sorted order, so it knows nothing of the choice. But if it treats
    the two of a pair alike, one formula in "choice" and "other" serves, at half the cost.
    """
    if len(probabilities) == 2:
        probabilities = [
            _renamed(node, {offered_at(slot): "choice", offered_at(1 - slot): "other"}, {})
            for slot, node in enumerate(probabilities)
        ]
    return at_slot(probabilities, depth=6)


def at_slot(nodes: Sequence[Node], depth: int = 0) -> Node:
    """The chosen option's node. The last `depth` sums and products are done for it alone."""
    first = nodes[0]
    if all(node.key == first.key for node in nodes):
        return first
    if depth and first.op in ("+", "*") and all(node.op == first.op for node in nodes):
        columns = zip(*(node.inputs for node in nodes), strict=True)
        return Node(first.op, *(at_slot(each, depth - 1) for each in columns))
    return Node("pick", Node("option", label="slot"), *nodes)


def _renamed(node: Node, names: Mapping[Index, Index], done: dict[bytes, Node]) -> Node:
    if node.key not in done:
        label = node.label
        if node.op == "load":
            label = label._replace(at=names.get(label.at, label.at))
        elif node.op == "option":
            label = names[label]
        inputs = (_renamed(each, names, done) for each in node.inputs)
        done[node.key] = Node(node.op, *inputs, label=label, depends=node.depends)
    return done[node.key]

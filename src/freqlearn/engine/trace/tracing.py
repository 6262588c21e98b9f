"""Run a model's rules on symbols, and check what they did."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from freqlearn.engine.trace.expression import NOTHING, Node, load, offered_at
from freqlearn.engine.trace.program import Block, Program
from freqlearn.engine.trace.symbolic import WHOLE, Symbolic, Variable, nodes_of
from freqlearn.models import Model, ModelError
from freqlearn.models.declaration import Rule, rule_arguments
from freqlearn.models.inspection import IN_PLACE, NO_MEMORY

_traced: WeakKeyDictionary[Model, dict[tuple[int, ...], Program]] = WeakKeyDictionary()


def trace(model: Model, n_options: int, offer_sizes: Sequence[int]) -> Program:
    """Record a model's arithmetic. Whatever its rules raise comes through."""
    earlier, shape = _traced.setdefault(model, {}), (n_options, *offer_sizes)
    if shape in earlier:  # a global that the rules read may have changed since
        again = _Tracer(model, n_options, earlier[shape].depends).program(offer_sizes)
        if again.fingerprint == earlier[shape].fingerprint:
            return earlier[shape]
    depends = dict.fromkeys(model.starts, NOTHING)
    programs: list[Program] = []
    # A parameter can reach one state variable through another, so repeat until nothing is added.
    while len(programs) < 2 or depends != programs[-1].depends:
        programs.append(program := _Tracer(model, n_options, dict(depends)).program(offer_sizes))
        for store in program.stores():
            depends[store.variable] = depends[store.variable].union(
                *(node.depends for node in store.values.values())
            )
    if program.fingerprint != programs[0].fingerprint:
        raise ModelError(
            f"its rules do something different on each call, as with random numbers. {NO_MEMORY}"
        )
    _check_state_changes(model, program)
    used = NOTHING.union(*(node.depends for node in program.outputs()))
    if (unused := [name for name in model.parameters if name not in used]) and max(offer_sizes) > 1:
        advice = " Is `update=` missing?" if model.update is None else ""
        raise ModelError(f"no rule uses the parameter {unused[0]!r}.{advice}")
    earlier[shape] = program
    return program


def input_sizes(model: Model, n_options: int) -> dict[str, int]:
    """How many numbers a trial brings for the reward, and for each column that the model reads."""
    sizes = {name: n_options if each.per_option else 1 for name, each in model.reads.items()}
    return {"reward": 1} | sizes


def parameter(name: str) -> Symbolic:
    return Symbolic.of(Node("parameter", label=name, depends=frozenset([name])))


class _Tracer:
    def __init__(self, model: Model, n_options: int, depends: dict[str, frozenset[str]]) -> None:
        self.model, self.n_options, self.depends = model, n_options, depends
        self.sizes = dict.fromkeys(model.start, n_options) | dict.fromkeys(model.shared, 1)
        self.parameters = {name: parameter(name) for name in model.parameters}
        self.reward = Symbolic.of(load("reward"))

    def program(self, offer_sizes: Sequence[int]) -> Program:
        model = self.model
        return Program(
            {name: (float(low), float(high)) for name, (low, high) in model.parameters.items()},
            self.sizes,
            input_sizes(model, self.n_options),
            self.depends,
            self.start(),
            self.changes(model.update, offer_sizes, feedback=True),
            self.changes(model.without_feedback, offer_sizes, feedback=False),
            {size: self.choose(size) for size in offer_sizes},
        )

    def state(self, block: Block) -> dict[str, Symbolic]:
        return {
            name: Symbolic.state(
                Variable(name, size, self.depends[name], block),
                (size,) if name in self.model.start else (),
            )
            for name, size in self.sizes.items()
        }

    def known(self, block: Block, size: int, feedback: bool) -> dict[str, Any]:
        """What every rule can ask for. The order of `offered` says nothing of the choice."""
        offered = [Node("option", label=offered_at(slot)) for slot in range(size)]
        known = self.state(block) | self.parameters | {"offered": Symbolic.of(offered, WHOLE)}
        for name, column in self.model.reads.items():
            if feedback or column.before_choice:
                loads = [load(name, n) for n in range(self.n_options)]
                known[name] = Symbolic.of(loads if column.per_option else loads[0])
        return known | {"reward": self.reward} if feedback else known

    def start(self) -> Block:
        block = Block()
        for name, variable in self.state(block).items():
            value = self.model.starts[name]
            if callable(value):
                value = self.model.call(value, {**self.parameters, "first_reward": self.reward})
            is_number = isinstance(value, Symbolic | int | float | np.number | np.ndarray)
            if not is_number or np.shape(value):
                raise ModelError(
                    f"{name} must start at one number, or a function that returns one."
                )
            variable[...] = value
        return block

    def changes(self, rule: Rule | None, sizes: Sequence[int], feedback: bool) -> dict[int, Block]:
        if rule is None or "offered" not in rule_arguments(rule):
            return dict.fromkeys(sizes, self.change(rule, 0, feedback))
        return {size: self.change(rule, size, feedback) for size in sizes}

    def change(self, rule: Rule | None, size: int, feedback: bool) -> Block:
        block = Block()
        if rule is not None:
            choice = {"choice": Symbolic.of(Node("option", label="choice"), WHOLE)}
            if self.model.call(rule, self.known(block, size, feedback) | choice) is not None:
                raise ModelError(
                    f"{_name(rule)} returns a result, which nothing uses. That never changes the "
                    f"state. {IN_PLACE}"
                )
        return block

    def choose(self, size: int) -> Block:
        block = Block()
        result = self.model.probabilities(self.known(block, size, feedback=False))
        if result is None or nodes_of(result).shape != (size,):
            raise ModelError(
                "`choose` must return one probability for each option on offer, "
                "as softmax(beta * value[offered]) does."
            )
        if block.stores:
            raise ModelError("`choose` must not change the state. Write x = x + y, not x += y.")
        block.results = list(nodes_of(result))
        block.is_softmax = getattr(result, "exponents", None) is not None
        return block


def _name(rule: Rule) -> str:
    return getattr(rule, "__name__", "the update rule")


def _check_state_changes(model: Model, program: Program) -> None:
    """A rule that takes a state variable which nothing changes has probably changed a copy."""
    rules = [(model.update, program.update), (model.without_feedback, program.without_feedback)]
    changes = [
        {store.variable for block in blocks.values() for store in block.stores}
        for _, blocks in rules
    ]
    unchanged = program.state.keys() - set().union(*changes)
    for (rule, _), changed in zip(rules, changes, strict=True):
        if rule is not None:
            idle = [name for name in rule_arguments(rule) if name in unchanged]
            if idle or not changed:
                name = idle[0] if idle else "the state"
                raise ModelError(f"{_name(rule)} never changes {name}. {IN_PLACE}")

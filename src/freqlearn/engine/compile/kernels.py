"""What all kernels do with one trial, and the kernel that does only that.

A trial is a row of integers, named below, and a row of *inputs*: the reward, and then the columns
that the model reads.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from freqlearn.engine.compile.cache import load_kernel
from freqlearn.engine.compile.elementary import EXACT, Precision
from freqlearn.engine.compile.emitter import DOUBLE, INT, ROW_INT, Array, Emitter
from freqlearn.engine.trace.expression import Index, Node, load, offered_at, walk
from freqlearn.engine.trace.program import Block, Program, Store, spans

ACTION = 0  # what the model does after the choice: a sum of the three flags below
COUNT = 1  # how many trials like this one are scored; 0 skips the choice rule
SIZE = 2  # how many options are on offer
CHOICE = 3  # the chosen option
SLOT = 4  # its place among those on offer
OTHER = 5  # of a pair, the option that was not chosen
OFFERED = 6  # from here on: the options on offer, in sorted order
START, UPDATE, WITHOUT_FEEDBACK = 1, 2, 4


def step_kernel(program: Program) -> int:
    """The address of a kernel that does one trial for each of a few learners."""
    return load_kernel(f"step {program.fingerprint}", lambda: _write_step(program))


def _write_step(program: Program) -> Any:
    row_width = OFFERED + max(program.choose)
    widths = {  # each of these arguments has a row for each learner
        "points": len(program.parameters),
        "state": sum(program.state.values()),
        "rows": row_width,
        "inputs": sum(program.inputs.values()),
        "probabilities": row_width,
    }
    writer = Writer(program, dict.fromkeys(widths, DOUBLE) | {"rows": ROW_INT, "n": None}, lanes=1)
    emit = writer.emit
    with emit.loop(emit.arguments["n"]) as learner:
        own = {name: emit.at(emit.arguments[name], learner, widths[name]) for name in widths}
        for n, name in enumerate(program.parameters):
            writer.leaves["parameter", name] = emit.get(emit.at(own["points"], n))
        for name, span in spans(program.state).items():
            writer.arrays[name] = emit.at(own["state"], span.start)
        writer.arrays["<p>"] = own["probabilities"]
        writer.do_row(
            own["rows"],
            own["inputs"],
            lambda choose: writer.run([Store("<p>", dict(enumerate(choose.results)))]),
        )
    writer.code.ret_void()
    return emit.module


class Writer:
    """Writes the code that runs a program's blocks on one row."""

    def __init__(
        self,
        program: Program,
        arguments: Mapping[str, Any],
        lanes: int,
        precision: Precision = EXACT,
    ) -> None:
        self.program, self.precision = program, precision
        self.emit = Emitter(arguments, lanes, program.nan_sources, precision)
        self.code = self.emit.code
        self.arrays: dict[str, Array] = {}  # where each variable is; the kernel's own are <named>
        self.leaves: dict[tuple[str, Any], Any] = {}  # the other leaves, by operation and label
        self.cells: dict[Index, int] = {"choice": CHOICE, "slot": SLOT, "other": OTHER}
        self.cells |= {offered_at(n): OFFERED + n for n in range(max(program.choose))}
        self.row: list[Any] = []  # the trial's integers

    def place(self, variable: str, index: Index) -> Array:
        position = index if isinstance(index, int) else self.row[self.cells[index]]
        return self.emit.at(self.arrays[variable], position)

    def leaf(self, node: Node) -> Any:
        if node.op == "load":
            return self.emit.get(self.place(node.label.variable, node.label.at))
        if node.op == "option":
            return self.code.sitofp(self.row[self.cells[node.label]], DOUBLE)
        return self.leaves[node.op, node.label]

    def run(self, stores: list[Store], written: Mapping[bytes, Any] | None = None) -> None:
        """Make the changes in order, reading each version of a variable before it is replaced.

        Nodes that are already `written` are not written again.
        """
        known = dict(written or {})
        loads, versions = defaultdict(list), dict.fromkeys(self.arrays, 0)
        for node in walk(node for store in stores for node in store.values.values()):
            if node.op == "load":
                loads[node.label.variable, node.label.version].append(node)
        for store in stores:
            for node in loads[store.variable, versions[store.variable]]:
                self.emit.value(node, known, self.leaf)
            values = [self.emit.value(node, known, self.leaf) for node in store.values.values()]
            versions[store.variable] += 1
            for index, value in zip(store.values, values, strict=True):
                stored = self.emit.put(value, self.place(store.variable, index))
                if len(values) == 1:  # reading it back would keep the processor waiting
                    known[load(store.variable, index, versions[store.variable]).key] = stored

    def change(self, block: Block) -> None:
        self.run(block.stores)

    def when(self, comparison: str, left: Any, right: int) -> Any:
        return self.code.if_then(self.code.icmp_signed(comparison, left, INT(right)))

    def by_size(self, blocks: dict[int, Block], write: Callable[[Block], None]) -> None:
        """Write each block for its size of offer, or once if it serves them all."""
        only = len(set(blocks.values())) == 1
        for size, block in list(blocks.items())[: 1 if only else None]:
            with contextlib.nullcontext() if only else self.when("==", self.row[SIZE], size):
                write(block)

    def do_row(self, row: Array, inputs: Array, choose: Callable[[Block], None]) -> None:
        """Hand the choice rule's block to `choose`, then act."""
        program, width = self.program, OFFERED + max(self.program.choose)
        self.row = [self.code.sext(self.emit.get(self.emit.at(row, n)), INT) for n in range(width)]
        for name, span in spans(program.inputs).items():
            self.arrays[name] = self.emit.at(inputs, span.start)
        with self.when(">", self.row[COUNT], 0):
            self.by_size(program.choose, choose)
        for flag, blocks in (
            (START, {0: program.start}),
            (UPDATE, program.update),
            (WITHOUT_FEEDBACK, program.without_feedback),
        ):
            with self.when("!=", self.code.and_(self.row[ACTION], INT(flag)), 0):
                self.by_size(blocks, self.change)

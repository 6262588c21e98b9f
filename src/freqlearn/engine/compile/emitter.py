"""Writing recorded arithmetic as LLVM code.

A number that depends on the parameters is an LLVM vector with one lane for each parameter set, so
the processor works on several sets at once. LLVM splits a vector to suit the hardware (AVX-512,
AVX2, SSE2 or ARM's NEON), and nothing here names an instruction set. No fast-math flag is set, so
LLVM may neither reorder nor fuse floating-point operations.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numba
from llvmlite import ir

from freqlearn.engine.compile.elementary import DEFINITIONS
from freqlearn.engine.trace.expression import COMPARISONS, Node, total, where

DOUBLE, INT, ROW_INT, POINTER = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.PointerType()
BARE = "bare"  # the label of a min or max that may lose a NaN in its second number


class Array(NamedTuple):
    """A place in memory, and the type of what is stored from there on."""

    pointer: ir.Value
    element: ir.Type


class Arithmetic:
    """Writes nodes, wherever `code` stands."""

    def __init__(
        self, code: ir.IRBuilder, lanes: int, nan_sources: Callable[[Node], list[Node]]
    ) -> None:
        self.code, self.lanes, self.nan_sources = code, lanes, nan_sources
        self.wide = ir.VectorType(DOUBLE, lanes) if lanes > 1 else DOUBLE

    def widen(self, value: ir.Value) -> ir.Value:
        if value.type == self.wide:
            return value
        first = self.code.insert_element(self.wide(ir.Undefined), value, ROW_INT(0))
        return self.code.shuffle_vector(first, first, ir.VectorType(ROW_INT, self.lanes)(None))

    def value(self, node: Node, known: dict[bytes, Any], leaf: Callable[[Node], Any]) -> ir.Value:
        """Emit a node, reusing what is `known`. `leaf` supplies parameters, data and state."""
        if node.key not in known:
            if node.op == "constant":
                result = DOUBLE(node.label)
            elif not node.inputs:
                result = leaf(node)
            elif node.op in DEFINITIONS:
                result = self.value(DEFINITIONS[node.op](*node.inputs), known, leaf)
            elif node.op in ("min", "max") and not node.label and self.nan_sources(node.inputs[1]):
                # The processor passes on a NaN in the first number only, and NumPy in either.
                test = total(Node("isnan", each) for each in self.nan_sources(node.inputs[1]))
                bare = Node(node.op, *node.inputs, label=BARE)
                result = self.value(where(test, math.nan, bare), known, leaf)
            else:
                inputs = [self.value(each, known, leaf) for each in node.inputs]
                if any(each.type == self.wide for each in inputs):
                    inputs = [self.widen(each) for each in inputs]
                result = self._operation(node.op, *inputs)
            known[node.key] = result
        return known[node.key]

    def _operation(self, op: str, a: ir.Value, *others: ir.Value) -> ir.Value:
        code, real = self.code, a.type
        if arithmetic := {"+": code.fadd, "-": code.fsub, "*": code.fmul, "/": code.fdiv}.get(op):
            return arithmetic(a, *others)
        if op in COMPARISONS:
            compare = code.fcmp_unordered if op == "!=" else code.fcmp_ordered
            return code.uitofp(compare(op, a, *others), real)
        if op == "where":
            return code.select(code.fcmp_unordered("!=", a, real(None)), *others)
        if op in ("min", "max"):
            beyond = code.fcmp_ordered("<" if op == "min" else ">", *others, a)
            return code.select(beyond, *others, a)
        if op == "sqrt":
            name = "llvm.sqrt.f64" if real == DOUBLE else f"llvm.sqrt.v{self.lanes}f64"
            signature = ir.FunctionType(real, [real])
            sqrt = numba.core.cgutils.get_or_insert_function(code.module, signature, name)
            return code.call(sqrt, [a])
        # The rest take a double apart: 1 sign bit, 11 exponent bits biased by 1023, 52 of fraction.
        whole = INT if real == DOUBLE else ir.VectorType(INT, self.lanes)
        bits = code.bitcast(a, whole)
        if op == "two_to_low_bits":
            return code.bitcast(code.shl(bits, whole(52)), real)
        if op == "mantissa":
            return code.bitcast(
                code.or_(code.and_(bits, whole(2**52 - 1)), whole(1023 << 52)), real
            )
        if op == "exponent":  # placed in the fraction of 2^52, which is quicker than converting
            shifted = code.or_(code.lshr(bits, whole(52)), whole((1023 + 52) << 52))
            return code.fsub(code.bitcast(shifted, real), real(2.0**52 + 1023))
        raise NotImplementedError(op)


class Emitter(Arithmetic):
    """Writes one kernel. Each argument is an array of the given type, or for None a count."""

    def __init__(
        self,
        arguments: Mapping[str, ir.Type],
        lanes: int,
        nan_sources: Callable[[Node], list[Node]],
    ) -> None:
        self.module = ir.Module()
        types = [INT if element is None else POINTER for element in arguments.values()]
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), types), "kernel")
        self.arguments: dict[str, Any] = {
            name: value if element is None else Array(value, element)
            for (name, element), value in zip(arguments.items(), function.args, strict=True)
        }
        super().__init__(ir.IRBuilder(function.append_basic_block()), lanes, nan_sources)

    def new_array(self, element: ir.Type, size: int = 1) -> Array:
        with self.code.goto_entry_block():
            pointer = self.code.alloca(element, size)
        pointer.type = POINTER  # llvmlite still gives this one instruction a typed pointer
        return Array(pointer, element)

    def at(self, array: Array, index: ir.Value | int, stride: int = 1) -> Array:
        """The array from ``index * stride`` on."""
        offset = self.code.mul(INT(index) if isinstance(index, int) else index, INT(stride))
        pointer = self.code.gep(array.pointer, [offset], source_etype=array.element)
        return Array(pointer, array.element)

    def get(self, array: Array) -> ir.Value:
        return self.code.load(array.pointer, typ=array.element)

    def put(self, value: ir.Value, array: Array) -> None:
        self.code.store(self.widen(value) if array.element == self.wide else value, array.pointer)

    @contextlib.contextmanager
    def loop(self, stop: ir.Value, step: int = 1) -> Iterator[ir.Value]:
        with numba.core.cgutils.for_range_slice(self.code, INT(0), stop, INT(step)) as (index, _):
            yield index

    def lane(self, vector: Array, lane: ir.Value) -> Array:
        """Where one lane of a stored vector is."""
        return self.at(Array(vector.pointer, DOUBLE), lane)

    def value(self, node: Node, known: dict[bytes, Any], leaf: Callable[[Node], Any]) -> ir.Value:
        if node.op == "pick" and node.key not in known:
            # Through memory, since the processor could not predict a branch on the choice.
            index, *choices = (self.value(each, known, leaf) for each in node.inputs)
            table = self.new_array(self.wide, len(choices))
            for n, choice in enumerate(choices):
                self.put(choice, self.at(table, n))
            known[node.key] = self.get(self.at(table, self.code.fptosi(index, INT)))
        return super().value(node, known, leaf)

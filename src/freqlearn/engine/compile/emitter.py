"""Writing recorded arithmetic as LLVM code.

A number that depends on the parameters is an LLVM vector with one lane for each parameter set, so
the processor works on several sets at once. LLVM splits a vector to suit the hardware (AVX-512,
AVX2, SSE2 or ARM's NEON), and nothing here names an instruction set. No fast-math flag is set, so
LLVM may neither reorder nor fuse floating-point operations.

In a draft kernel those vectors are in single precision. What no parameter reaches stays double.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numba
from llvmlite import ir

from freqlearn.engine.compile.elementary import DEFINED, DRAFT, EXACT, Precision
from freqlearn.engine.trace.expression import COMPARISONS, Node, total, where

DOUBLE, INT, ROW_INT, POINTER = ir.DoubleType(), ir.IntType(64), ir.IntType(32), ir.PointerType()
SINGLE = ir.FloatType()
BARE = "bare"  # the label of a min or max that may lose a NaN in its second number


class Array(NamedTuple):
    """A place in memory, and the type of what is stored from there on."""

    pointer: ir.Value
    element: ir.Type


class Arithmetic:
    """Writes nodes, wherever `code` stands."""

    def __init__(
        self,
        code: ir.IRBuilder,
        lanes: int,
        nan_sources: Callable[[Node], list[Node]],
        precision: Precision = EXACT,
    ) -> None:
        self.code, self.lanes, self.nan_sources = code, lanes, nan_sources
        self.doubles = ir.VectorType(DOUBLE, lanes) if lanes > 1 else DOUBLE
        self.wide = self.doubles if precision is EXACT else ir.VectorType(SINGLE, lanes)

    def convert(self, value: ir.Value, kind: ir.Type) -> ir.Value:
        """A number or a vector as one of this kind."""
        if value.type is kind:
            return value
        source, target = _element(value.type), _element(kind)
        if source != target:
            resize = self.code.fptrunc if target == SINGLE else self.code.fpext
            value = resize(value, target if value.type == source else kind)
        if value.type == kind:
            return value
        first = self.code.insert_element(kind(ir.Undefined), value, ROW_INT(0))
        return self.code.shuffle_vector(
            first, first, _constant(ir.VectorType(ROW_INT, self.lanes), 0)
        )

    def _kind_of_result(self, inputs: list[ir.Value]) -> ir.Type:
        kinds = [each.type for each in inputs]
        return (
            self.wide if self.wide in kinds else self.doubles if self.doubles in kinds else DOUBLE
        )

    def value(self, node: Node, known: dict[bytes, Any], leaf: Callable[[Node], Any]) -> ir.Value:
        """Emit a node, reusing what is `known`. `leaf` supplies parameters, data and state."""
        if node.key not in known:
            if node.op == "constant":
                result = DOUBLE(node.label)
            elif not node.inputs:
                result = leaf(node)
            elif node.op in ("min", "max") and not node.label and self.nan_sources(node.inputs[1]):
                # The processor passes on a NaN in the first number only, and NumPy in either.
                test = total(Node("isnan", each) for each in self.nan_sources(node.inputs[1]))
                bare = Node(node.op, *node.inputs, label=BARE)
                result = self.value(where(test, math.nan, bare), known, leaf)
            elif (mirror := _mirror(node)) and mirror.key in known:  # the other one of a pair
                precision = _precision(known[mirror.key].type)
                result = self.value(precision.logistic(mirror.inputs[0], True), known, leaf)
            else:
                inputs = [self.value(each, known, leaf) for each in node.inputs]
                kind = self._kind_of_result(inputs)
                if node.op in DEFINED:
                    definition = getattr(_precision(kind), node.op)(*node.inputs)
                    result = self.value(definition, known, leaf)
                else:
                    result = self._operation(node.op, *(self.convert(x, kind) for x in inputs))
            known[node.key] = result
        return known[node.key]

    def _operation(self, op: str, a: ir.Value, *others: ir.Value) -> ir.Value:
        code, real = self.code, a.type
        if arithmetic := {"+": code.fadd, "-": code.fsub, "*": code.fmul, "/": code.fdiv}.get(op):
            return arithmetic(a, *others)
        if op in COMPARISONS:
            compare = code.fcmp_unordered if op == "!=" else code.fcmp_ordered
            return code.select(compare(op, a, *others), _constant(real, 1.0), _constant(real, 0.0))
        if op == "where":
            return code.select(code.fcmp_unordered("!=", a, _constant(real, 0.0)), *others)
        if op in ("min", "max"):
            beyond = code.fcmp_ordered("<" if op == "min" else ">", *others, a)
            return code.select(beyond, *others, a)
        width = 32 if _element(real) == SINGLE else 64
        if op == "sqrt":
            name = "llvm.sqrt.f64" if real == DOUBLE else f"llvm.sqrt.v{self.lanes}f{width}"
            signature = ir.FunctionType(real, [real])
            sqrt = numba.core.cgutils.get_or_insert_function(code.module, signature, name)
            return code.call(sqrt, [a])
        # The rest take a number apart: a sign bit, a biased exponent, and the bits of a fraction.
        whole = INT if real == DOUBLE else ir.VectorType(ir.IntType(width), self.lanes)
        bits, (fraction, bias, *_) = code.bitcast(a, whole), _precision(real)
        if op == "two_to_low_bits":
            return code.bitcast(code.shl(bits, whole(fraction)), real)
        if op == "mantissa":
            low_bits = code.and_(bits, whole(2**fraction - 1))
            return code.bitcast(code.or_(low_bits, whole(bias << fraction)), real)
        if op == "exponent":  # placed in the fraction of a power of 2: quicker than converting
            large = whole((bias + fraction) << fraction)
            shifted = code.bitcast(code.or_(code.lshr(bits, whole(fraction)), large), real)
            return code.fsub(shifted, real(2.0**fraction + bias))
        raise NotImplementedError(op)


@functools.cache
def _constant(kind: ir.Type, number: float) -> ir.Constant:
    """Made once, since llvmlite is slow to write out every lane."""
    return kind(number)


def _mirror(node: Node) -> Node | None:
    """For the logistic of a - b, that of b - a."""
    if node.op == "logistic" and node.inputs[0].op == "-":
        return Node("logistic", Node("-", *reversed(node.inputs[0].inputs)))
    return None


def _element(kind: ir.Type) -> ir.Type:
    return getattr(kind, "element", kind)


def _precision(kind: ir.Type) -> Precision:
    return DRAFT if _element(kind) == SINGLE else EXACT


class Emitter(Arithmetic):
    """Writes one kernel. Each argument is an array of the given type, or for None a count."""

    def __init__(
        self,
        arguments: Mapping[str, ir.Type],
        lanes: int,
        nan_sources: Callable[[Node], list[Node]],
        precision: Precision,
    ) -> None:
        self.module = ir.Module()
        types = [INT if element is None else POINTER for element in arguments.values()]
        function = ir.Function(self.module, ir.FunctionType(ir.VoidType(), types), "kernel")
        self.arguments: dict[str, Any] = {
            name: value if element is None else Array(value, element)
            for (name, element), value in zip(arguments.items(), function.args, strict=True)
        }
        self._outside: tuple[ir.Block, dict[bytes, Any]] | None = None
        super().__init__(ir.IRBuilder(function.append_basic_block()), lanes, nan_sources, precision)

    def new_array(self, element: ir.Type, size: int = 1) -> Array:
        with self.code.goto_entry_block():
            pointer = self.code.alloca(element, size)
        pointer.type = POINTER  # llvmlite still gives this one instruction a typed pointer
        return Array(pointer, element)

    def at(self, array: Array, index: ir.Value | int, stride: int = 1) -> Array:
        """The array from ``index * stride`` on."""
        offset = (
            INT(index * stride) if isinstance(index, int) else self.code.mul(index, INT(stride))
        )
        pointer = self.code.gep(array.pointer, [offset], source_etype=array.element)
        return Array(pointer, array.element)

    def get(self, array: Array) -> ir.Value:
        return self.code.load(array.pointer, typ=array.element)

    def put(self, value: ir.Value, array: Array) -> ir.Value:
        """Returns the value as it is stored."""
        value = self.convert(value, array.element)
        self.code.store(value, array.pointer)
        return value

    @contextlib.contextmanager
    def loop(self, stop: ir.Value, step: int = 1) -> Iterator[ir.Value]:
        with numba.core.cgutils.for_range_slice(self.code, INT(0), stop, INT(step)) as (index, _):
            yield index

    @contextlib.contextmanager
    def steady_numbers_here(self) -> Iterator[None]:
        """Within this, what is the same on every trial is computed once, where it began."""
        self._outside = (self.code.block, {})
        yield
        self._outside = None

    def lane(self, vector: Array, lane: ir.Value) -> Array:
        """Where one lane of a stored vector is."""
        return self.at(Array(vector.pointer, DOUBLE), lane)

    def value(self, node: Node, known: dict[bytes, Any], leaf: Callable[[Node], Any]) -> ir.Value:
        if node.steady and self._outside and known is not self._outside[1]:
            block, steady = self._outside
            if node.key not in steady:
                with self.code.goto_block(block):
                    self.value(node, steady, leaf)
            return steady[node.key]
        if node.op == "pick" and node.key not in known:
            # Through memory, since the processor could not predict a branch on the choice.
            index, *choices = (self.value(each, known, leaf) for each in node.inputs)
            table = self.new_array(self.wide, len(choices))
            for n, choice in enumerate(choices):
                self.put(choice, self.at(table, n))
            known[node.key] = self.get(self.at(table, self.code.fptosi(index, INT)))
        return super().value(node, known, leaf)

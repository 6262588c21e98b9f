"""Stand-ins for NumPy's arrays and numbers, which record what a rule does to them."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy import ndarray
from numpy.lib.mixins import NDArrayOperatorsMixin

from freqlearn.engine.trace.expression import ZERO, Index, Node, as_node, load, total, where
from freqlearn.engine.trace.indexing import element, is_at
from freqlearn.engine.trace.operations import ELEMENTWISE, NAMED, result_type
from freqlearn.engine.trace.program import Block, Store
from freqlearn.models import ModelError

FLOAT, WHOLE = np.dtype(np.float64), np.dtype(np.int64)


class Memory:
    """Where an array's numbers are. As in NumPy, its slices share it."""

    def __init__(self, nodes: ndarray) -> None:
        self.nodes = nodes

    def write(self, places: Sequence[Any], nodes: ndarray) -> None:
        self.nodes[list(places)] = nodes


class Variable(Memory):
    """The memory of a state variable. Changes to it are recorded, in order, in a block."""

    def __init__(self, name: str, size: int, depends: frozenset[str], block: Block) -> None:
        self.name, self.size, self.depends, self.block, self.version = name, size, depends, block, 0

    @property
    def nodes(self) -> ndarray:  # type: ignore[override]
        return _loads(self.name, self.size, self.version, self.depends)

    def write(self, places: Sequence[Index], nodes: ndarray) -> None:
        self.block.stores.append(Store(self.name, dict(zip(places, nodes, strict=True))))
        self.version += 1


class Symbolic(NDArrayOperatorsMixin):
    """A number or an array whose values are not known yet."""

    def __init__(self, memory: Memory, places: ndarray, dtype: np.dtype, is_array: bool) -> None:
        self.memory, self.places, self.dtype = memory, places, dtype
        self.is_array = is_array  # an array of no dimensions changes in place; a number does not
        self.shape, self.size, self.ndim = places.shape, places.size, places.ndim
        self._softmax_of: tuple[Symbolic, list[Node]] | None = None

    @classmethod
    def of(cls, nodes: Any, dtype: np.dtype = FLOAT, is_array: bool = False) -> Symbolic:
        """A new number or array."""
        nodes = np.asarray(nodes, dtype=object)
        return cls(Memory(nodes.flatten()), _places(nodes.shape), dtype, is_array or nodes.ndim > 0)

    @classmethod
    def state(cls, variable: Variable, shape: tuple[int, ...]) -> Symbolic:
        return cls(variable, _places(shape), FLOAT, True)

    @property
    def nodes(self) -> ndarray:
        return self.memory.nodes[self.places.ravel()].reshape(self.shape)

    def __repr__(self) -> str:
        return "<not a number yet: to see numbers, use predict(..., plain=True)>"

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Symbolic]:
        return (self[n] for n in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise ModelError(
            "a rule cannot branch on a number with if, and, or, min() or max(), because many "
            "parameter values run at once. Use np.where(a > b, x, y), np.minimum or np.maximum."
        )

    def __float__(self) -> NoReturn:
        raise ModelError(
            "use NumPy's functions (np.exp), not float(), int() or those of `math`, and make an "
            "array of your own with np.zeros_like(value)."
        )

    __int__ = __index__ = __float__

    def __call__(self, *_: object) -> NoReturn:
        raise ModelError("a number is followed by a bracket. Is a * missing?")

    def __xor__(self, _: object) -> NoReturn:
        raise ModelError("write ** for a power, not ^.")

    __rxor__ = __xor__

    def __getitem__(self, index: Any) -> Symbolic:
        if self._is_computed(index):
            nodes = list(self.nodes)
            return Symbolic.of(_each(lambda at: element(nodes, at), index), self.dtype)
        places = self.places[index]
        if self.is_array and np.may_share_memory(places, self.places):
            return Symbolic(self.memory, places, self.dtype, True)
        return Symbolic.of(self.memory.nodes[places], self.dtype)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.is_array or not np.can_cast(_dtype(value), self.dtype):
            raise ModelError(
                "this stores a decimal in a number, or in an array of whole numbers or truth "
                "values. Make the array with np.zeros_like(value)."
            )
        if not self._is_computed(index):
            places = np.asarray(self.places[index])
            self.memory.write(places.ravel().tolist(), _spread(value, places.shape))
            return
        indices, new = nodes_of(index).ravel(), _spread(value, np.shape(index))
        whole = isinstance(self.memory, Variable) and self.places is _places((self.memory.size,))
        if whole and all(at.op == "option" for at in indices):
            self.memory.write([at.label for at in indices], new)
            return
        nodes = list(self.nodes)
        for at, node in zip(indices, new, strict=True):
            nodes = [where(is_at(at, n, len(nodes)), node, old) for n, old in enumerate(nodes)]
        self.memory.write(self.places.tolist(), np.array(nodes))

    def _is_computed(self, index: Any) -> bool:
        """Whether the index is known only on the trial."""
        if isinstance(index, str):
            raise ModelError("rules know options by number, from 0 in sorted order, not by name.")
        if not isinstance(index, Symbolic):
            return False
        if self.ndim != 1:
            raise ModelError("only an array with a number for each option takes this index.")
        if index.dtype.kind != "i":
            raise ModelError("an index must be a whole number. In place of a mask, use np.where.")
        return True

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> Any:
        if method != "__call__" or ufunc not in ELEMENTWISE:
            _unsupported(ufunc.__name__)
        dtype = result_type(ufunc, *map(_weak_type, inputs))
        result = Symbolic.of(_each(ELEMENTWISE[ufunc], *inputs), dtype)
        if out is None or (isinstance(out[0], Symbolic) and not out[0].is_array):
            return result
        if not isinstance(out[0], Symbolic):
            raise ModelError("make an array of your own with np.zeros_like(value), or avoid +=.")
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in _FUNCTIONS:
            _unsupported(function.__name__)
        return _FUNCTIONS[function](*args, **kwargs)

    def sum(self) -> Symbolic:
        return Symbolic.of(total(self.nodes.flat), np.promote_types(self.dtype, WHOLE))

    def mean(self) -> Symbolic:
        return self.sum() / self.size

    def min(self) -> Symbolic:
        return Symbolic.of(functools.reduce(NAMED[np.minimum], self.nodes.flat), self.dtype)

    def max(self) -> Symbolic:
        return Symbolic.of(functools.reduce(NAMED[np.maximum], self.nodes.flat), self.dtype)

    def argmax(self) -> Symbolic:
        """The first place that holds the largest number, or a NaN."""
        hits, first = ((self == self.max()) | np.isnan(self)).nodes.ravel(), ZERO
        for place in reversed(range(self.size)):
            first = where(hits[place], place, first)
        return Symbolic.of(first, WHOLE)

    def argmin(self) -> Symbolic:
        return (0.0 - self).argmax()

    def copy(self) -> Symbolic:
        return Symbolic.of(self.nodes, self.dtype, self.is_array)

    def astype(self, dtype: Any) -> Symbolic:
        if np.dtype(dtype) not in (FLOAT, WHOLE) or not np.can_cast(self.dtype, dtype):
            raise ModelError("a rule cannot round, and converts only with .astype(float).")
        return Symbolic.of(self.nodes, np.dtype(dtype), self.is_array)

    def softmax(self) -> Symbolic:
        if len(self) == 2:
            # The logistic form needs half the arithmetic, and most trials offer two options.
            a, b = self.nodes
            result = Symbolic.of([Node("logistic", a - b), Node("logistic", b - a)])
        else:
            weights = Symbolic.of(_each(lambda x: Node("bounded_exp", x), self - self.max()))
            result = weights * (1 / weights.sum())
        result._softmax_of = (self.copy(), list(result.nodes))
        return result

    @property
    def exponents(self) -> Symbolic | None:
        """What this is the softmax of, if it is one and has not been changed since."""
        if self._softmax_of and self._softmax_of[1] == list(self.nodes):
            return self._softmax_of[0]
        return None


def nodes_of(value: Any) -> ndarray:
    """A symbol, a number or a list of them, as an array of nodes."""
    if isinstance(value, Symbolic):
        return value.nodes
    if isinstance(value, list | tuple) or (isinstance(value, ndarray) and value.ndim):
        return np.array([nodes_of(each)[()] for each in value], dtype=object)
    return np.array(as_node(value), dtype=object)


def _dtype(value: Any) -> np.dtype:
    if isinstance(value, list | tuple) or (isinstance(value, ndarray) and value.dtype == object):
        return np.result_type(*map(_dtype, value))
    return value.dtype if hasattr(value, "dtype") else np.dtype(type(value))


def _weak_type(value: Any) -> Any:
    """Python's own numbers take the type of the array that they meet."""
    return type(value) if type(value) in (int, float) else _dtype(value)


def _each(function: Callable[..., Node], *inputs: Any) -> Any:
    return np.frompyfunc(function, len(inputs), 1)(*map(nodes_of, inputs))


def _spread(value: Any, shape: tuple[int, ...]) -> ndarray:
    nodes = nodes_of(value)
    return (nodes if nodes.shape == shape else np.broadcast_to(nodes, shape)).ravel()


@functools.cache
def _places(shape: tuple[int, ...]) -> ndarray:
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


@functools.lru_cache(maxsize=256)
def _loads(name: str, size: int, version: int, depends: frozenset[str]) -> ndarray:
    return np.array([load(name, n, version, depends) for n in range(size)])


def _where(condition: Any, a: Any, b: Any) -> Symbolic:
    return Symbolic.of(_each(where, condition, a, b), _dtype([a, b]), is_array=True)


def _full_like(a: Symbolic, value: Any, dtype: Any = None) -> Symbolic:
    result = Symbolic.of(np.full(a.shape, ZERO), np.dtype(dtype or a.dtype), is_array=True)
    result[...] = value
    return result


def _clip(a: Any, low: Any, high: Any) -> Symbolic:
    a = a if low is None else np.maximum(a, low)
    return a if high is None else np.minimum(a, high)


def _unsupported(name: str) -> NoReturn:
    names = sorted({function.__name__ for function in itertools.chain(_FUNCTIONS, NAMED)})
    raise ModelError(f"np.{name} cannot be used in a rule. These can: {', '.join(names)}.")


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.argmax: Symbolic.argmax,
    np.argmin: Symbolic.argmin,
    np.clip: _clip,
    np.copy: lambda a: Symbolic.of(a.nodes, a.dtype, is_array=True),
    np.full_like: _full_like,
    np.max: Symbolic.max,
    np.mean: Symbolic.mean,
    np.min: Symbolic.min,
    np.ones_like: lambda a, dtype=None: _full_like(a, True, dtype),
    np.shape: lambda a: a.shape,
    np.stack: lambda parts: Symbolic.of(nodes_of(parts), _dtype(parts)),
    np.sum: Symbolic.sum,
    np.where: _where,
    np.zeros_like: lambda a, dtype=None: _full_like(a, False, dtype),
}

"""numba: the loops around the kernels, their cache, and the call from one to the other.

Loops over trials and points allocate nothing: Python hands them their room. So numba need not count
references to arrays, which would cost more than their work, and double the time to compile them.
"""

import contextlib
import functools
import gc
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

SOURCE_HASH = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
).hexdigest()
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _SelfMendingCache(FunctionCache):
    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # a damaged pickle can raise nearly anything
            self.flush()
            return None


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Compiling makes many small objects that last, which Python would search many times over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextlib.contextmanager
def _light_optimiser() -> Iterator[None]:
    """numba has these settings only for a whole process, so its lock keeps them to one function."""
    config = numba.config
    with global_compiler_lock:
        before = config.OPT, config.LOOP_VECTORIZE
        config.OPT, config.LOOP_VECTORIZE = type(config.OPT)(1), False
        try:
            yield
        finally:
            config.OPT, config.LOOP_VECTORIZE = before


def jit(function: Callable[..., Any], allocates: bool = False, briefly: bool = False) -> Any:
    """Compile with numba, and cache under a name that changes with any file of the engine.

    numba itself notices only changes to the function's own file.
    """
    function.__qualname__ += f"_{SOURCE_HASH[:12]}"
    compiled = numba.njit(function, nogil=True, **_OPTIONS | {"_nrt": allocates})
    compiled._cache = _SelfMendingCache(function)
    compiled.compile = collector_paused()(compiled.compile)
    if briefly:
        compiled.compile = _light_optimiser()(compiled.compile)
    return compiled


#: For work on small matrices, where making them matters little and is far easier to read.
jit_allocating = functools.partial(jit, allocates=True)
#: For short loops, which numba's full optimiser only makes slower to compile.
jit_briefly = functools.partial(jit, briefly=True)
#: For functions that only compiled code calls.
inline = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
#: For a large one with several callers, of which one copy is enough.
called_twice = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
#: For a large one with one caller. numba then need not also compile it alone.
part_of_caller = numba.njit(inline="always", no_cpython_wrapper=True, **_OPTIONS)


@intrinsic
def call_kernel(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a kernel with a tuple of arrays and counts. As an address, it can be any model's."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        given = []
        for n, kind in enumerate(signature.args[1]):
            value = builder.extract_value(values[1], n)
            is_array = isinstance(kind, numba.types.Array)
            given.append(
                context.make_array(kind)(context, builder, value).data if is_array else value
            )
        kernel = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        # llvmlite learns the signature of an indirect call only from the pointer's type.
        builder.call(builder.inttoptr(values[0], ir.PointerType(kernel)), given)

    return numba.void(numba.int64, arguments), generate

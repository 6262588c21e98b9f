"""numba: the loops around the kernels, their cache, and the call from one to the other.

Loops over trials and points allocate nothing: Python hands them their room. So numba need not count
references to arrays, which would cost more than their work, and double the time to compile them.
"""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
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


def jit(function: Callable[..., Any], allocates: bool = False) -> Any:
    """Compile with numba, and cache under a name that changes with any file of the engine.

    numba itself notices only changes to the function's own file.
    """
    function.__qualname__ += f"_{SOURCE_HASH[:12]}"
    compiled = numba.njit(function, nogil=True, **_OPTIONS | {"_nrt": allocates})
    compiled._cache = _SelfMendingCache(function)
    return compiled


#: For work on small matrices, where making them matters little and is far easier to read.
jit_allocating = functools.partial(jit, allocates=True)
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

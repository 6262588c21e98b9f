"""From LLVM code to machine code, which is kept on disk."""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba
import platformdirs
from llvmlite import ir

from freqlearn.engine.compile.calls import SOURCE_HASH, collector_paused

_loaded: dict[str, tuple[int, Any]] = {}


def load_kernel(identity: str, write: Callable[[], ir.Module]) -> int:
    """The address of a kernel, which is compiled only if the disk does not hold it yet."""
    if identity not in _loaded:
        name = hashlib.sha256((identity + _toolchain()).encode()).hexdigest()
        path = cache_folder() / f"{name}.o"
        try:
            stored = path.read_bytes()
        except OSError:
            stored = b""
        code = stored[32:]
        if hashlib.sha256(code).digest() != stored[:32]:  # damaged code would crash the process
            with collector_paused():
                code = _compile(write())
            with contextlib.suppress(OSError):  # without a cache, it is only slower
                path.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                    file.write(hashlib.sha256(code).digest() + code)
                os.replace(file.name, path)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _loaded.setdefault(identity, (engine.get_function_address("kernel"), engine))
    return _loaded[identity][0]


def cache_folder() -> Path:
    """Where kernels are kept: under ``NUMBA_CACHE_DIR`` if set, else in the user's cache."""
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("freqlearn")) / "kernels"


@functools.cache
def _processor() -> tuple[str, str]:
    """This processor, unless ``NUMBA_CPU_NAME`` or ``NUMBA_CPU_FEATURES`` names another."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    if features is None:
        features = numba.core.codegen.get_host_cpu_features()
    return name or llvm.get_host_cpu_name(), features


def register_width() -> int:
    """How many numbers the processor works on at once, or 4 if that is fewer."""
    return 8 if "+avx512f" in _processor()[1] else 4


@functools.cache
def _toolchain() -> str:
    """All that decides a kernel's machine code, apart from the model."""
    return repr((SOURCE_HASH, llvmlite.__version__, llvm.get_process_triple(), _processor()))


def _machine() -> llvm.TargetMachine:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as numba does
    return target.create_target_machine(name, features, 2, relocation, "jitdefault", jit=True)


def _compile(source: ir.Module) -> bytes:
    machine = _machine()
    module = llvm.parse_assembly(str(source))
    module.triple, module.data_layout = llvm.get_process_triple(), str(machine.target_data)
    module.verify()
    # LLVM's usual passes take as long as all the rest, and find little more in this code.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()  # numbers move from memory to registers
    passes.add_instruction_combine_pass()
    passes.add_loop_rotate_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)

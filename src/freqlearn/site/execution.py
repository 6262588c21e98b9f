"""Running notebooks side by side, each in a fresh kernel."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from freqlearn.exercises import SOLUTIONS_VARIABLE
from freqlearn.paths import SHARED_FITS_VARIABLE
from freqlearn.site import BuildError
from freqlearn.site.chapters import Chapter
from freqlearn.site.forking import ForkingProvisioner
from freqlearn.studies import SIMULATED_VARIABLE

# The matrices are small, so extra BLAS threads only spin and starve the other chapters.
_ONE_BLAS_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
KERNEL_ENVIRONMENT = _ONE_BLAS_THREAD | {"FREQLEARN_PROGRESS": "0", SOLUTIONS_VARIABLE: "1"}
MAX_KERNELS = 4  # each may need 2 GB


def run_chapters(chapters: list[Chapter], project: Path, *, simulated: bool = False) -> None:
    """Run the chapters, and write each with its new outputs into `project`.

    The first failure, or Ctrl-C, stops them all and raises a `BuildError` that names the cell.
    """
    environment = os.environ | KERNEL_ENVIRONMENT | {SIMULATED_VARIABLE: str(int(simulated))}
    # A backend chosen for scripts would leave the chapters without figures.
    environment.pop("MPLBACKEND", None)
    running: dict[str, str] = {}

    async def run_all() -> None:
        kernels = asyncio.Semaphore(min(os.cpu_count() or 1, MAX_KERNELS))

        async def run_one(chapter: Chapter) -> None:
            async with kernels:
                start = time.perf_counter()
                await _run(chapter, project, environment, running)
                print(f"{time.perf_counter() - start:6.1f} s  {chapter.file}", flush=True)

        async with asyncio.TaskGroup() as group:
            # The quick primer comes first in the book, and fills the gaps best at the end.
            for chapter in reversed(chapters):
                group.create_task(run_one(chapter))

    try:
        with (
            tempfile.TemporaryDirectory(dir=project) as shared_fits,
            # The kernels' sockets need this kind of loop, which is not the default on Windows.
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        ):
            environment[SHARED_FITS_VARIABLE] = shared_fits
            runner.run(run_all())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    except KeyboardInterrupt:
        raise BuildError(f"Interrupted in {' and '.join(running.values())}.") from None


def without_colour(text: str) -> str:
    """Text without a terminal's colour codes."""
    return re.sub(r"\x1b\[[\d;]*m", "", text)


async def _run(
    chapter: Chapter, project: Path, environment: dict[str, str], running: dict[str, str]
) -> None:
    # With no folders to search, the kernel is this Python and never one the user has registered.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if sys.platform == "linux":
        manager.provisioner = ForkingProvisioner(kernel_spec=manager.kernel_spec, parent=manager)
    client = NotebookClient(
        chapter.notebook, km=manager, record_timing=False, coalesce_streams=True
    )
    path = project / chapter.file
    running[chapter.name] = f"{chapter.file}, before its first cell"
    try:
        await manager.start_kernel(
            cwd=str(path.parent),
            env=environment,
            stderr=subprocess.DEVNULL,
            extra_arguments=["--HistoryManager.hist_file=:memory:"],
        )
        await client.async_start_new_kernel_client()
        for index, cell in enumerate(chapter.notebook.cells):
            first_line = cell.source.strip().partition("\n")[0]
            running[chapter.name] = f"{chapter.file}, cell {index + 1} ({first_line})"
            await client.async_execute_cell(cell, index)
    except CellExecutionError as error:
        traceback = without_colour(str(error))
        raise BuildError(f"Failed in {running[chapter.name]}.\n{traceback.rstrip()}") from None
    except DeadKernelError:
        # nbclient reports its own cancellation as a dead kernel.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from None
        raise BuildError(f"Python died in {running[chapter.name]}. Out of memory?") from None
    finally:
        if client.kc:
            client.kc.stop_channels()
        if manager.has_kernel:
            await manager.shutdown_kernel(now=True)
    del running[chapter.name]
    nbformat.write(chapter.notebook, path)

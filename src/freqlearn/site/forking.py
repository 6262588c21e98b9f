"""Kernels that start with the large libraries imported, which saves each chapter a few seconds.

Each is a fork of one process that has done nothing else. Only on Linux is that safe.
"""

import gc
import multiprocessing
import os
import signal
import threading
from multiprocessing import resource_tracker
from typing import Any
from unittest.mock import patch

from jupyter_client.provisioning import LocalProvisioner
lazy from ipykernel.kernelapp import IPKernelApp

# Not our own modules, some of which act on the kernel when they are imported.
LIBRARIES = [
    *("ipykernel.kernelapp", "ipykernel.debugger", "nbformat"),
    *("matplotlib.pyplot", "numba", "pingouin"),
]
AS_IN_A_KERNEL = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}


class ForkingProvisioner(LocalProvisioner):
    """Jupyter's own, but for how the process starts."""

    async def launch_kernel(self, cmd: list[str], **settings: Any) -> Any:
        arguments = cmd[cmd.index("-f") :]
        environment = settings["env"] | AS_IN_A_KERNEL
        server = multiprocessing.get_context("forkserver")
        server.set_forkserver_preload([__name__, *LIBRARIES])
        process = server.Process(target=_serve, args=(arguments, settings["cwd"], environment))
        resource_tracker.ensure_running()  # later, it would lift the mask below
        # Ctrl-C would break off the imports with a traceback, so it waits for them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with patch.dict(os.environ, environment):  # the libraries read it as they are imported
                process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.process, self.pid, self.pgid = _AsPopen(process), process.pid, process.pid  # type: ignore[assignment]
        return self.connection_info


class _AsPopen:
    """As much of `subprocess.Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def __init__(self, process: Any) -> None:
        self.process, self.kill = process, process.kill

    def poll(self) -> int | None:
        return self.process.exitcode

    wait = poll  # which is called only once the process has ended

    def send_signal(self, number: int) -> None:
        if self.process.is_alive():
            os.kill(self.process.pid, number)


def _serve(arguments: list[str], folder: str, environment: dict[str, str]) -> None:
    os.setsid()  # Ctrl-C is for the build, which then stops its kernels
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    gc.freeze()  # or every collection would go through the libraries again
    gc.set_threshold(50_000)  # compiling makes many small objects that last
    multiprocessing.set_start_method("fork", force=True)  # or a progress bar's lock would leak
    threading.Thread(target=_end_with_the_build, daemon=True).start()
    IPKernelApp.launch_instance(arguments, parent_handle=1)  # which keeps it quiet


def _end_with_the_build() -> None:
    """Even if that is killed."""
    if build := multiprocessing.parent_process():
        build.join()
        os._exit(1)

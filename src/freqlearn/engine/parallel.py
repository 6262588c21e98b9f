"""Spread pieces of work over the cores, with a progress bar, so that Ctrl-C stops them."""

import contextlib
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numba
from tqdm import tqdm

QUIET_SECONDS = 3


def n_threads() -> int:
    """``NUMBA_NUM_THREADS`` limits them."""
    return numba.config.NUMBA_NUM_THREADS


def progress(label: str, total: int, steps: Iterable[Any] | None = None) -> tqdm:
    """A bar that shows only if the work is long and someone may be waiting."""
    return tqdm(
        steps,
        label,
        total,
        leave=False,
        delay=QUIET_SECONDS,
        disable=not _watched(),
        bar_format="{l_bar}{bar}| {remaining} left",
    )


def run_all[Piece, Result](
    work: Callable[[Piece], Result], pieces: Sequence[Piece], label: str
) -> list[Result]:
    """Each piece's result, in order.

    Compiled code cannot be interrupted, so a piece should take a fraction of a second.
    """
    if len(pieces) <= 1:
        return list(map(work, pieces))
    # A Ctrl-C that lands inside one of a thread pool's locks can leave it waiting for ever.
    boxes: list[SimpleQueue[tuple[Any, BaseException | None]]] = [SimpleQueue() for _ in pieces]
    waiting = deque(zip(pieces, boxes, strict=True))

    def serve() -> None:
        with contextlib.suppress(IndexError):  # none is left
            while True:
                piece, box = waiting.popleft()
                try:
                    box.put((work(piece), None))
                except BaseException as error:
                    box.put((None, error))

    threads, results = [Thread(target=serve) for _ in range(n_threads())], []
    watched = progress(label, len(pieces), boxes)
    try:
        for thread in threads:
            thread.start()
        for box in watched:
            result, error = box.get()
            if error is not None:
                raise error
            results.append(result)
        return results
    finally:
        waiting.clear()
        for thread in filter(Thread.is_alive, threads):
            thread.join()


def _watched() -> bool:
    """Whether someone may be waiting. Bars would spoil logs and stored notebooks."""
    if "FREQLEARN_PROGRESS" in os.environ:
        return os.environ["FREQLEARN_PROGRESS"] != "0"
    # Jupyter's server names the session of a kernel that a person has opened.
    return "JPY_SESSION_NAME" in os.environ or sys.stderr.isatty()

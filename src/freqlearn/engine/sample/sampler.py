"""Several chains side by side, with one tuning, a progress bar, and a way to stop them."""

import itertools
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy import ndarray

from freqlearn.engine.parallel import n_threads
from freqlearn.engine.sample.chain import Chain, Sweep, Target
from freqlearn.engine.sample.cohort import ABSENT, People
from freqlearn.engine.sample.population import NOT_FREE, SPREAD
from freqlearn.engine.sample.tuning import COMPONENTS, first_tuning, retune

CHAINS = 4
PEOPLE_KEPT = 256  # draws of everyone's values from one chain, at most; the rest are thinned out
LEAST_SHARE = 50  # people, for a thread to be worth waking


class History:
    """What one chain has drawn since the tuning last changed."""

    def __init__(self) -> None:
        self.sweeps: list[Sweep] = []
        self.people: list[ndarray] = []
        self.stride = 1

    def add(self, sweep: Sweep, values: ndarray) -> None:
        if len(self.sweeps) % self.stride == 0:
            self.people.append(values.astype(np.float32))
            if len(self.people) > PEOPLE_KEPT:
                self.people, self.stride = self.people[::2], 2 * self.stride
        self.sweeps.append(sweep)


@contextmanager
def sharing(n_workers: int) -> Iterator[Callable[[Callable[[int, int], None], int], None]]:
    """A `Share` for each of so many workers to split the people over the threads that are left."""
    each = -(-n_threads() // n_workers)
    with ThreadPoolExecutor(each * n_workers) as pool:

        def share(work: Callable[[int, int], None], n: int) -> None:
            parts = max(1, min(each, n // LEAST_SHARE))
            *others, own = itertools.pairwise(n * part // parts for part in range(parts + 1))
            waiting = [pool.submit(work, *ends) for ends in others]
            work(*own)
            for future in waiting:
                future.result()

        yield share


class Sampler:
    """Each chain has its own random numbers, so the number of threads changes nothing."""

    def __init__(
        self, target: Target, start: ndarray, rng: np.random.Generator, share: Any
    ) -> None:
        """The people `start` at these values, and the population well scattered around them."""
        layout, cohort = target.layout, target.cohort
        present = np.repeat(cohort.run != ABSENT, target.likelihoods.bounds.shape[1], axis=1)
        means = (start * present).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
        free = layout.coefficient[0] != NOT_FREE
        self.target, self.chains = target, []
        for stream in rng.spawn(CHAINS):
            position = stream.normal(0, np.where(layout.kind == SPREAD, 0.5, 0.2))
            position[layout.coefficient[0, free]] = stream.normal(means, 0.5)[free]
            people = People(start.copy(), np.zeros(cohort.run.shape))
            self.chains.append(Chain(target, position, people, stream, share))
        positions = np.array([chain.position for chain in self.chains])
        past = start + 0.3 * rng.standard_normal((COMPONENTS, *start.shape))
        self.tuning = first_tuning(target, positions, past)
        self.histories = [History() for _ in self.chains]

    def run(self, n_sweeps: int, tick: Callable[[int], Any]) -> None:
        """Add sweeps to every chain. Ctrl-C stops them after the present one."""
        stop, done = threading.Event(), sum(len(each.sweeps) for each in self.histories)

        def advance(chain: Chain, history: History) -> None:
            for _ in range(n_sweeps):
                if stop.is_set():
                    return
                history.add(chain.sweep(self.tuning), chain.people.values)

        with ThreadPoolExecutor(min(n_threads(), CHAINS)) as pool:
            try:
                jobs = [
                    pool.submit(advance, *each)
                    for each in zip(self.chains, self.histories, strict=True)
                ]
                running = set(jobs)
                while running:
                    finished, running = wait(running, timeout=0.1)
                    for job in finished:
                        job.result()
                    before, done = done, sum(len(each.sweeps) for each in self.histories)
                    tick(done - before)
            finally:
                stop.set()

    def retune(self) -> None:
        """Learn from the draws so far, and forget them."""
        each = COMPONENTS // CHAINS
        past = self.people()
        latest = past.shape[1] - 1 - np.arange(each) * max(past.shape[1] // (each + 2), 1)
        # Chain by chain in turn, since the first few components are given up to broad ones.
        past = past[:, latest].swapaxes(0, 1).reshape(COMPONENTS, *past.shape[2:]).astype(float)
        by_chain = (map(np.array, zip(*history.sweeps, strict=True)) for history in self.histories)
        sweeps = Sweep(*map(np.array, zip(*by_chain, strict=True)))
        self.tuning = retune(self.target, self.tuning, sweeps, past)
        self.histories = [History() for _ in self.chains]

    def positions(self) -> ndarray:
        """By chain and sweep."""
        return np.array([[sweep.position for sweep in each.sweeps] for each in self.histories])

    def people(self) -> ndarray:
        """By chain, thinned sweep, person and dimension."""
        return np.array([history.people for history in self.histories])

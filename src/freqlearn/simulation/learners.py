"""Let models play a task."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from freqlearn.engine.parallel import run_all
from freqlearn.engine.play import Played
from freqlearn.models import Model, get_model
from freqlearn.parameters import Learners, Parameters, parameter_table
from freqlearn.simulation.design import Design, Draw, check_count, check_table_size
from freqlearn.simulation.player import Player
from freqlearn.simulation.tables import play_schedule
from freqlearn.tasks import Task

TRIALS_A_PIECE = 100_000


def simulate(
    model: str | Model,
    task: Task | pd.DataFrame,
    parameters: Parameters,
    *,
    n: int | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Simulate learners, each with its own order of trials and its own rewards.

    Parameters
    ----------
    model
        A name or a `Model`.
    task
        The design, or a schedule such as `make_schedule` returns. Everyone plays a schedule that
        has no ``participant`` column. Otherwise each of its runs is played once, with parameters
        matched as in `predict`.
    parameters
        A dict, or a table with one row a learner, such as the result of `fit`. If its
        ``participant`` column names each row once, the learners keep those names. They see
        the rewards in its ``unit``, or else as they are.
    n
        Draw this many learners from the rows, with replacement.
    seed
        The same seed gives the same trials.

    Returns
    -------
    pandas.DataFrame
        A trial table, with ``trial`` and ``phase``. Where the task calls for them, it also has
        ``learning_block``, ``on_screen``, and ``forgone_A`` and so on.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 50})])
    >>> trials = simulate("delta", task, {"c": 2, "alpha": 0.3}, n=10, seed=1)
    >>> len(trials), list(trials)
    (500, ['participant', 'trial', 'phase', 'options', 'choice', 'reward'])
    """
    model, rng = get_model(model), np.random.default_rng(seed)
    learners = parameter_table(model, parameters)
    table = learners.table
    if isinstance(task, pd.DataFrame) and "participant" in task:
        if n is not None:
            raise ValueError("The schedule has its own participants, so leave out `n`.")
        return play_schedule(model, task, learners, rng)
    length = len(task) if isinstance(task, pd.DataFrame) else task.n_trials
    check_table_size((n or len(table)) * length)
    rows = _learners(len(table), n, rng)
    named = n is None and "participant" in table and table["participant"].is_unique
    names = table["participant"].array if named else np.arange(1, len(rows) + 1)
    if isinstance(task, pd.DataFrame):
        copies = task.iloc[np.tile(np.arange(length), len(rows))].reset_index(drop=True)
        copies.insert(0, "participant", names.repeat(length))
        drawn = Learners(pd.DataFrame({"participant": names}), *(x[rows] for x in learners[1:]))
        return play_schedule(model, copies, drawn, rng)
    design = Design(task)
    parts = play_learners(model, design, learners, rows, rng, design.trial_columns)
    return design.table(names, parts)


def choice_rates(
    model: str | Model,
    task: Task,
    parameters: Parameters,
    *,
    n: int = 1000,
    seed: int | None = None,
) -> pd.DataFrame:
    """How likely each set of parameters is to choose the first option of each offer.

    Each row of `parameters` plays the task `n` times. No trial table is built, so grids are cheap.

    Returns
    -------
    pandas.DataFrame
        For each row of `parameters`, ``phase`` and ``options``: the mean probability ``p``, and
        its Monte Carlo standard error ``se``.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 0.7, "B": 0.3}, [Phase("training", {"AB": 50})])
    >>> choice_rates("delta", task, {"c": 0, "alpha": 0.3}, seed=1)
       c  alpha     phase options    p   se
    0  0    0.3  training      AB  0.5  0.0
    """
    model, rng, design = get_model(model), np.random.default_rng(seed), Design(task)
    learners, cells = parameter_table(model, parameters), design.cells
    rows = np.repeat(np.arange(len(learners.table)), check_count(n))
    parts = play_learners(
        model,
        design,
        learners,
        rows,
        rng,
        lambda _, played: np.add.reduceat(played.p_first, design.first_trial, axis=1),
    )
    rates = (np.concatenate(parts) / design.counts).reshape(-1, n, len(cells))
    p, se = _mean_and_error(rates.sum(axis=1), (rates**2).sum(axis=1), n)
    labels = learners.table.drop(columns=["phase", "options"], errors="ignore")
    return labels.merge(cells, how="cross").assign(p=p.ravel(), se=se.ravel())


def choice_curves(
    model: str | Model,
    task: Task,
    parameters: Parameters,
    *,
    n: int = 5000,
    seed: int | None = None,
) -> pd.DataFrame:
    """The learning curves of a population: `n` learners drawn from the rows of `parameters`.

    Returns
    -------
    pandas.DataFrame
        For each ``phase``, ``options`` and ``presentation`` (the nth time, from 1, that the phase
        makes this offer): the mean probability ``p`` of choosing the first option, and its Monte
        Carlo standard error ``se``.

    Examples
    --------
    >>> from freqlearn import Phase, Task
    >>> task = Task({"A": 1, "B": 0}, [Phase("training", {"AB": 2})])
    >>> choice_curves("delta", task, {"c": 5, "alpha": 1}, n=100_000, seed=1)["p"].round(2).tolist()
    [0.5, 0.75]
    """
    model, rng, design = get_model(model), np.random.default_rng(seed), Design(task)
    learners = parameter_table(model, parameters)
    parts = play_learners(
        model,
        design,
        learners,
        _learners(len(learners.table), n, rng),
        rng,
        lambda _, played: (played.p_first.sum(axis=0), (played.p_first**2).sum(axis=0)),
    )
    total, squares = np.sum(parts, axis=0)
    p, se = _mean_and_error(total, squares, n)
    curves = design.cells.iloc[design.offer]
    presentation = curves.groupby(level=0).cumcount() + 1
    return curves.assign(presentation=presentation, p=p, se=se).reset_index(drop=True)


def _learners(n_rows: int, n: int | None, rng: np.random.Generator) -> np.ndarray:
    return np.arange(n_rows) if n is None else rng.integers(n_rows, size=check_count(n))


def _mean_and_error(
    total: np.ndarray, squares: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    variance = np.maximum(squares - total**2 / n, 0) / (n - 1 or np.nan)
    return total / n, np.sqrt(variance / n)


def play_learners[Summary](
    model: Model,
    design: Design,
    learners: Learners,
    rows: np.ndarray,
    rng: np.random.Generator,
    summarise: Callable[[Draw, Played], Summary],
) -> list[Summary]:
    """Simulate a learner for each of these rows, and summarise them piece by piece.

    Each piece has its own random stream, so the number of threads changes nothing.
    """
    design.require_columns(model)
    player = Player(model, len(design.options), design.offers)
    step = max(1, TRIALS_A_PIECE // len(design.offer))
    starts = range(0, len(rows), step)

    def work(piece: tuple[int, np.random.Generator]) -> Summary:
        start, stream = piece
        some = rows[start : start + step]
        draw = design.draw(len(some), stream)
        played = player.play(
            learners.points[some],
            learners.units[some],
            offer=draw.offer,
            fresh=np.tile(design.fresh, (len(some), 1)),
            rank=draw.rank,
            luck=draw.luck,
            columns={name: design.column(name, draw) for name in model.reads},
            outcomes={"reward": draw.rewards},
        )
        return summarise(draw, played)

    return run_all(work, list(zip(starts, rng.spawn(len(starts)), strict=True)), "Simulating")

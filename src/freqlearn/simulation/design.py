"""From a task to schedules: who meets which offer when, and what each option would pay."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray

from freqlearn.engine.play import INDEX, Played, shuffle
from freqlearn.engine.runs import by_option, positions
from freqlearn.models import Model
from freqlearn.models.declaration import KNOWN_COLUMNS
from freqlearn.tasks import Task
from freqlearn.trials import join_options, padded

MAX_TABLE_ROWS = 50_000_000


def make_schedule(task: Task, *, n: int | None = None, seed: int | None = None) -> pd.DataFrame:
    """Draw a task's trials in advance, with what every option would pay.

    Edit the table for what a `Task` cannot say, such as a column that your model reads, and pass it
    to `simulate`. A one-number column that depends on the choice is written for each option, as
    the reward is: ``loss_A``, ``loss_B``.

    Parameters
    ----------
    task
        The design.
    n
        How many participants get a schedule of their own. By default there is one, for everyone.
    seed
        The same seed gives the same schedule.

    Returns
    -------
    pandas.DataFrame
        A trial table without ``choice``. In place of ``reward``, ``reward_A`` and so on say what
        choosing each option would show.

    Examples
    --------
    >>> from freqlearn import Phase
    >>> phases = [Phase("first", {"AB": 1}), Phase("reversed", {"AB": 1}, means={"A": 0, "B": 1})]
    >>> make_schedule(Task({"A": 1, "B": 0}, phases))
       trial     phase options  reward_A  reward_B
    0      1     first      AB       1.0       0.0
    1      2  reversed      AB       0.0       1.0
    """
    design, count = Design(task), 1 if n is None else check_count(n)
    check_table_size(count * task.n_trials)
    draw = design.draw(count, np.random.default_rng(seed), all_seen=True)
    table = design.table(np.arange(1, count + 1), [design.trial_columns(draw, None)])
    return table.drop(columns="participant") if n is None else table


def check_count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise ValueError(f"`n` must be a whole number of 1 or more, not {n!r}.")
    return n


def check_table_size(n_rows: int) -> None:
    if n_rows > MAX_TABLE_ROWS:
        raise ValueError(
            f"That is more than {MAX_TABLE_ROWS:,} trials. "
            "For averages over many learners, use choice_rates or choice_curves."
        )


class Draw(NamedTuple):
    """Some learners' schedules, by learner and trial."""

    offer: ndarray
    rank: ndarray  # by offer, and within an offer by presentation
    luck: (
        ndarray  # two uniform draws: the first placed the offer, and the last will make the choice
    )
    rewards: ndarray  # first by place in `Design.shown`; NaN without feedback
    screen: ndarray | None  # last by place from the left: the option there, or -1


class Design:
    """A task as arrays. Each of its offers within each phase has a number."""

    def __init__(self, task: Task) -> None:
        if not isinstance(task, Task):
            raise TypeError("This needs a freqlearn.Task. For a schedule, use simulate.")
        self.task, self.options = task, task.options
        cells = [(phase, text) for phase in task.phases for text, n in phase.trials.items() if n]
        self.phases, self.texts = zip(*cells, strict=True)
        self.parsed = parsed = [task.offer(text) for text in self.texts]
        self.counts = np.array([int(phase.trials[text]) for phase, text in cells])
        self.first_trial = np.cumsum(self.counts) - self.counts
        self.offer = np.repeat(np.arange(len(cells), dtype=INDEX), self.counts)  # unshuffled

        lengths = np.array([phase.n_trials for phase in task.phases])
        self.phase_end = np.repeat(np.cumsum(lengths), lengths)
        restarts = (np.cumsum(lengths) - lengths)[[bool(phase.restart) for phase in task.phases]]
        self.fresh = np.zeros(task.n_trials + 1, bool)
        self.fresh[[0, *restarts]] = True
        self.fresh = self.fresh[:-1]

        self.offers = self._codes(each.available for each in parsed)
        self.written = self._codes(each.shown for each in parsed)
        # The options that cannot be chosen come last, so that the others keep their places.
        self.shown = self._codes(dict.fromkeys(each.available + each.shown) for each in parsed)
        self.complete = np.array([phase.feedback == "complete" for phase in self.phases])
        self.has_screen = bool(task.sides) or any(each.shown != each.available for each in parsed)

        self.means, self.sds = np.full((2, *self.shown.T.shape), np.nan)  # by place and offer
        self.listed: list[tuple[int, int, Mapping[float, float]]] = []
        sds = task.sds or {}
        for offer, phase in enumerate(self.phases):
            payoffs = task.payoffs(phase)
            for place, code in enumerate(self.shown[offer].tolist() if phase.feedback else []):
                if code < 0:
                    break
                if isinstance(payoff := payoffs[self.options[code]], Mapping):
                    self.listed.append((place, offer, payoff))
                else:
                    self.means[place, offer] = payoff
                    self.sds[place, offer] = sds.get(self.options[code], 0)

    def _codes(self, offers: Iterable[Iterable[str]]) -> ndarray:
        return padded([[self.options.index(name) for name in offer] for offer in offers])

    @property
    def cells(self) -> pd.DataFrame:
        """Each offer's phase and text."""
        return pd.DataFrame({"phase": [each.name for each in self.phases], "options": self.texts})

    def draw(self, n: int, stream: np.random.Generator, all_seen: bool = False) -> Draw:
        """Schedules for `n` learners.

        The order of the draws is fixed, since assignments must regenerate from their seeds. Where
        only the chosen option's reward is ever seen, one draw serves all the options of a trial.
        """
        task, shape = self.task, (n, len(self.offer))
        luck = stream.random((*shape, 2))
        offer, rank = np.tile(self.offer, (n, 1)), np.empty(shape, INDEX)
        shuffle(offer, rank, np.tile(self.first_trial, (n, 1)), self.phase_end, luck)
        n_draws = len(self.means) if all_seen or self.complete.any() else 1
        sample = stream.random if task.sd is None else stream.standard_normal
        noise, rewards = sample((n_draws, *shape)), self.means.take(offer, axis=1)
        if task.drift:
            rewards = self._drifted(rewards, offer, stream)
        if task.sd is None:
            np.less(noise, rewards, out=rewards, where=rewards == rewards)  # NaN stays NaN
        else:
            rewards += self.sds.take(offer, axis=1) * noise
        for place, number, payoff in self.listed:
            here = offer == number
            rewards[place, here] = stream.choice(list(payoff), here.sum(), p=list(payoff.values()))
        return Draw(offer, rank, luck, rewards, self._screen(offer, stream))

    def _drifted(self, means: ndarray, offer: ndarray, stream: np.random.Generator) -> ndarray:
        steps = self.task.drift * stream.standard_normal((len(self.options), *offer.shape))
        steps[..., 0] = 0
        means = means + np.take_along_axis(steps.cumsum(axis=-1), self.shown.T[:, offer], axis=0)
        if limits := self.task.limits or (self.task.sd is None and (0, 1)):
            low, high = limits  # a walk that turns back at the limits is a free one, folded
            return high - abs((means - low) % (2 * (high - low)) - (high - low))
        return means

    def _screen(self, offer: ndarray, stream: np.random.Generator) -> ndarray | None:
        if not self.has_screen:
            return None
        screen = self.written[offer]
        if self.task.sides == "shuffled":
            order = np.argsort(stream.random(screen.shape) + (screen < 0))
            return np.take_along_axis(screen, order, axis=-1)
        return screen

    def require_columns(self, model: Model) -> None:
        """Refuse a model that reads what the task does not say."""
        if "position" in model.reads and not self.has_screen:
            raise model.error("it reads `position`, so give the task sides='fixed' or 'shuffled'.")
        if own := [name for name in model.reads if name not in KNOWN_COLUMNS]:
            raise model.error(
                f"it reads the column {own[0]!r}, which a Task lacks. Add the column to the table "
                "from make_schedule(task), and simulate with that."
            )

    def column(self, name: str, draw: Draw) -> ndarray:
        """``position``, ``forgone`` or ``reward``, by learner, trial and option."""
        if name == "position" and draw.screen is not None:
            return positions(draw.screen, len(self.options))
        rewards = np.moveaxis(draw.rewards, 0, -1)
        if name == "forgone":
            rewards = np.where(self.complete[draw.offer][..., None], rewards, np.nan)
        return by_option(rewards, self.shown[draw.offer], len(self.options))

    def trial_columns(self, draw: Draw, played: Played | None) -> dict[str, ndarray]:
        """One piece of a table, as numbers. If nobody has played, it is a schedule."""
        columns: dict[str, ndarray] = {"offer": draw.offer.ravel()}
        if draw.screen is not None:
            columns["screen"] = draw.screen.reshape(draw.offer.size, -1)
        if played is not None:
            columns |= {"choice": played.choice.ravel(), "reward": played.reward.ravel()}
        for name in ["reward"] * (played is None) + ["forgone"] * bool(self.complete.any()):
            for code, values in enumerate(self.column(name, draw).reshape(draw.offer.size, -1).T):
                chosen = columns.get("choice") == code
                columns[f"{name}_{self.options[code]}"] = np.where(chosen, np.nan, values)
        return columns

    def table(self, names: Any, pieces: list[dict[str, ndarray]]) -> pd.DataFrame:
        """The pieces from `trial_columns` as one table, for participants with these names."""
        found = {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}
        offer, length = found.pop("offer"), len(self.offer)
        columns = {
            "participant": names.repeat(length),
            "trial": np.tile(np.arange(1, length + 1), len(names)),
            "phase": _words([phase.name for phase in self.phases], offer),
        }
        if self.fresh[1:].any():
            columns["learning_block"] = np.tile(self.fresh.cumsum(), len(names))
        columns["options"] = _words([each.text for each in self.parsed], offer)
        if "screen" in found:
            screens = pd.DataFrame(found.pop("screen"))
            screen = screens.groupby(list(screens), sort=False).ngroup()
            texts = [
                join_options(self.options[code] for code in row if code >= 0)
                for row in screens.drop_duplicates().to_numpy()
            ]
            columns["on_screen"] = _words(texts, screen.to_numpy())
        if "choice" in found:
            found["choice"] = _words(self.options, found["choice"])
        return pd.DataFrame(columns | found, copy=False)


def _words(words: Iterable[str], codes: ndarray) -> Any:
    return pd.Series(words).array.take(codes)

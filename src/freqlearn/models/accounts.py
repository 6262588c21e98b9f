"""Models that differ only in what they count. All have the same start, lapse and commitment."""

from collections.abc import Mapping, Sequence
from functools import partial

from numpy import ndarray

from freqlearn.models.additions import with_lapse
from freqlearn.models.choice import inverse_temperature
from freqlearn.models.combination import in_turn, renamed, softmax_of_sum
from freqlearn.models.counts import COUNTS, Count
from freqlearn.models.declaration import Model, ModelError, Rule

REPETITION = {
    "stick": (-10, 10),
    "reinforce": (-10, 10),
    "stick_rate": (0, 1),
    "settle": (-10, 10),
    "settle_rate": (0, 1),
}
LIKING = (-5, 5)


def account(
    name: str,
    options: Sequence[str] = "ABCD",
    *,
    repetition: bool = True,
    liked: Sequence[str] | None = None,
    start: float = 0.5,
    unit: float = 1,
    complete: bool = False,
    counts: Mapping[str, Count] = COUNTS,
) -> Model:
    """A learner whose log odds are its weighted counts, plus a habit, plus a liking.

    Each count has the parameters ``c_NAME``, for the weight 3^c - 1, and ``rate_NAME``. Counts
    stand still on a trial without feedback. A share ``lapse`` of all choices is random.

    Parameters
    ----------
    name
        What it counts: ``"nothing"``, or some of ``average``, ``sum``, ``wins``, ``choices``,
        ``share`` and ``showings``, joined as in ``"average + choices"``.
    options
        All the options of the task.
    repetition
        Whether it repeats its own answers to each pair. Without feedback, the chosen option's habit
        within that pair moves toward ``settle`` log odds at ``settle_rate``, and the other's toward
        0. With feedback the rate is ``stick_rate``, and the goal is ``stick``, plus ``reinforce``
        times the reward less `start`. Among more options, a habit is the mean over the pairs.
    liked
        The options that have a lasting ``liking_A`` and so on, in log odds. By default, all.
    start
        Where every count starts, and the running average that defines a win. In the `unit`.
    unit
        Rewards are divided by this.
    complete
        Whether the outcomes of unchosen options are shown. They then count like the chosen one's.
    counts
        The counts that `name` can use.

    Examples
    --------
    >>> account("sum", "AB", repetition=False, liked="A")
    Model('sum', c_sum: 0 to 5, rate_sum: 0 to 1, liking_A: -5 to 5, lapse: 0 to 1)
    """
    options = sorted(options)
    counted = [] if name == "nothing" else [part.strip() for part in name.split("+")]
    if set(counted) - set(counts) or len(set(counted)) < len(counted):
        raise ModelError(f"An account counts some of {', '.join(counts)}, and not {name!r}.")
    if unknown := set(liked or ()) - set(options):
        raise ModelError(f"The liked option {min(unknown)!r} is not among the options.")
    parameters: dict[str, tuple[float, float]] = {}
    terms: list[Rule] = [partial(_indifference, n_options=len(options))]
    update, without_feedback, state = [], [], {"blank": 0.0}
    for count in counted:
        parameters |= {f"c_{count}": (0, 5), f"rate_{count}": (0, 1)}
        state[count] = start
        rule = counts[count].complete if complete else counts[count].partial
        update.append(renamed(rule, value=count, rate=f"rate_{count}"))
        terms.append(renamed(_weighted, value=count, c=f"c_{count}"))
    for rival, option in enumerate(options if repetition else []):
        parameters |= REPETITION
        state[habit := f"habit_against_{option}"] = 0
        update.append(renamed(partial(_stick, rival=rival, start=start), habit=habit))
        settle = partial(_remember, rival=rival)
        without_feedback.append(renamed(settle, habit=habit, goal="settle", rate="settle_rate"))
        terms.append(renamed(partial(_repeat, rival=rival), habit=habit))
    for option in options if liked is None else liked:
        parameters[liking := f"liking_{option}"] = LIKING
        terms.append(renamed(partial(_like, option=options.index(option)), liking=liking))
    model = Model(
        name,
        parameters,
        in_turn(*update),
        start=state,
        shared={"usual": start} if "wins" in counted else {},
        choose=softmax_of_sum(*terms),
        without_feedback=in_turn(*without_feedback),
        unit=unit,
    )
    return with_lapse(model).replace(name=name)


def _indifference(blank: ndarray, offered: ndarray, n_options: int) -> ndarray:
    # Habits and likings go by the options' numbers, so with other options they would be mixed up.
    if len(blank) != n_options:
        raise ModelError(f"it was made for {n_options} options, and a run has {len(blank)}.")
    return 0.0 * offered


def _weighted(value: ndarray, offered: ndarray, c: float) -> ndarray:
    return inverse_temperature(c) * value[offered]


def _remember(
    habit: ndarray, choice: int, offered: ndarray, goal: float, rate: float, rival: int
) -> None:
    met = (offered == rival).sum()
    habit[offered] += met * rate * (goal * (offered == choice) - habit[offered])


def _stick(
    habit: ndarray,
    choice: int,
    offered: ndarray,
    reward: float,
    stick: float,
    reinforce: float,
    stick_rate: float,
    rival: int,
    start: float,
) -> None:
    _remember(habit, choice, offered, stick + reinforce * (reward - start), stick_rate, rival)


def _repeat(habit: ndarray, offered: ndarray, rival: int) -> ndarray:
    met = (offered == rival).sum()
    return met * (offered != rival) / max(len(offered) - 1, 1) * habit[offered]


def _like(offered: ndarray, liking: float, option: int) -> ndarray:
    return liking * (offered == option)

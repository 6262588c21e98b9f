"""Let a model play a schedule that is written out as a table."""

import numpy as np
import pandas as pd

from freqlearn.engine.play import INDEX
from freqlearn.engine.runs import Runs, column_values
from freqlearn.models import Column, Model
from freqlearn.parameters import Learners, row_of_each_run
from freqlearn.simulation.player import Player
from freqlearn.trials import code_trials

EACH_OPTION = Column(per_option=True)


def play_schedule(
    model: Model, schedule: pd.DataFrame, learners: Learners, rng: np.random.Generator
) -> pd.DataFrame:
    """The schedule with the choices made, and with what followed from them."""
    coded = code_trials(schedule.assign(choice=None, reward=np.nan))
    runs, learner = Runs.of(coded), row_of_each_run(model, coded.runs, learners.table)
    by_choice = ["reward"] + [
        name
        for name, column in model.reads.items()
        if not column.per_option
        and not column.before_choice
        and (name not in schedule or f"{name}_{coded.options[0]}" in schedule)
    ]
    outcomes = {name: column_values(coded, name, EACH_OPTION) for name in by_choice}
    columns = {
        name: column_values(coded, name, column)
        for name, column in model.reads.items()
        if name not in by_choice
    }
    luck, choice = rng.random(len(schedule)), np.empty(len(schedule), np.int64)

    starts = runs.trials.starts
    kinds = pd.DataFrame(runs.options).assign(length=np.diff(starts))
    for members in kinds.groupby(list(kinds)).indices.values():  # alike in options and length
        own = runs.options[members[0]][runs.options[members[0]] >= 0]
        rank = np.tile(np.arange(kinds["length"][members[0]], dtype=INDEX), (len(members), 1))
        trial = starts[members, None] + rank
        row = runs.order[trial]
        used, offer = np.unique(coded.offer[row], return_inverse=True)
        written = coded.offers[used]
        numbered = np.where(written < 0, -1, np.searchsorted(own, written)).astype(np.int32)
        places = coded.offers.T[:, coded.offer[row]]
        played = Player(model, len(own), numbered).play(
            learners.points[learner[members]],
            learners.units[learner[members]],
            offer=offer.reshape(row.shape).astype(INDEX),
            fresh=runs.trials.fresh[trial],
            rank=rank,
            luck=luck[row, None],
            columns={
                name: values[row][..., own] if values.ndim > 1 else values[row]
                for name, values in columns.items()
            },
            outcomes={
                name: np.ascontiguousarray(np.where(places < 0, np.nan, values[row, places]))
                for name, values in outcomes.items()
            },
        )
        choice[row] = own[played.choice]

    spent = [f"{name}_{option}" for name in by_choice for option in coded.options]
    trials = schedule.drop(columns=spent).assign(
        choice=pd.Series(coded.options).array.take(choice),
        **{name: values[np.arange(len(choice)), choice] for name, values in outcomes.items()},
    )
    for code, option in enumerate(coded.options):
        if (name := f"forgone_{option}") in trials:
            trials[name] = trials[name].mask(choice == code)
    return trials

"""Seeded, simulated stand-ins for the four studies. No row comes from a real person."""

import numpy as np
import pandas as pd

from freqlearn.simulation.learners import simulate
from freqlearn.studies.counting import SOURCES, stored_population
from freqlearn.studies.new.designs import STUDIES, learners


def trials(study: str) -> pd.DataFrame:
    """As many learners as the study had people, each in their group's task."""
    design, population = STUDIES[study], stored_population("average + sum", SOURCES[0])
    model, groups = design.model(population.model.name), []
    for group, size in design.sizes.items():
        drawn = learners(population, model, size, seed=group)
        drawn["participant"] = 1000 * group + np.arange(size)
        groups.append(simulate(model, design.tasks[group], drawn, seed=10 + group))
        groups[-1].insert(1, "group", group)
    return pd.concat(groups, ignore_index=True)


def ratings(study: str) -> pd.DataFrame:
    """Each option's true chance of paying, with noise."""
    people = trials(study)[["participant", "group"]].drop_duplicates(ignore_index=True)
    true = pd.DataFrame([STUDIES[study].tasks[group].means for group in people["group"]])
    rated = np.random.default_rng(1).normal(100 * true[list("ABCD")], 20).clip(0, 100)
    return people.join(pd.DataFrame(rated, columns=list("ABCD")))

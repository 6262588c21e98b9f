"""What a course needs: designs that a class can play, and an assignment to grade."""

from freqlearn.classroom.assignment import answer_key, assignment_trials, write_assignment
from freqlearn.classroom.designs import (
    DESIGNS,
    SHORT_TASK,
    TASKS,
    plausible_learners,
    published_preferences,
)
from freqlearn.classroom.games import list_games

__all__ = [
    "DESIGNS",
    "SHORT_TASK",
    "TASKS",
    "answer_key",
    "assignment_trials",
    "list_games",
    "plausible_learners",
    "published_preferences",
    "write_assignment",
]

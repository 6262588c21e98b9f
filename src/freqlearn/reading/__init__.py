"""Reading trial tables from files as people save them."""

from freqlearn.reading.reader import ReadingNote, read_trials

__all__ = ["ReadingNote", "read_trials"]

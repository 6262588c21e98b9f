"""What is particular to each paper: its files, its task and its model settings."""

from freqlearn.studies.cohort import (
    SIMULATED_BANNER,
    SIMULATED_VARIABLE,
    is_simulated,
    use_simulated,
)

__all__ = ["SIMULATED_BANNER", "SIMULATED_VARIABLE", "is_simulated", "use_simulated"]

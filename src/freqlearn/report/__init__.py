"""``freqlearn fit``: from a trial table to tables of results and a report."""

from freqlearn.report.checks import guessing_bic, on_bounds, vary_start_values
from freqlearn.report.writing import write_report

__all__ = ["guessing_bic", "on_bounds", "vary_start_values", "write_report"]

"""Four studies that the accounts were not fitted to, and the forecasts that were made for them."""

from freqlearn.studies.new.data import RATED, load_ratings, load_trials
from freqlearn.studies.new.designs import STUDIES
from freqlearn.studies.new.forecasting import contrasts, stored_forecasts

__all__ = ["RATED", "STUDIES", "contrasts", "load_ratings", "load_trials", "stored_forecasts"]

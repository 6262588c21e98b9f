"""Four studies that the accounts were not fitted to, and the forecasts that were made for them."""

"""From trials to parameters, and from parameters to predictions."""

"""Estimating everyone at once, with a population that they come from."""

"""Checks on models and fits: recovery, held-out prediction, generalisation and reliability."""

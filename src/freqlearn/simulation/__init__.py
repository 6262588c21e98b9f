"""Letting models play tasks."""

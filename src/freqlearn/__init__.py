"""Fit, simulate and compare models of how people learn from rewards."""

import lazy_loader

# Each name in __init__.pyi is imported on first use, so `freqlearn --help` waits for nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

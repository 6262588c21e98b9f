"""Statistics that pingouin and statsmodels lack."""

import lazy_loader

# Each name in __init__.pyi is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Running the chapters and building the website."""

from freqlearn.site.errors import BuildError

__all__ = ["BuildError"]

"""The build's one kind of error."""


class BuildError(Exception):
    """The book could not be run, built or copied. The message is meant for the reader."""

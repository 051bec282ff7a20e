"""What the package raises, and warns with."""


class Error(Exception):
    """A failure of the data, a file, the database or the machine."""

    __module__ = "evotrade"


class UsageError(Error, ValueError, TypeError):
    """An argument or a keyword that makes no sense."""

    __module__ = "evotrade"


class EvotradeWarning(UserWarning):
    """A flaw in the data, or a doubt about a result."""

    __module__ = "evotrade"

"""The package's exceptions."""


class Error(Exception):
    """Something that oriel could not do."""


class InputError(Error, ValueError):
    """A fault in what oriel was given, for which the command line exits with status 2."""


class Disconnected(Error, ConnectionError):
    """The session is closed, or its ranks cannot be reached."""


class Ended(Error):
    """The simulation is over, or has been lost."""


class Missed(Error):
    """The simulation has gone on without a script that was too slow, or was stopped."""


for _exception in (Error, InputError, Disconnected, Ended, Missed):
    _exception.__module__ = "oriel"  # as a traceback should name them

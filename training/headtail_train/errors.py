"""The one error that the command shows without a traceback."""


class InputError(Exception):
    """Something is wrong with a file or a setting that the user gave. The message says what, and where."""

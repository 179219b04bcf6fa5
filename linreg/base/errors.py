"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the way out."""

"""The one error that users are meant to see."""


class TextdetError(Exception):
    """Something that the user can put right. The message is one line that names the file and the cause."""

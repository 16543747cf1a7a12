from modelzoo.i18n import Message


class InputError(ValueError):
    """An error that the user can correct. Its message is one line that names the cause."""

    @property
    def message(self) -> str:
        """The message as it was raised. Unlike `str(error)`, a `Message` keeps its code and parameters."""
        return self.args[0]  # type: ignore[no-any-return]


def format_located_error(where: str, cause: str) -> Message:
    """Return the message for an error at `where`, which names a file or a row."""
    return Message("error.located", "{where}: {cause}.").format(where=where, cause=cause)

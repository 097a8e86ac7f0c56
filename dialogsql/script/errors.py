"""The ways in which the shell itself fails or stops. SQL's errors are values, and never these."""


class ShellError(Exception):
    """A command or file that the shell cannot use. The script goes on, as after an SQL error."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class StopInput(Exception):
    """Drop the rest of the script, or of what was entered at the prompt."""


class Quit(Exception):
    """Read nothing more, not even at a prompt."""

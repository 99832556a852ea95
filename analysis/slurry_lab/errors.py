"""The failures that a user is told about in one line, and their exit codes."""

MISSED, BAD_INPUT, NUMERICAL_FAILURE, IO_FAILURE, INTERRUPTED = 1, 2, 3, 4, 130


class LabError(Exception):
    def __init__(self, message: str, status: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status

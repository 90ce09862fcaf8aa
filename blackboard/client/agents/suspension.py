"""How a wait inside a task frees its worker."""


class Suspended(BaseException):
    """Ends the attempt without failing it. The task is dispatched again when it is woken.

    It is not an `Exception`, so that a handler's `except Exception` cannot swallow it.
    """

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__("The task waits, and will be run again. Do not catch this.")
        self.seconds = seconds
        """If given, the task wakes after this long at the latest."""

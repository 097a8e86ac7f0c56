"""Numbers that are given out once, outside any transaction."""


class Counter:
    """The numbers of an IDENTITY column or a sequence. A rollback gives none back."""

    def __init__(self, start: int, increment: int) -> None:
        self.start = start
        self.increment = increment
        self.last: int | None = None

    def peek(self) -> int:
        return self.start if self.last is None else self.last + self.increment

    def pass_over(self, given: int) -> None:
        """Continue after an explicit value, as IDENTITY_INSERT gives, if it is further along."""
        reached = self.peek() - self.increment
        if (given - reached) * self.increment > 0:
            self.last = given

"""A client is a session as the engine sees it: who it is, and how long it will wait."""


class Client:
    __slots__ = ("deadlock_priority", "is_background", "lock_timeout", "name", "pid")

    def __init__(self, pid: int, name: str, *, is_background: bool = False) -> None:
        self.pid = pid
        self.name = name
        self.is_background = is_background  # an activated procedure
        self.lock_timeout: int | None = None  # microseconds; None waits for ever
        self.deadlock_priority = 0  # in a deadlock, the lowest is the victim

    def __str__(self) -> str:
        return f'session "{self.name}" (PID {self.pid})'

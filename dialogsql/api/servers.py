"""Where an instance can be reached."""

from typing import NamedTuple

HOST = "127.0.0.1"


class Servers(NamedTuple):
    """What `Instance.serve` gives. Any user name and password will do."""

    host: str
    port: int  # for PostgreSQL's clients
    tds_port: int  # for SQL Server's

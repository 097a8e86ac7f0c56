"""The options of sp_configure. Only 'nested triggers' changes what a script does here."""

from typing import NamedTuple


class ServerOption(NamedTuple):
    name: str
    default: int
    maximum: int = 1
    minimum: int = 0


_LARGEST = 2**31 - 1

# Besides that one, these tune the server, or switch on features that are refused here anyway.
SERVER_OPTIONS = [
    ServerOption("Ad Hoc Distributed Queries", 0),
    ServerOption("Agent XPs", 0),
    ServerOption("backup compression default", 0),
    ServerOption("blocked process threshold (s)", 0, 86_400),
    ServerOption("clr enabled", 0),
    ServerOption("clr strict security", 1),
    ServerOption("contained database authentication", 0),
    ServerOption("cost threshold for parallelism", 5, 32_767),
    ServerOption("cross db ownership chaining", 0),
    ServerOption("Database Mail XPs", 0),
    ServerOption("max degree of parallelism", 0, 32_767),
    ServerOption("max server memory (MB)", _LARGEST, _LARGEST, 128),
    ServerOption("min server memory (MB)", 0, _LARGEST),
    ServerOption("nested triggers", 1),
    ServerOption("Ole Automation Procedures", 0),
    ServerOption("optimize for ad hoc workloads", 0),
    ServerOption("remote access", 1),
    ServerOption("remote admin connections", 0),
    ServerOption("show advanced options", 0),
    ServerOption("xp_cmdshell", 0),
]

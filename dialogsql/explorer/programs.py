"""All that a run depends on but its order. It is plain data, so other processes can run it."""

from typing import NamedTuple

from dialogsql.engine.instance import Config
from dialogsql.script.display.options import PrintOptions

DEFAULT_SEED = 1
# These only change how things are shown, so a replay may have others.
DISPLAY_VARIABLES = ("QUIET", "ECHO", "VERBOSITY")


class Text(NamedTuple):
    content: str
    file: str | None = None
    pastes: bool = True  # variables, which the SQL of -c does not
    is_sealed: bool = False  # see `Shell.run_sealed`


class Program(NamedTuple):
    texts: tuple[Text, ...]
    config: Config
    options: PrintOptions
    variables: tuple[tuple[str, str], ...] = ()
    database: str = "master"
    encoding: str | None = None  # of the files that it includes


def explored(config: Config) -> Config:
    """Every run must be repeatable, so it has a seed and a clock that only the explorer moves."""
    seed = DEFAULT_SEED if config.seed is None else config.seed
    return config._replace(seed=seed, skip_clock=True, is_explored=True)

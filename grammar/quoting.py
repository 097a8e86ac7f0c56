"""A name remembers that it was quoted, since only then does PostgreSQL keep its case."""

from string import ascii_lowercase, ascii_uppercase

_TO_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)


class Quoted(str):
    """The text of a name that was written in quotes or brackets."""

    __slots__ = ()


def as_postgres_has_it(name: str) -> str:
    return name if isinstance(name, Quoted) else name.translate(_TO_LOWER_CASE)

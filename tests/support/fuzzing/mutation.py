"""The golden scripts, lessons and examples, each with a few random changes."""

import re
from functools import cache
from pathlib import Path

import dialogsql.repl.lessons

_FOLDERS = [Path(__file__).parents[2] / "golden", Path(dialogsql.repl.lessons.__file__).parent]
_PIECE = re.compile(r"--.*|N?'[^']*'|\[[^\]\n]*\]|[\w@#$]+|\s+|.")
_VALUES = ["NULL", "0", "-1", "2147483648", "1e308", "0.5", "''", "N'é😀'", "0x", "0xFF", "'<a/>'"]
_VALUES += ["NEWID()", "GETDATE()", "(SELECT NULL)", "DEFAULT", "*"]
_JUNK = [*"'\"[]()$;,.:@#\\\r\t\x1b\ufeff\u2028İß²٣", "/*", "--", "$$", "E'\\", "U&'\\", "\nGO\n"]
_JUNK += ["\nROLLBACK;\n", "\nBEGIN TRAN;\n", "\nBEGIN;\n", "\n\\session other\n", "\n\\c\n"]

# A random script may not read or write files, start an editor or repeat for ever.
_HARMLESS_COMMANDS = (
    "session cancel wait c sleep reset set unset echo if elif else endif pset a t x f gset p r l d "
    "dt dv df queues services contracts messagetypes peek dialogs sessions locks timers listeners "
    "variables trace"
)
_OTHER_COMMAND = re.compile(
    rf"\\(?!(?:{_HARMLESS_COMMANDS.replace(' ', '|')})(?:[ \n]|\Z))|:(?=r\b)|(?<=go)(?=\s+\d{{3}})",
    re.IGNORECASE,
)


@cache
def _corpus():
    paths = sorted(path for folder in _FOLDERS for path in folder.rglob("*.sql"))
    scripts = [_PIECE.findall(path.read_text("utf-8")) for path in paths]
    return [[piece for piece in pieces if not piece.startswith("--")] for pieces in scripts]


def _kind(piece):
    """Swapping like for like mostly parses, and so gets as far as running."""
    if piece[0].isdigit() or piece.endswith("'"):
        return "literal"
    if piece[0] == "@":
        return "variable"
    return "keyword" if piece.isupper() else "name" if piece[0].isalpha() else "symbol"


def _change(chance, pieces):
    words = [at for at, piece in enumerate(pieces) if not piece.isspace()]
    values = [at for at in words if _kind(pieces[at]) in ("literal", "variable")]
    if not words:  # earlier changes have dropped them all
        return
    at = chance.choice(words)
    match chance.choices(["like", "value", "drop", "junk", "lines"], [4, 4, 1, 1, 4])[0]:
        case "like":
            alike = [each for each in words if _kind(pieces[each]) == _kind(pieces[at])]
            pieces[at] = pieces[chance.choice(alike)]
        case "value":
            pieces[chance.choice(values or words)] = chance.choice(_VALUES)
        case "drop":
            pieces[at] = " "
        case "junk":
            pieces.insert(at, chance.choice(_JUNK))
        case "lines":
            donor = pieces if chance.random() < 0.7 else chance.choice(_corpus())
            borrowed = chance.choice(_statements(donor))
            statements = _statements(pieces)
            place = chance.randrange(len(statements))
            statements[place : place + chance.randrange(2)] = [borrowed]
            pieces[:] = _PIECE.findall("".join(statements) + "\n;")


def _statements(pieces):
    return re.split(r"(?<=;\n)|(?<=\nGO\n)", "".join(pieces))


def mutated(chance):
    pieces = list(chance.choice(_corpus()))
    for _ in range(chance.randint(1, 5)):
        _change(chance, pieces)
    return "".join(pieces)


def script(chance):
    return _OTHER_COMMAND.sub("/", mutated(chance))

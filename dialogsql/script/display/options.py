r"""How result sets are laid out: what \pset changes, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.script.errors import ShellError
from dialogsql.script.variables import read_boolean, read_choice

FORMATS = ("aligned", "csv", "json", "rich", "unaligned")
REPLIES = {
    "border": "Border style is {}.",
    "csv_fieldsep": 'Field separator for CSV is "{}".',
    "expanded": "Expanded display is {}.",
    "fieldsep": 'Field separator is "{}".',
    "footer": "Default footer is {}.",
    "format": "Output format is {}.",
    "null": 'Null display is "{}".',
    "pager": "Pager usage is {}.",
    "recordsep": 'Record separator is "{}".',
    "title": 'Title is "{}".',
    "tuples_only": "Tuples only is {}.",
}
_IRREGULAR_REPLIES = {
    ("expanded", "auto"): "Expanded display is used automatically.",
    ("pager", "on"): "Pager is used for long output.",
    ("pager", "always"): "Pager is always used.",
    ("recordsep", "\n"): "Record separator is <newline>.",
    ("title", ""): "Title is unset.",
}
_ALIASES = {"x": "expanded", "t": "tuples_only", "C": "title"}


@dataclass(eq=False, repr=False)
class PrintOptions:
    format: str = "aligned"
    border: int = 1
    expanded: str = "off"  # or on, or auto
    pager: str = "on"  # or off, or always
    tuples_only: bool = False
    footer: bool = True
    null: str = ""
    title: str = ""
    fieldsep: str = "|"
    recordsep: str = "\n"
    csv_fieldsep: str = ","
    notes: Sequence[str] | None = None  # a listing's own footer

    def shown(self, name: str) -> str:
        value = getattr(self, name)
        return _on_or_off(value) if isinstance(value, bool) else str(value)

    def change(self, name: str, value: str | None) -> str | None:
        """Set an option and give psql's reply. With no value, a switch flips."""
        name = _ALIASES.get(name, name)
        if name not in REPLIES:
            raise ShellError(f"\\pset: unknown option: {name}", did_you_mean(name, REPLIES))
        if value is None:
            self._flip(name)
        else:
            setattr(self, name, _read(name, value))
        if value is not None and name in ("footer", "tuples_only"):
            return None
        shown = self.shown(name)
        return _IRREGULAR_REPLIES.get((name, shown), REPLIES[name].format(shown))

    def _flip(self, name: str) -> None:
        if name in ("footer", "tuples_only", "expanded", "pager"):
            setattr(self, name, _read(name, _on_or_off(self.shown(name) == "off")))
        elif name == "title":
            self.title = ""


def _read(name: str, value: str) -> str | int | bool:
    match name:
        case "format":
            return read_choice(value, FORMATS, name)
        case "border":
            return int(read_choice(value, ("0", "1", "2"), name))
        case "footer" | "tuples_only":
            return read_boolean(value, name)
        case "expanded" | "pager":
            if value.lower() == ("auto" if name == "expanded" else "always"):
                return value.lower()
            return _on_or_off(read_boolean(value, name))
        case "csv_fieldsep" if len(value) != 1 or value in '"\r\n':
            raise ShellError("csv_fieldsep must be one character, and not a quote or a line break")
    return value


def _on_or_off(truth: bool) -> str:
    return "on" if truth else "off"

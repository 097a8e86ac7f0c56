"""How alike two English names sound."""

from itertools import groupby, takewhile
from string import ascii_uppercase

from dialogsql.interpreter.compiler.functions import STRING, scalar
from dialogsql.interpreter.values.types import varchar

_DIGITS = dict(zip(ascii_uppercase, "01230120022455012623010202", strict=True))


@scalar("SOUNDEX", STRING, returns=varchar(5), help="A letter and three digits for a word's sound.")
def soundex(text: str) -> str:
    word = "".join(takewhile(_DIGITS.__contains__, text.upper()))
    # A vowel parts two like consonants, but H and W do not.
    heard = word[:1] + word[1:].replace("H", "").replace("W", "")
    digits = "".join(digit for digit, _ in groupby(_DIGITS[letter] for letter in heard))
    return (word[:1] + digits[1:].replace("0", "")).ljust(4, "0")[:4]

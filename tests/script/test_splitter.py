"""Where a script is cut, and what is pasted into it."""

import pytest

from dialogsql.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.script.variables import Variables
from dialogsql.script.words import words_of


def split(text):
    variables = Variables()
    variables.set("x", "it's")
    splitter = Splitter(None, variables)
    items = [item for line in lines_of(text) for item in splitter.feed(line)]
    return items, splitter.text.rstrip("\n")


@pytest.mark.parametrize(
    "text",
    [
        "'a\nGO\n\\echo :x'",
        "'it''s\nGO\n'",
        "E'\\'\nGO\n'",
        '"a\nGO\n:x"',
        "[a]]\nGO\n\\x :x]",
        "/* /* */\nGO\n:x */",
        "$a$ $$\nGO\n:x $a$",
        "1 -- \\echo :x",
        "retry:x SERVICE::x 1::x :unset $(unset)",
        "GOTO go",
    ],
)
def test_nothing_is_special_in(text):
    assert split(text) == ([], text)


@pytest.mark.parametrize("before", ["'C:\\'", "LIKE'\\'", "[it's]", "a$b$c $12.50", "-- it's"])
@pytest.mark.parametrize("go", ["GO", " go ", "Go -- done", "GO;", "GO /* a */", "\xa0GO\xa0"])
def test_go_is_found(before, go):
    assert split(f"{before}\n{go}")[0] == [Go(1)]


def test_variables_are_pasted():
    assert split(""":x :'x' :"x" :{?x} :{?y} '$(X)'""")[1] == (
        """it's 'it''s' "it's" TRUE FALSE 'it's'"""
    )


def test_arguments_end_at_a_backslash_and_two_return_to_sql():
    items, sql = split("a \\echo '\\n' \\x \\\\ b")
    assert items == [Command("\\echo", " '\\n' "), Command("\\x", " ")]
    assert sql.split() == ["a", "b"]


def test_words():
    command = Command("\\echo", """ a'b c' '' 'x''\\t\\101\\x42' "k :x" """)
    assert words_of(command, Variables()) == ["ab c", "", "x'\tAB", '"k :x"']

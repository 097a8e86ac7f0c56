"""Carets and message bodies."""

import pytest
from wcwidth import wcswidth

from dialogsql.engine.errors import Place
from dialogsql.insight.bodies import body_text, indented
from dialogsql.script.display.messages import excerpt


@pytest.mark.parametrize(
    "before", ["", "\t\ta\t", "通知 e\u0301 ", "\x1b ", "x" * 9000, "通" * 500]
)
@pytest.mark.parametrize("after", ["", "y" * 9000])
def test_the_caret_is_under_its_character(before, after):
    line, caret = excerpt(Place(None, 12, len(before) + 1, f"{before}@{after}")).splitlines()
    assert wcswidth(line[: line.index("@")]) == caret.index("^")
    assert wcswidth(line) <= 81


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
def test_a_body_is_read_in_the_encoding_it_was_sent_in(encoding):
    assert body_text("déjà vu\n".encode(encoding)) == "déjà vu\n"


@pytest.mark.parametrize("text", ["日本語", "привет"])
def test_nvarchar_with_no_zero_byte_is_read(text):
    assert body_text(text.encode("utf-16-le")) == text


@pytest.mark.parametrize("body", [b"\0\0\0\1", b"\1\2\3", b"\x81\x8d"])
def test_other_bytes_are_not_text(body):
    assert body_text(body) is None


def test_only_well_formed_xml_is_indented():
    assert indented("<a><b>é</b></a>") == "<a>\n  <b>é</b>\n</a>"
    assert indented("<a><b></a>") == "<a><b></a>"

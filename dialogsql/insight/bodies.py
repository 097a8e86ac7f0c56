"""Message bodies as a person would read them. A body is bytes, and only they say what it holds."""

import re

_UTF16_MARK = b"\xff\xfe"
# The alphabets from Greek to Thai, and the scripts of Japan, China and Korea.
_USUAL_SCRIPTS = re.compile(
    r"[\u0370-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff00-\uffef]{2,}"
)
_LONGEST_INDENTED = 100_000


def body_text(body: bytes) -> str | None:
    """The text that was sent, or None if the bytes do not look like text."""
    wide = _readable(body, "utf-16-le")
    # Every nvarchar with a space, a digit or a Latin letter has a zero byte, and no varchar has.
    if body.startswith(_UTF16_MARK) or b"\0" in body:
        return wide
    if (text := _readable(body, "utf-8")) is not None:
        return text
    narrow = _readable(body, "cp1252")
    is_mostly_ascii = 3 * len(body.translate(None, bytes(range(128)))) <= len(body)
    if narrow is not None and is_mostly_ascii:
        return narrow
    return wide if wide is not None and _USUAL_SCRIPTS.fullmatch(wide) else narrow


def _readable(body: bytes, encoding: str) -> str | None:
    try:
        text = body.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError:
        return None
    return text if "".join(text.split()).isprintable() else None


def indented(text: str) -> str:
    """XML with one element a line. Any other text comes back as it is."""
    if not text.startswith("<") or text.count("<") < 3 or len(text) > _LONGEST_INDENTED:
        return text
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
    try:
        root = etree.fromstring(text.encode(), parser)
    except (etree.XMLSyntaxError, UnicodeError):
        return text
    etree.indent(root)
    return etree.tostring(root.getroottree(), encoding="unicode")

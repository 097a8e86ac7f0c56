"""Message bodies as a person would read them. A body is bytes, and only they say what it holds."""

from contextlib import suppress

_UTF16_MARK = b"\xff\xfe"
_LONGEST_INDENTED = 100_000


def body_text(body: bytes) -> str | None:
    """The text that was sent, or None if the bytes do not look like text."""
    # Every nvarchar with a space, a digit or a Latin letter has a zero byte, and no varchar has.
    is_wide = body.startswith(_UTF16_MARK) or b"\0" in body
    for encoding in ("utf-16-le",) if is_wide else ("utf-8", "cp1252"):
        with suppress(UnicodeDecodeError):
            text = body.decode(encoding).removeprefix("\ufeff")
            return text if "".join(text.split()).isprintable() else None
    return None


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

"""What is wrong with some XML, in our own words. libxml2's name its functions and grammar rules."""

import re

_BAD_REFERENCE = 'an "&" starts no entity or character: write a plain one as &amp;'
_BAD_TAG = "a tag is not written correctly"

# By libxml2's name for the kind of fault.
OWN_WORDS = {
    "ERR_INVALID_CHAR": "there is a character that XML cannot hold, such as a control character",
    "ERR_INVALID_HEX_CHARREF": _BAD_REFERENCE,
    "ERR_INVALID_DEC_CHARREF": _BAD_REFERENCE,
    "ERR_ENTITYREF_SEMICOL_MISSING": _BAD_REFERENCE,
    "ERR_ATTRIBUTE_NOT_STARTED": "an attribute's value is not in quotes",
    "ERR_ATTRIBUTE_WITHOUT_VALUE": "an attribute has no value",
    "ERR_ATTRIBUTE_REDEFINED": "an element has two attributes of one name",
    "NS_ERR_ATTRIBUTE_REDEFINED": "an element has two attributes of one name",
    "ERR_LT_IN_ATTRIBUTE": 'an attribute\'s value holds a "<", or lacks its closing quote',
    "ERR_COMMENT_NOT_FINISHED": "a comment is not closed",
    "ERR_HYPHEN_IN_COMMENT": 'a comment holds "--"',
    "ERR_CDATA_NOT_FINISHED": 'a "<![CDATA[" is not closed',
    "ERR_MISPLACED_CDATA_END": 'text holds "]]>": write its ">" as &gt;',
    "ERR_RESERVED_XML_NAME": "<?xml ...?> is allowed only at the very start",
    "ERR_NAME_REQUIRED": 'a "<" starts no tag, or a tag has a bad name: write a plain one as &lt;',
    "NS_ERR_XML_NAMESPACE": "a prefix is declared with a namespace that it cannot have",
    "NS_ERR_QNAME": "a name has a colon in the wrong place",
}
# Complaints about a schema or against one, as patterns and their replacements.
_SCHEMA_WORDS = {
    "No matching global declaration available for the validation root": "No schema declares it",
    r"\[facet '(\w+)'\] ": "",
    r"the (local )?(atomic|list|union) type(?= ')": "the type",
    r"the local (atomic|list|union) type": "its type",
    r"The QName value ('.*?') does not resolve to a\(n\) (.*?)\.": r"No schema defines \1.",
    r"\{http://www.w3.org/2001/XMLSchema\}": "",
    r"\(s\)": "s",
    r"decl\. ": "",
    r", line \d+$": "",
}


def malformation(kind: str, message: str, wrapper: str) -> str:
    """`wrapper` is the element around the text, which the user never wrote."""
    if tags := re.match(r"Opening and ending tag mismatch: (\S+) .* and (\S+)", message):
        if tags[1] == wrapper:
            return f"</{tags[2]}> closes nothing"
        closer = "" if tags[2] == wrapper else f" before </{tags[2]}>"
        return f"element <{tags[1]}> is not closed{closer}"
    if entity := re.match(r"Entity '(.*)' not defined", message):
        return f"there is no entity &{entity[1]};"
    if prefix := re.match(r"Namespace prefix (\S+)", message):
        return f'the prefix "{prefix[1]}" is not declared'
    return _BAD_REFERENCE if "EntityRef" in message else OWN_WORDS.get(kind, _BAD_TAG)


def schema_fault(message: str) -> str:
    for pattern, replacement in _SCHEMA_WORDS.items():
        message = re.sub(pattern, replacement, message)
    return message

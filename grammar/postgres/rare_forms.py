"""Rare forms that the grammar has no rules for. They are valid, so they are refused by name.

These are sought only in a statement that did not parse, among its tokens' keys.
"""

import re
from collections.abc import Sequence

from dialogsql.grammar.scanner import Token

_FORMS = {
    r"\bXML[A-Z]+ \(|^SET XML": "XML",
    r"\bJSON_OBJECT \(|\bIS (NOT )?JSON\b": "SQL/JSON syntax",
    r"\bNORMALIZED\b|\bUESCAPE\b|\bU <other_symbol> <quoted_name>": "Unicode syntax",
    r"\bMERGE INTO\b": "MERGE",
    r"\bCOLLATION FOR\b|^CREATE DEFAULT CONVERSION": "a collation or a conversion",
    r"\bSEARCH (DEPTH|BREADTH)\b|\bCYCLE .* SET .* USING\b": "SEARCH or CYCLE",
    r"\bSIMILAR\b": "SIMILAR",
    r"^(CREATE|ALTER) .*\bRULE\b": "a rule",
    r"^\w+ USER MAPPING\b": "a user mapping",
    r"^ALTER (GROUP|LARGE OBJECT|\w+ ALL IN)\b": "this kind of ALTER",
    r"^ALTER TABLE .*\b(OF|ACCESS METHOD)\b": "a typed table, or an access method,",
    r"^CREATE SCHEMA .*\b(CREATE|GRANT|AUTHORIZATION)\b": "CREATE SCHEMA with more than a name",
    r"^CREATE .*\bTABLE .* AS EXECUTE\b": "EXECUTE of a prepared statement",
    r"^CREATE (OR REPLACE )?(FUNCTION|PROCEDURE) .*\b(SUPPORT|WINDOW|TRANSFORM)\b": "that option",
    r"^CREATE CONSTRAINT TRIGGER .* ON \w+ FROM\b": "a constraint trigger's FROM",
    r"^CREATE TYPE \w+ AS \( \)": "a type with no fields",
    r"\bON (DELETE|UPDATE) SET (NULL|DEFAULT) \(": "SET NULL or SET DEFAULT of only some columns",
    r"\bINSERT INTO [^(]*\( [^()]*[.\[]": "inserting into a part of a column",
    r"\bUSING \( [^()]*\) AS\b|\bJOIN [^()]*\) \w+ \(": "an alias for a join",
    r"\bGROUP BY (\( \)|ALL|DISTINCT)": "a grouping set",
    r"\b(ROWS|RANGE) .*\b(PRECEDING|FOLLOWING)\b": "a window frame whose bound is not a number",
    r"\bINTERVAL .*\bSECOND \(": "an interval with a precision",
}


def refused_form(tokens: Sequence[Token]) -> str | None:
    keys = " ".join(token.key for token in tokens[:2000])
    return next((feature for form, feature in _FORMS.items() if re.search(form, keys)), None)

"""Random statements, derived from the grammar itself, so that new syntax is covered unasked.

Names come from `SCHEMA`, since a statement about an unknown table gets no further than the lookup.
"""

import re
from collections import defaultdict
from functools import cache
from itertools import pairwise

from lark import Lark

from dialogsql.grammar.parse_tables import grammar_text
from dialogsql.interpreter import contents
from dialogsql.interpreter.compiler.functions import AGGREGATES, SCALARS, TABLE_FUNCTIONS
from dialogsql.interpreter.values.type_names import TYPE_NAMES

contents.register()

SCHEMA = """
CREATE TABLE t (a int PRIMARY KEY, b varchar(9) DEFAULT 'x', c xml, d datetime2);
CREATE TABLE u (a int IDENTITY, b nvarchar(max), e int REFERENCES t, f AS a + 1);
INSERT t VALUES (1, 'one', '<a b="1">x</a>', '2024-02-29'), (2, NULL, NULL, NULL);
INSERT u (b, e) VALUES ('{"a": [1]}', 1), ('', NULL);
CREATE SEQUENCE n;
CREATE MESSAGE TYPE m VALIDATION = WELL_FORMED_XML;
CREATE CONTRACT k (m SENT BY ANY, [DEFAULT] SENT BY ANY);
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q (k, [DEFAULT]);
LISTEN a;
GO
CREATE VIEW v AS SELECT a, b FROM t;
GO
CREATE FUNCTION f (@i int) RETURNS int AS BEGIN RETURN @i + 1 END;
GO
CREATE PROCEDURE p @i int = 1 OUTPUT AS SELECT @i AS a;
GO
CREATE FUNCTION g() RETURNS trigger AS $$ BEGIN RETURN NEW; END $$ LANGUAGE plpgsql;
DECLARE @i int = 1, @s nvarchar(max) = 'a', @x xml = '<a>1</a>', @h uniqueidentifier;
DECLARE @t TABLE (a int, b varchar(9));
DECLARE r CURSOR SCROLL FOR SELECT a FROM t;
OPEN r;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' ON CONTRACT k WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h MESSAGE TYPE m (@x);
"""

_STRINGS = "'' 'a' 's' '1' '<a/>' '/a' 'int' '$.a' '%s' '00:00:01' '2024-02-29' 'é😀' $$x$$"
_FUNCTIONS = [each.name for table in (SCALARS, AGGREGATES, TABLE_FUNCTIONS) for each in table.all()]
# What to write for a terminal that has no text of its own, or in place of a rule.
_WORDS = {
    "WORD": "a a a a b b b c d e t u v q s k m n p f r value exist nodes message_body inserted",
    "QUOTED_NAME": '[a] [b] [t] "a" [é] [#t]',
    "VARIABLE": "@i @i @i @s @s @x @h @h",
    "SYSTEM_VARIABLE": "@@ROWCOUNT @@TRANCOUNT @@ERROR @@SPID @@IDENTITY",
    "PARAMETER": "NULL",
    "LABEL": "a: b:",
    "NUMBER": "0 1 1 1 2 2 3 16 1.5 1e300 0x 0x41 $1.50 2147483647 99999999999999999999",
    "STRING": _STRINGS,
    "NSTRING": "N'a' N'é' N''",
    "RESERVED": "select",
    "TAIL": "a NOLOCK",
    "REST": "a",
    "_BEGIN_ALONE": "BEGIN;",
    "_END_ALONE": "END",
    "_END_DIALOG": "END",
    "_FETCH_ROWS": "FETCH",
    "_UPDATE_TEST": "UPDATE",
    "_WITH_QUERY": "WITH",
    "_WITH_ZONE": "WITH",
    "_POSTGRES_FUNCTION": "FUNCTION",
    "_POSTGRES_PROCEDURE": "PROCEDURE",
    "_POSTGRES_TRIGGER": "TRIGGER",
    "_INTO_VARIABLES": "INTO",
    "queue_name": "q",
    "service_name": "s",
    "contract_name": "k [DEFAULT]",
    "message_type_name": "m [DEFAULT]",
    "database_name": "master tempdb",
    "cursor_name": "r",
    "table_name": "t t t u u v q sys.conversation_endpoints",
    "procedure_name": "p",
    "function_name": "f",
    "column_name": "a b c e",
    "type_words": " ".join(name for name in sorted(TYPE_NAMES) if " " not in name),
    "name": "a a a a a a b b b b c d e t u t.a u.b",
    "table_variable": "@t",
}
_WORDS = {symbol: words.split() for symbol, words in _WORDS.items()}
# The grammar takes much that the interpreter refuses. These steer towards what runs.
_FORMS = {
    "from": ["FROM sources"],
    "declaration": ["@new type_name", "@new type_name = expression"],
    "condition": ["value comparison_operator value"] * 3 + ["value IS NULL", "expression"],
}
_BEFORE_CONDITION = ("WHERE", "IF", "WHILE", "WHEN", "HAVING", "ON")
_USUAL = 0.95  # how often a rule gives its words or forms above, and is not derived
_SHORT_FROM = 6  # the depth from which only the shortest way out is taken
_STARTS = ["statement"] * 6 + ["query"] * 4 + ["insert", "update", "delete", "routine"]
_STARTS += ["broker_definition", "schema_definition", "control_statement", "top_level_transaction"]

_STEP_STARTS = ["step"] * 3 + ["raise", "assignment", "assignment", "performance", "selection"]
_FORMS |= {
    "assignment": ["target_name := expression"],
    "performance": ["PERFORM expression", "PERFORM pg_notify ( 'a' , expression :: text )"],
    "selection": ["SELECT expression INTO target_name FROM t", "SELECT * INTO w FROM u"],
}
_DECLARATIONS = "i int := 1; s text := 'a'; j jsonb := '{\"a\": [1]}'; w record; y t%ROWTYPE;"
_WORDS["target_name"] = ["i", "i", "s", "s", "j", "w", "y", "y.a", "NEW", "NEW.b", "OLD.a"]
_LOCALS = [*_WORDS["target_name"], "TG_OP", "TG_ARGV[0]", "FOUND", "$1"]
_BODY_USERS = [
    "DO {body} END $b$;",
    "CREATE OR REPLACE FUNCTION h(c int) RETURNS text AS {body} RETURN s; END $b$ LANGUAGE plpgsql;"
    "SELECT h(a) FROM t;",
    "CREATE OR REPLACE FUNCTION g() RETURNS trigger AS {body} RETURN {row}; END $b$ "
    "LANGUAGE plpgsql; CREATE OR REPLACE TRIGGER z {time} INSERT OR UPDATE OR DELETE ON t "
    "FOR EACH {each} EXECUTE FUNCTION g('x');"
    "INSERT INTO t (a) VALUES (3); UPDATE t SET b = 'z'; DELETE FROM t WHERE a = 3;",
]


@cache
def _grammar():
    """Each rule's alternatives, and the fewest words that each symbol can become."""
    lark = Lark(grammar_text(), parser=None, lexer="basic")
    alternatives = defaultdict(list)
    for rule in lark.rules:
        is_refused = str(rule.alias).startswith("refuse")
        alternatives[rule.origin.name].append(([each.name for each in rule.expansion], is_refused))
    spellings = {terminal.name: [terminal.pattern.value] for terminal in lark.terminals}
    sizes = dict.fromkeys([*spellings, *_WORDS], 1)
    known = None
    while known != sizes:
        known = dict(sizes)
        for symbol, each in alternatives.items():
            sizes[symbol] = min(_size(*alternative, sizes) for alternative in each)
    weighed = {
        symbol: [(parts, _size(parts, is_refused, sizes)) for parts, is_refused in each]
        for symbol, each in alternatives.items()
    }
    return weighed, spellings | _WORDS


def _size(parts, is_refused, sizes):
    """What is refused by name never runs, so it counts as long, which makes it rare."""
    return sum(sizes.get(part, 1000) for part in parts) + (6 if is_refused else 0)


def _derive(chance, symbol, depth):
    alternatives, words = _grammar()
    if symbol in words and (symbol not in alternatives or chance.random() < _USUAL):
        return [chance.choice(words[symbol])]
    if symbol in _FORMS and (symbol not in alternatives or chance.random() < _USUAL):
        parts = chance.choice(_FORMS[symbol]).split()
        return [word for part in parts for word in _derive(chance, part, depth)]
    if symbol not in alternatives:
        return [symbol]
    if symbol == "primary" and depth < _SHORT_FROM and chance.random() < 0.2:
        return [chance.choice(_FUNCTIONS), *_derive(chance, "arguments", depth + 1)]
    fewest = min(size for _, size in alternatives[symbol])
    odds = 0 if depth >= _SHORT_FROM else 0.6 if symbol in _STARTS else 0.3
    weights = [odds ** ((size - fewest) ** 0.7) for _, size in alternatives[symbol]]
    if symbol.endswith(("statement", "definition")) and depth == 0:
        weights = None
    ((parts, size),) = chance.choices(alternatives[symbol], weights)
    depth += size > fewest and len(parts) > 1
    return [word for part in _narrowed(symbol, parts) for word in _derive(chance, part, depth)]


def _narrowed(symbol, parts):
    for before, part in pairwise([None, *parts]):
        if part == "expression" and before in _BEFORE_CONDITION:
            yield "condition"
        elif part == "variable" and symbol in ("source", "target", "insert_target"):
            yield "table_variable"
        else:
            yield part


def statement(chance):
    return " ".join(_derive(chance, chance.choice(_STARTS), 0)) + ";"


def plpgsql(chance):
    """A body, and what makes it run: as a DO block, as a function or as a trigger."""
    step = " ".join(_derive(chance, chance.choice(_STEP_STARTS), 1))
    step = re.sub(
        r"@+\w+|N(?=')", lambda found: "" if found[0] == "N" else chance.choice(_LOCALS), step
    )
    local = " ".join(_derive(chance, "local", 2)) + ";" if chance.random() < 0.2 else ""
    user = chance.choice(_BODY_USERS)
    return user.format(
        body=f"$b$ DECLARE {_DECLARATIONS} {local} BEGIN {step};",
        time=chance.choice(["BEFORE", "AFTER"]),
        each=chance.choice(["ROW", "ROW", "STATEMENT"]),
        row=chance.choice(["NEW", "NEW", "OLD", "NULL"]),
    )


def script(chance, make=statement, length=30):
    """Each statement is sent alone, so that a syntax error in one spares the rest."""
    statements = [make(chance) for _ in range(length)]
    statements[5::6] = ["ROLLBACK;"] * len(statements[5::6])  # a failed transaction runs nothing
    return "\n\\wait\n".join([SCHEMA, *statements])

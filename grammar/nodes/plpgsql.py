"""PostgreSQL's functions and triggers, and the statements that only PL/pgSQL has.

IF and CASE arrive as `If`, and the SQL in a body as the nodes that it has anywhere else.
A body stays text until its statement runs, so a mistake in it fails that statement alone.
"""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement, TypeName
from dialogsql.grammar.source import Source


class CopiedType(Node):
    """table.column%TYPE, variable%TYPE or table%ROWTYPE"""

    name: Name
    is_row: bool


class Local(Node):
    """A variable or a parameter: name [CONSTANT] type [NOT NULL] [:= value]"""

    name: str  # empty for a parameter that has none
    type: TypeName | CopiedType | None  # None takes the type of its value
    value: Expression | None = None
    is_constant: bool = False
    is_required: bool = False
    mode: str = "IN"  # of a parameter: also OUT, INOUT, VARIADIC, or TABLE for a returned column


class CreatePostgresFunction(Statement):
    """CREATE [OR REPLACE] FUNCTION name (parameters) RETURNS type LANGUAGE plpgsql AS body"""

    replaces: bool
    name: Name
    parameters: tuple[Local, ...]
    returns: TypeName | CopiedType
    body: Source
    is_strict: bool  # a NULL argument gives NULL
    language: str = "plpgsql"
    is_procedure: bool = False
    returns_set: bool = False
    volatility: str = "VOLATILE"
    settings: tuple[tuple[str, str | None], ...] = ()  # None means FROM CURRENT
    statements: tuple[Statement, ...] | None = None  # a body that is written without quotes


class Do(Statement):
    """DO body"""

    body: Source


class CreatePostgresTrigger(Statement):
    """CREATE [OR REPLACE] TRIGGER name timing events ON table ... EXECUTE FUNCTION function(...)"""

    replaces: bool
    name: Name
    timing: str  # BEFORE or AFTER
    events: frozenset[str]  # INSERT, UPDATE, DELETE, TRUNCATE
    columns: tuple[str, ...]  # UPDATE OF
    table: Name
    old_table: str | None  # REFERENCING OLD TABLE AS
    new_table: str | None
    for_each_row: bool
    when: Expression | None
    function: Name
    arguments: tuple[str, ...]
    is_constraint: bool = False
    is_deferrable: bool = False
    is_deferred: bool = False


class Steps(Statement):
    """[<<label>>] [DECLARE locals] BEGIN statements [EXCEPTION handlers] END, or a branch."""

    locals: "tuple[Local | Alias, ...]"
    statements: tuple[Statement, ...]
    handlers: "tuple[ExceptionHandler, ...]" = ()
    label: str | None = None
    # Of a whole body: what a name means that is both a variable and a column.
    variable_conflict: str = "error"  # or use_variable, or use_column


class Assign(Statement):
    """variable[.field] := value"""

    target: Name
    value: Expression


class Embedded(Statement):
    """A query, INSERT, UPDATE or DELETE [INTO [STRICT] targets], or PERFORM. It sets FOUND."""

    statement: Statement
    targets: tuple[Name, ...] = ()
    is_strict: bool = False
    discards_rows: bool = False  # PERFORM


class ReturnValue(Statement):
    """RETURN [value]"""

    value: Expression | None


class Raise(Statement):
    """RAISE [level] [condition | 'template', arguments] [USING option = value, ...]

    With none of these, it raises again the error that is being handled.
    """

    level: str
    condition: str | None  # a name such as unique_violation, or an SQLSTATE
    template: str | None
    arguments: tuple[Expression, ...] = ()
    options: tuple[tuple[str, Expression], ...] = ()


class Alias(Node):
    """name ALIAS FOR variable"""

    name: str
    variable: str  # a name, or $1


class ExceptionHandler(Node):
    """WHEN condition [OR condition] THEN body"""

    conditions: tuple[str, ...]
    body: Steps


class DynamicStatement(Statement):
    """EXECUTE text [USING arguments]"""

    text: Expression
    arguments: tuple[Expression, ...] | None


class ReturnNext(Statement):
    """RETURN NEXT [value]"""

    value: Expression | None


class ReturnQuery(Statement):
    """RETURN QUERY statement. The last statement of a function in SQL arrives as this too."""

    statement: Statement


class Counting(Node):
    """FOR variable IN [REVERSE] first .. last [BY step]"""

    variable: str
    first: Expression
    last: Expression
    step: Expression | None
    direction: int


class EachRow(Node):
    """FOR targets IN statement"""

    targets: tuple[Name, ...]
    statement: Statement


class EachElement(Node):
    """FOREACH targets IN ARRAY array"""

    targets: tuple[Name, ...]
    array: Expression


class Loop(Statement):
    """[<<label>>] [WHILE condition | FOR ... | FOREACH ...] LOOP body END LOOP"""

    label: str | None
    head: Expression | Counting | EachRow | EachElement | None
    body: Steps


class LeaveLoop(Statement):
    """EXIT | CONTINUE [label]. With WHEN, it arrives inside an `If`."""

    verb: str
    label: str | None


class GetDiagnostics(Statement):
    """GET [STACKED] DIAGNOSTICS target = item, ..."""

    is_stacked: bool
    items: tuple[tuple[Name, str], ...]


class EndTransaction(Statement):
    """COMMIT | ROLLBACK, in a procedure or a DO block."""

    commits: bool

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


class CreatePostgresFunction(Statement):
    """CREATE [OR REPLACE] FUNCTION name (parameters) RETURNS type LANGUAGE plpgsql AS body"""

    replaces: bool
    name: Name
    parameters: tuple[Local, ...]
    returns: TypeName
    body: Source
    is_strict: bool  # a NULL argument gives NULL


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


class Steps(Statement):
    """[DECLARE locals] BEGIN statements END, or the statements of a branch."""

    locals: tuple[Local, ...]
    statements: tuple[Statement, ...]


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
    """RAISE [level] [condition | 'template', arguments] [USING option = value, ...]"""

    level: str
    condition: str | None  # a name such as unique_violation, or an SQLSTATE
    template: str | None
    arguments: tuple[Expression, ...] = ()
    options: tuple[tuple[str, Expression], ...] = ()

"""Variables, control flow, messages and cursors."""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement, TypeName
from dialogsql.grammar.nodes.definitions import TableDefinition
from dialogsql.grammar.nodes.expressions import Variable
from dialogsql.grammar.nodes.queries import Query


class Declaration(Node):
    """@variable [AS] type [= value]. A cursor variable has the type `cursor`."""

    variable: Variable
    type: TypeName
    value: Expression | None


class Declare(Statement):
    """DECLARE declarations"""

    declarations: tuple[Declaration, ...]


class DeclareTable(Statement):
    """DECLARE @variable [AS] TABLE (...)"""

    variable: Variable
    definition: TableDefinition


class SetVariable(Statement):
    """SET @variable = value. `@v += x` arrives as `@v = @v + (x)`.

    `SET @x.modify(...)` arrives as `@x = @x.modify(...)`, and so does a column's in UPDATE.
    """

    variable: Variable
    value: Expression


class Print(Statement):
    """PRINT value"""

    value: Expression


class Block(Statement):
    """BEGIN statements END"""

    statements: tuple[Statement, ...]


class Branch(Node):
    """[ELSE] IF condition body"""

    condition: Expression
    body: Statement


class If(Statement):
    """IF ... [ELSE IF ...] [ELSE otherwise]"""

    branches: tuple[Branch, ...]
    otherwise: Statement | None


class While(Statement):
    """WHILE condition body"""

    condition: Expression
    body: Statement


class Break(Statement):
    """BREAK"""


class Continue(Statement):
    """CONTINUE"""


class Return(Statement):
    """RETURN [value]"""

    value: Expression | None


class Label(Statement):
    """name:"""

    name: str


class Goto(Statement):
    """GOTO label"""

    label: str


class TryCatch(Statement):
    """BEGIN TRY body END TRY BEGIN CATCH handler END CATCH"""

    body: tuple[Statement, ...]
    handler: tuple[Statement, ...]


class Throw(Statement):
    """THROW [number, message, state]"""

    number: Expression | None = None
    message: Expression | None = None
    state: Expression | None = None


class RaiseError(Statement):
    """RAISERROR (message, severity, state [, arguments]) [WITH LOG, NOWAIT, SETERROR]"""

    message: Expression
    severity: Expression
    state: Expression
    arguments: tuple[Expression, ...]
    options: frozenset[str]


class WaitForTime(Statement):
    """WAITFOR DELAY | TIME value"""

    kind: str
    value: Expression


class DeclareCursor(Statement):
    """DECLARE name CURSOR [options] FOR query, or SET @variable = CURSOR [options] FOR query"""

    cursor: Name | Variable
    options: frozenset[str]  # LOCAL, GLOBAL, SCROLL, STATIC, FAST_FORWARD, READ_ONLY...
    query: Query


class CursorAction(Statement):
    """OPEN | CLOSE | DEALLOCATE cursor"""

    action: str
    cursor: Name | Variable


class Fetch(Statement):
    """FETCH [[direction] FROM] cursor [INTO variables]"""

    cursor: Name | Variable
    direction: str  # NEXT, PRIOR, FIRST, LAST, ABSOLUTE or RELATIVE
    offset: Expression | None
    into: tuple[Variable, ...]

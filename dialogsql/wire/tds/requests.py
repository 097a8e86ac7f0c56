"""What a client sends once it has logged in: batches, procedure calls and transaction requests."""

from collections.abc import Callable
from typing import NamedTuple

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.remote_calls import Argument, NotificationRequest, TableArgument
from dialogsql.interpreter.values.types import NULL_TYPE
from dialogsql.wire.tds import type_codes as codes
from dialogsql.wire.tds.fields import Fields, from_wide, malformed
from dialogsql.wire.tds.parameters import Reader, read_type

MAX_PARAMETERS = 2100

_NOTIFICATION_HEADER = 1
_BY_NUMBER = 0xFFFF
_NUMBERED_PROCEDURES = (
    *("sp_cursor", "sp_cursoropen", "sp_cursorprepare", "sp_cursorexecute", "sp_cursorprepexec"),
    *("sp_cursorunprepare", "sp_cursorfetch", "sp_cursoroption", "sp_cursorclose"),
    *("sp_executesql", "sp_prepare", "sp_execute", "sp_prepexec", "sp_prepexecrpc", "sp_unprepare"),
)
_NEXT_CALL, _NEXT_CALL_BUT_SKIP_THIS = 0xFF, 0xFE
_IS_OUTPUT, _IS_DEFAULT, _IS_ENCRYPTED = 0x01, 0x02, 0x08

_NO_COLUMNS = 0xFFFF
_COLUMN_IS_DEFAULT = 0x200
_TABLE_END, _TABLE_ROW, _SORT_ORDER, _COLUMN_ORDER = 0x00, 0x01, 0x10, 0x11

_BEGIN, _COMMIT, _ROLLBACK, _SAVE = 5, 7, 8, 9
_VERBS = {_COMMIT: "COMMIT", _ROLLBACK: "ROLLBACK", _SAVE: "SAVE"}
_ISOLATION_LEVELS = (
    None,  # as it is
    *("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT"),
)


class Call(NamedTuple):
    procedure: str
    arguments: list[Argument | TableArgument]


class TransactionStep(NamedTuple):
    verb: str  # BEGIN, COMMIT, ROLLBACK or SAVE
    name: str
    isolation: str | None = None


def read_headers(fields: Fields) -> NotificationRequest | None:
    """Every request starts with these. Only the one that asks for notifications matters here."""
    headers, found = Fields(fields.raw(fields.number(4) - 4)), None
    while not headers.is_at_end:
        header = Fields(headers.raw(headers.number(4) - 4))
        if header.number(2) == _NOTIFICATION_HEADER:
            message, options = from_wide(header.counted(2)), from_wide(header.counted(2))
            # The specification says milliseconds, but clients send seconds.
            seconds = None if header.is_at_end else header.number(4)
            found = NotificationRequest(message, options, seconds)
    return found


def read_batch(fields: Fields) -> str:
    return from_wide(fields.rest())


def read_calls(fields: Fields, count_work: Callable[[], None] = lambda: None) -> list[Call]:
    """`count_work` is called for each value, since a message may hold millions."""
    calls: list[Call] = []
    while not calls or not fields.is_at_end:
        call = Call(_read_procedure(fields), [])
        fields.number(2)  # hints about plans and metadata
        while fields.peek() not in (None, _NEXT_CALL, _NEXT_CALL_BUT_SKIP_THIS):
            if len(call.arguments) == MAX_PARAMETERS:
                message = f"a call can have at most {MAX_PARAMETERS:,} parameters"
                raise SqlError(8003, message, sqlstate="54023")
            call.arguments.append(_read_argument(fields, count_work))
        count_work()
        if not fields.is_at_end and fields.number(1) == _NEXT_CALL_BUT_SKIP_THIS:
            raise unsupported("a call that is marked as not to be run")
        calls.append(call)
    return calls


def _read_procedure(fields: Fields) -> str:
    length = fields.number(2)
    if length != _BY_NUMBER:
        return from_wide(fields.raw(2 * length))
    number = fields.number(2)
    if not 1 <= number <= len(_NUMBERED_PROCEDURES):
        raise malformed(f"no procedure has the number {number}")
    return _NUMBERED_PROCEDURES[number - 1]


def _read_argument(fields: Fields, count_work: Callable[[], None]) -> Argument | TableArgument:
    count_work()
    name, flags = fields.text(1), fields.number(1)
    if flags & _IS_ENCRYPTED:
        raise unsupported("an encrypted parameter")
    if fields.peek() == codes.TABLE:
        return _read_table(name, fields, count_work)
    reader = read_type(fields)
    value = reader.read(fields)
    return Argument(name, reader.type, value, bool(flags & _IS_OUTPUT), bool(flags & _IS_DEFAULT))


def _read_table(
    name: str, fields: Fields, count_work: Callable[[], None]
) -> Argument | TableArgument:
    fields.number(1)
    _, schema, type_name = fields.text(1), fields.text(1), fields.text(1)
    count = fields.number(2)
    columns = [_read_column(fields) for _ in range(0 if count == _NO_COLUMNS else count)]
    order = [position for position, column in enumerate(columns) if column]
    while (token := fields.number(1)) != _TABLE_END:
        if token == _SORT_ORDER:
            fields.raw(3 * fields.number(2))
        elif token == _COLUMN_ORDER:
            given = [fields.number(2) - 1 for _ in range(fields.number(2))]
            if sorted(given) != list(range(len(columns))):
                raise malformed("the order of a table's columns does not name each of them once")
            order = [position for position in given if columns[position]]
        else:
            raise malformed(f"a table has the unknown token {token}")
    readers = [(position, reader) for position in order if (reader := columns[position])]
    rows = []
    while (token := fields.number(1)) == _TABLE_ROW:
        count_work()
        values = {position: reader.read(fields) for position, reader in readers}
        rows.append([values[position] for position in sorted(values)])
    if token != _TABLE_END:
        raise malformed(f"a table has the unknown token {token}")
    if count == _NO_COLUMNS:  # which is how a client passes an empty table
        return Argument(name, NULL_TYPE, None, is_default=True)
    return TableArgument(name, schema, type_name, [each and each.type for each in columns], rows)


def _read_column(fields: Fields) -> Reader | None:
    fields.number(4)
    flags, reader = fields.number(2), read_type(fields)
    fields.text(1)
    return None if flags & _COLUMN_IS_DEFAULT else reader


def read_transaction_steps(fields: Fields) -> list[TransactionStep]:
    """A commit or a rollback may also begin the next transaction."""
    kind = fields.number(2)
    if kind == _BEGIN:
        return [_read_begin(fields)]
    if kind not in _VERBS:
        raise unsupported("a distributed transaction")
    steps = [TransactionStep(_VERBS[kind], from_wide(fields.counted(1)))]
    if kind != _SAVE and fields.number(1) & 1:
        steps.append(_read_begin(fields))
    return steps


def _read_begin(fields: Fields) -> TransactionStep:
    level = fields.number(1)
    if level >= len(_ISOLATION_LEVELS):
        raise malformed(f"there is no isolation level {level}")
    return TransactionStep("BEGIN", from_wide(fields.counted(1)), _ISOLATION_LEVELS[level])

"""CREATE, ALTER and DROP SEQUENCE."""

from copy import copy

from dialogsql.engine.counters import Counter
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    define_object,
    find_object,
    home_of,
    object_to_drop,
    remove_object,
    require_object,
)
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.table_definitions import skip_existing
from dialogsql.interpreter.values.types import BIGINT, INTEGER_RANGES, Family, SqlType


@command(nodes.CreateSequence, mode_kind("SEQUENCE"))
def define_sequence(node: nodes.CreateSequence, scope: Scope, frame: Frame) -> None:
    if node.if_not_exists and find_object(node.name, scope) is not None:
        skip_existing(f'sequence "{node.name}"', scope)
        return
    is_new = node.mode == "CREATE"
    sequence = (
        _new(node, scope) if is_new else copy(require_object(node.name, scope, SequenceObject))
    )
    if node.type is not None and not is_new and scope.is_postgres:
        _change_type(sequence, sql_type(node.type, scope))
    if node.minimum is not None:
        sequence.minimum = node.minimum
    if node.maximum is not None:
        sequence.maximum = node.maximum
    if node.cycle is not None:
        sequence.cycles = node.cycle
    if node.increment is not None or node.start is not None or node.restart:
        old = sequence.counter
        start = old.start if node.start is None else node.start
        increment = old.increment if node.increment is None else node.increment
        sequence.counter = Counter(start, increment)
        sequence.counter.last = None if node.restart else old.last
    _check(sequence, node)
    define_object(sequence, node.mode, scope)


def _new(node: nodes.CreateSequence, scope: Scope) -> SequenceObject:
    sequence = SequenceObject(*home_of(node.name, scope))
    sequence.type = BIGINT if node.type is None else sql_type(node.type, scope)
    if sequence.type.family not in (Family.INTEGER, Family.DECIMAL) or sequence.type.scale:
        raise bad_definition(node, 11702, f"a sequence holds whole numbers, not {sequence.type}")
    sequence.minimum, sequence.maximum = _range_of(sequence.type)
    sequence.cycles = False
    descends = (node.increment or 1) < 0
    bound = node.maximum if descends else node.minimum
    if bound is None and scope.dialect.name == "tsql":  # PostgreSQL's start at 1
        bound = sequence.maximum if descends else sequence.minimum
    sequence.counter = Counter((-1 if descends else 1) if bound is None else bound, 1)
    return sequence


def _change_type(sequence: SequenceObject, new_type: SqlType) -> None:
    """A bound that was the old type's becomes the new one's."""
    moved = dict(zip(_range_of(sequence.type), _range_of(new_type), strict=True))
    sequence.minimum = moved.get(sequence.minimum, sequence.minimum)
    sequence.maximum = moved.get(sequence.maximum, sequence.maximum)
    sequence.type = new_type


def _range_of(number_type: SqlType) -> tuple[int, int]:
    largest = 10 ** (number_type.precision or 0) - 1
    return INTEGER_RANGES.get(number_type.name, (-largest, largest))


def _check(sequence: SequenceObject, node: nodes.CreateSequence) -> None:
    lowest, highest = _range_of(sequence.type)
    if sequence.counter.increment == 0:
        raise bad_definition(node, 11700, "the increment of a sequence cannot be 0", "22023")
    if not lowest <= sequence.minimum < sequence.maximum <= highest:
        message = f"MINVALUE must be below MAXVALUE, and both must fit in {sequence.type}"
        raise bad_definition(node, 11705, message, "22023")
    if not sequence.minimum <= sequence.counter.start <= sequence.maximum:
        message = f"the start must be from {sequence.minimum} to {sequence.maximum}"
        raise bad_definition(node, 11703, message, "22023")


@drops("SEQUENCE")
def drop_sequence(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if sequence := object_to_drop(name, scope, SequenceObject, if_exists=node.if_exists):
        remove_object(sequence, scope)

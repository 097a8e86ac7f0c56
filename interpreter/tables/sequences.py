"""Sequences. A number that has been taken is never given back, even by a rollback."""

from decimal import Decimal

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.tables import Counter
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import require_object
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Family, SqlType


class SequenceObject(SchemaObject):
    type_code = "SO"
    type_description = "SEQUENCE_OBJECT"
    noun = "sequence"

    type: SqlType
    counter: Counter
    minimum: int
    maximum: int
    cycles: bool

    def take(self) -> int:
        number = self.counter.peek()
        if not self.minimum <= number <= self.maximum:
            if not self.cycles:
                message = f'sequence "{self.name}" has run out of values'
                hint = "ALTER SEQUENCE ... RESTART, or let it CYCLE."
                raise SqlError(11728, message, sqlstate="2200H", hint=hint)
            number = self.minimum if self.counter.increment > 0 else self.maximum
        self.counter.last = number
        return number


def next_value(node: nodes.NextValue, scope: Scope) -> Compiled:
    sequence = require_object(node.sequence, scope, SequenceObject)
    if sequence.type.family is Family.DECIMAL:
        return Compiled(sequence.type, lambda frame: Decimal(sequence.take()))
    return Compiled(sequence.type, lambda frame: sequence.take())

"""Sequences. A number that has been taken is never given back, even by a rollback."""

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.types import SqlType


class SequenceObject(SchemaObject):
    type_code = "SO"
    type_description = "SEQUENCE_OBJECT"
    noun = "sequence"

    type: SqlType
    counter: Counter
    minimum: int
    maximum: int
    cycles: bool
    column = ""  # of the table that owns it
    uncalled_at: int | None = None  # where setval(..., false) left the counter

    def take_for(self, session: Session) -> int:
        """As nextval does, so that currval and lastval know the number."""
        return self.note_for(session, self.take())

    def note_for(self, session: Session, number: int) -> int:
        session.owned.sequence_values.pop(self.object_id, None)
        session.owned.sequence_values[self.object_id] = number
        return number

    def state(self) -> tuple[int, bool]:
        """PostgreSQL's last_value and is_called."""
        last = self.counter.last
        return (
            (self.counter.peek(), False) if last in (None, self.uncalled_at) else (last or 0, True)
        )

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

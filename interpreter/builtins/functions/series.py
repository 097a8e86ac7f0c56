"""Functions that make rows out of a string or a range. A NULL argument gives no rows."""

from collections.abc import Iterator

from dialogsql.engine.errors import limit_exceeded
from dialogsql.interpreter.compiler.functions import TABLE_FUNCTIONS
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules
from dialogsql.interpreter.values.conversions import as_string, unify
from dialogsql.interpreter.values.failures import invalid_argument, type_error, wrong_argument_type
from dialogsql.interpreter.values.inference import varying
from dialogsql.interpreter.values.numbers import EXACT
from dialogsql.interpreter.values.types import BIGINT, Family, Value

MOST_ROWS = 10_000_000


def check_rows(function: str, count: int) -> None:
    if count > MOST_ROWS:
        raise limit_exceeded(f"the number of rows from {function}", f"{MOST_ROWS:,}")


@TABLE_FUNCTIONS.define("STRING_SPLIT", help="A row for each part of a delimited string.")
def string_split(
    rules: Rules, text: Compiled, separator: Compiled, with_ordinal: Compiled | None = None
) -> RowSource:
    text, separator = as_string(text, rules), as_string(separator, rules)
    columns = [("value", varying(text.type, text.type.length or 1))]
    if with_ordinal is not None:
        if not with_ordinal.constant or with_ordinal.value not in (0, 1, None):
            raise type_error(4199, "the third argument of STRING_SPLIT must be 0 or 1")
        if with_ordinal.value:
            columns.append(("ordinal", BIGINT))

    def rows(frame: Frame) -> Iterator[tuple[Value, ...]]:
        whole, mark = text.evaluate(frame), separator.evaluate(frame)
        if mark is None or len(mark) != 1:
            raise invalid_argument(214, "the separator of STRING_SPLIT must be one character")
        if whole is not None:
            check_rows("STRING_SPLIT", whole.count(mark) + 1)
            for ordinal, part in enumerate(whole.split(mark), 1):
                yield (part, ordinal)[: len(columns)]

    return RowSource(columns, rows)


@TABLE_FUNCTIONS.define("GENERATE_SERIES", help="A row for each number from start to stop.")
def generate_series(
    rules: Rules, start: Compiled, stop: Compiled, step: Compiled | None = None
) -> RowSource:
    bounds = unify([each for each in (start, stop, step) if each is not None], rules)
    kind = bounds[0].type
    if kind.family not in (Family.INTEGER, Family.DECIMAL, Family.NULL):
        raise wrong_argument_type("GENERATE_SERIES", kind)

    def rows(frame: Frame) -> Iterator[tuple[Value, ...]]:
        first, last, *given = values = [each.evaluate(frame) for each in bounds]
        if None in values:
            return
        stride = given[0] if given else 1 if first <= last else -1
        if stride == 0:
            raise invalid_argument(4199, "the step of GENERATE_SERIES cannot be zero")
        strides = EXACT.divide(EXACT.subtract(last, first), stride)
        count = int(strides) + 1 if strides >= 0 else 0
        check_rows("GENERATE_SERIES", count)
        for index in range(count):
            is_whole = isinstance(first, int)
            yield (first + index * stride if is_whole else EXACT.fma(index, stride, first),)

    return RowSource([("value", kind)], rows)

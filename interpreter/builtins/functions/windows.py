"""The functions that exist only with OVER. Each gives a value for every row of a partition."""

from itertools import accumulate

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import (
    WINDOW_FUNCTIONS,
    Partition,
    Windowing,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, Rules, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BIGINT, FLOAT, Value


@WINDOW_FUNCTIONS.define("ROW_NUMBER", help="The row's number in its partition, from 1.")
def _row_number(rules: Rules) -> Windowing:
    return Windowing(BIGINT, (), lambda rows, frame: range(1, len(rows.peers) + 1))


@WINDOW_FUNCTIONS.define("RANK", help="One more than the number of rows that sort before this.")
def _rank(rules: Rules) -> Windowing:
    return Windowing(BIGINT, (), lambda rows, frame: [peers.start + 1 for peers in rows.peers])


@WINDOW_FUNCTIONS.define("DENSE_RANK", help="Like RANK, but with no gaps after ties.")
def _dense_rank(rules: Rules) -> Windowing:
    def compute(rows: Partition, frame: Frame) -> list[int]:
        return list(accumulate(int(peers.start == row) for row, peers in enumerate(rows.peers)))

    return Windowing(BIGINT, (), compute)


@WINDOW_FUNCTIONS.define("PERCENT_RANK", help="The row's rank, scaled to run from 0 to 1.")
def _percent_rank(rules: Rules) -> Windowing:
    def compute(rows: Partition, frame: Frame) -> list[float]:
        return [peers.start / max(len(rows.peers) - 1, 1) for peers in rows.peers]

    return Windowing(FLOAT, (), compute)


@WINDOW_FUNCTIONS.define("CUME_DIST", help="The share of rows that do not sort after this one.")
def _cume_dist(rules: Rules) -> Windowing:
    def compute(rows: Partition, frame: Frame) -> list[float]:
        return [peers.stop / len(rows.peers) for peers in rows.peers]

    return Windowing(FLOAT, (), compute)


@WINDOW_FUNCTIONS.define("NTILE", help="Which of so many equal groups the row falls in.")
def _ntile(rules: Rules, groups: Compiled) -> Windowing:
    def compute(rows: Partition, frame: Frame) -> list[int]:
        count, total = rows.arguments[0][0], len(rows.peers)
        if count is None or count < 1:
            raise SqlError(4116, "NTILE needs a number above zero", sqlstate="22014", severity=15)
        size, larger = divmod(total, count)
        tiles = range(1, min(count, total) + 1)
        return [tile for tile in tiles for _ in range(size + (tile <= larger))]

    return Windowing(BIGINT, [convert(groups, BIGINT, rules)], compute)


@WINDOW_FUNCTIONS.define("LAG", help="The value from so many rows earlier.")
def _lag(
    rules: Rules, value: Compiled, offset: Compiled | None = None, default: Compiled | None = None
) -> Windowing:
    return _shifted(-1, value, offset or literal(1), default or literal(None), rules)


@WINDOW_FUNCTIONS.define("LEAD", help="The value from so many rows later.")
def _lead(
    rules: Rules, value: Compiled, offset: Compiled | None = None, default: Compiled | None = None
) -> Windowing:
    return _shifted(1, value, offset or literal(1), default or literal(None), rules)


def _shifted(
    direction: int, value: Compiled, offset: Compiled, default: Compiled, rules: Rules
) -> Windowing:
    def value_for(row: int, rows: Partition) -> Value:
        values, offsets, defaults = rows.arguments
        if offsets[row] is None:
            return None
        if offsets[row] < 0:
            raise SqlError(8730, "the offset of LAG or LEAD is negative", sqlstate="22023")
        other = row + direction * offsets[row]
        return values[other] if 0 <= other < len(values) else defaults[row]

    return Windowing(
        value.type,
        [value, convert(offset, BIGINT, rules), convert(default, value.type, rules)],
        lambda rows, frame: [value_for(row, rows) for row in range(len(rows.peers))],
    )


@WINDOW_FUNCTIONS.define("FIRST_VALUE", help="The value in the first row of the frame.")
def _first_value(rules: Rules, value: Compiled) -> Windowing:
    return _from_frame(0, value)


@WINDOW_FUNCTIONS.define("LAST_VALUE", help="The value in the last row of the frame.")
def _last_value(rules: Rules, value: Compiled) -> Windowing:
    return _from_frame(-1, value)


def _from_frame(index: int, value: Compiled) -> Windowing:
    def compute(rows: Partition, frame: Frame) -> list[Value]:
        return [rows.arguments[0][within[index]] if within else None for within in rows.frames]

    return Windowing(value.type, [value], compute, takes_frame=True)

"""Values and packets as bytes, with no socket."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from run_length import examples

from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.datetimes import fit_moment
from dialogsql.wire.tds import tokens
from dialogsql.wire.tds.columns import form_of
from dialogsql.wire.tds.fields import Fields
from dialogsql.wire.tds.packets import BATCH, Inbox, Packer
from dialogsql.wire.tds.parameters import read_type

quick = settings(max_examples=examples(25), derandomize=True, deadline=None, database=None)


def written(kind, value):
    form = form_of(kind, [] if value is None else [value])
    return form.info + (form.null if value is None else form.write(value))


def read(data):
    fields = Fields(data)
    reader = read_type(fields)
    value = reader.read(fields)
    assert fields.is_at_end
    return reader.type, value


def moments(kind, first=1753, last=9998):
    return some.datetimes(datetime(first, 1, 2), datetime(last, 1, 1)).map(
        lambda m: fit_moment(m, kind)
    )


def decimals(digits, scale):
    whole = some.integers(1 - 10**digits, 10**digits - 1)
    return whole.map(lambda number: Decimal(f"{number}E-{scale}"))


ZONES = some.integers(-840, 840).map(lambda minutes: timezone(timedelta(minutes=minutes)))
ZONED = some.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30), timezones=ZONES)
FLOATS = some.floats(allow_nan=False, allow_infinity=False)
VALUES = {
    **{types.NAMED[name]: some.integers(*ends) for name, ends in types.INTEGER_RANGES.items()},
    **{types.decimal(digits, 3): decimals(digits, 3) for digits in (9, 10, 19, 20, 28, 29, 38)},
    types.MONEY: decimals(18, 4),
    types.SMALLMONEY: decimals(9, 4),
    types.FLOAT: FLOATS,
    types.GUID: some.uuids().map(lambda guid: str(guid).upper()),
    types.nvarchar(40): some.text(max_size=20),
    types.NVARCHAR_MAX: some.text(),
    types.varchar(20): some.text("a é€\x81", max_size=20),
    types.VARBINARY_MAX: some.binary(),
    types.DATE: some.dates(),
    types.TIME: some.times(),
    types.DATETIME: moments(types.DATETIME),
    types.SMALLDATETIME: moments(types.SMALLDATETIME, 1900, 2079),
    **{(kind := replace(types.DATETIME2, scale=n)): moments(kind, 1) for n in (0, 3, 7)},
    types.DATETIMEOFFSET: ZONED,
    types.SQL_VARIANT: some.one_of(
        *(some.integers(-(2**63), 2**63 - 1), FLOATS, decimals(12, 2), some.text(), some.binary()),
        *(some.dates(), some.times(), some.datetimes(), ZONED),
    ),
}


@pytest.mark.parametrize("kind", VALUES, ids=str)
@quick
@given(some.data())
def test_a_value_is_read_as_it_was_written(kind, data):
    value = data.draw(some.none() | VALUES[kind])
    assert read(written(kind, value)) == (kind, value)


@pytest.mark.parametrize(
    ("kind", "value", "data"),
    [
        (types.INT, -2, "26 04 04 feffffff"),
        (types.MONEY, Decimal("429496.7297"), "6e 08 08 01000000 01000000"),
        (types.decimal(5, 2), Decimal("-1.00"), "6a 05 05 02 05 00 64000000"),
        (types.DATETIME, datetime(1900, 1, 2, 0, 0, 0, 7000), "6f 08 08 01000000 02000000"),
        (types.varchar(2), "€ж", "a7 0200 0904d00034 0200 803f"),
        (types.VARBINARY_MAX, b"", "a5 ffff 0000000000000000 00000000"),
    ],
)
def test_the_bytes_of_a_value(kind, value, data):
    assert written(kind, value) == bytes.fromhex(data)


@pytest.mark.parametrize(
    ("kind", "value", "sent_as", "arrives"),
    [
        (types.nvarchar(1), "😀", "nvarchar(2)", "😀"),
        (types.nvarchar(4000), "😀" * 4000, "nvarchar(max)", "😀" * 4000),
        (types.SMALLINT, 40_000, "bigint", 40_000),
        (types.NUMERIC, Decimal("1.250"), "decimal(38,3)", Decimal("1.25")),
        (types.NUMERIC, Decimal("1" * 40), "nvarchar(max)", "1" * 40),
        (types.BOOLEAN, True, "bit", 1),
        (types.INTERVAL, timedelta(days=1), "nvarchar(max)", "1 day"),
        (types.SQL_VARIANT, "x" * 4001, "nvarchar(max)", "x" * 4001),
    ],
    ids=range(8),
)
def test_a_value_that_its_type_cannot_carry_is_never_cut(kind, value, sent_as, arrives):
    found_type, found = read(written(kind, value))
    assert (str(found_type), found) == (sent_as, arrives)


def test_a_column_that_is_not_null_has_a_type_with_no_size():
    column = types.Column("n", types.SMALLINT, nullable=False)
    forms = tokens.forms_of([column], [[7]])
    assert tokens.heading([column], forms) == bytes.fromhex("81 0100 00000000 0800 34 01 6e00")
    assert tokens.row([7], forms) == bytes.fromhex("d1 0700")


@quick
@given(some.lists(some.binary(max_size=100), min_size=1), some.integers(1, 50))
def test_a_message_is_the_same_however_it_is_cut(parts, step):
    packer, inbox = Packer(BATCH, size=24), Inbox()
    sent = [packet for part in parts for packet in packer.add(part)] + packer.end()
    assert max(map(len, sent)) <= 24
    stream, taken = b"".join(sent), []
    for start in range(0, len(stream), step):
        inbox.feed(stream[start : start + step])
        taken += iter(inbox.take, None)
    assert [message.body for message in taken] == [b"".join(parts)]

"""AT TIME ZONE. A zone has a name of Windows, as in SQL Server, or of IANA, as in PostgreSQL."""

from dataclasses import replace
from datetime import UTC, datetime, timezone, tzinfo
from functools import cache

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.interpreter.compiler.functions import SCALARS
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import date_overflow, excerpt, invalid_argument
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import (
    DATETIMEOFFSET,
    TEXT,
    TIMESTAMP,
    TIMESTAMPTZ,
    Family,
)


@cache
def _zone_keys() -> dict[str, str]:
    from zoneinfo import available_timezones

    from tzlocal.windows_tz import win_tz

    return {name: name for name in available_timezones()} | win_tz


@cache
def _zone(name: str) -> tzinfo:
    """Only a listed name is looked up, since zoneinfo takes any other as a path."""
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    for known, key in _zone_keys().items():
        if known.lower() == name.lower():
            return ZoneInfo(key)
    hint = did_you_mean(name, sorted(_zone_keys()))
    raise invalid_argument(9820, f"there is no time zone {excerpt(name)}", hint)


def _as_sql_server(moment: datetime, zone: tzinfo) -> datetime:
    """A reading that the clocks skipped moves forward; of two like readings, it is the first."""
    local = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).astimezone(zone)
    return local.replace(tzinfo=timezone(local.utcoffset() or UTC.utcoffset(None)), fold=0)


def _as_postgres(moment: datetime, zone: tzinfo) -> datetime:
    """It takes the zone off a moment that has one. A doubtful reading is the later instant."""
    if moment.tzinfo is not None:
        return moment.astimezone(zone).replace(tzinfo=None, fold=0)
    return max(moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))


@SCALARS.define("timezone", help="moment AT TIME ZONE zone, such as 'Tokyo Standard Time'.")
def at_time_zone(rules: Rules, zone: Compiled, moment: Compiled) -> Compiled:
    if moment.type.family is not Family.DATETIME or moment.type.name in ("date", "time"):
        moment = convert(moment, DATETIMEOFFSET, rules)
    as_postgres = {"timestamptz": TIMESTAMP, "timestamp": TIMESTAMPTZ}.get(moment.type.name)
    result_type = as_postgres or replace(DATETIMEOFFSET, scale=moment.type.scale)
    shift = _as_postgres if as_postgres else _as_sql_server

    def shifted(name: str, value: datetime) -> datetime:
        try:
            return with_seventh_digit(shift(value, _zone(name)), seventh_digit(value))
        except OverflowError:
            raise date_overflow(result_type) from None

    return apply(shifted, result_type, convert(zone, TEXT, rules), moment)

"""The table of conversions: which family becomes which, whether it takes a CAST, and how.

A step here never sees NULL, and gives strings and binaries at their full length.
`conversions` adds both.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from dialogsql.interpreter.values import (
    binary,
    date_reading,
    date_writing,
    datetimes,
    json_text,
    numbers,
)
from dialogsql.interpreter.values.compiled import OnOddText, Warn
from dialogsql.interpreter.values.display import displayer, postgres_displayer
from dialogsql.interpreter.values.failures import bounded, invalid_argument
from dialogsql.interpreter.values.types import (
    BYTEA,
    DATE,
    DATETIME,
    JSONB,
    SMALLDATETIME,
    TEXT,
    Family,
    SqlType,
    Value,
)
from dialogsql.interpreter.values.xml.document import Xml, parse_xml

Step = Callable[[Value], Value]


class Request(NamedTuple):
    source: SqlType
    target: SqlType
    style: int | None
    warn: Warn | None
    on_odd_text: OnOddText | None = None


class Route(NamedTuple):
    """`build` gives the step, or None if the Python value stays as it is."""

    implicit: bool
    build: Callable[[Request], Step | None]
    only: tuple[SqlType, ...] = ()  # if given, the date and time types that it is limited to


def find_route(source: SqlType, target: SqlType) -> Route | None:
    route = _routes().get((source.family, target.family))
    if route and route.only and source not in route.only and target not in route.only:
        return None
    return route


def _always(step: Step | None) -> Callable[[Request], Step | None]:
    return lambda request: step


def _number_to_number(request: Request) -> Step | None:
    source, target = request.source, request.target
    if target.family is Family.INTEGER:
        if source.family is Family.MONEY:  # rounds, where decimal and float are cut
            fit = numbers.fitter(target)
            return lambda amount: fit(numbers.EXACT.to_integral_value(amount))
        is_whole = source.family in (Family.INTEGER, Family.BIT)
        if is_whole and (source.precision or 0) <= (target.precision or 0):
            return None
    return numbers.fitter(target)


def _number_to_text(request: Request) -> Step:
    style = request.style or 0
    if request.source.family is Family.FLOAT and request.target == TEXT:
        return postgres_displayer(request.source)
    if request.source.family is Family.FLOAT:
        return partial(numbers.float_text, style=style)
    if request.source.family is Family.MONEY:
        return partial(numbers.money_text, style=style)
    return displayer(request.source)


def _moment_to_text(request: Request) -> Step:
    if request.source.family is Family.TIME and request.target == TEXT and request.style is None:
        return date_writing.postgres_time_text
    return date_writing.writer(request.source, request.style)


def _hex_prefix(request: Request) -> str | None:
    if request.style not in (None, 0, 1, 2):
        raise invalid_argument(9809, f"style {request.style} does not apply to binary values")
    return {1: "0x", 2: ""}.get(request.style or 0)


def _text_to_binary(request: Request) -> Step:
    if (prefix := _hex_prefix(request)) is not None:
        return partial(binary.read_hex, prefix=prefix)
    if request.target == BYTEA:
        return binary.read_bytea
    return binary.text_encoder(request.source, request.warn)


def _binary_to_text(request: Request) -> Step:
    if (prefix := _hex_prefix(request)) is not None:
        return lambda data: bounded(binary.hex_text(data, prefix))
    if request.source == BYTEA:
        return displayer(BYTEA)
    return binary.text_decoder(request.target, request.on_odd_text)


def _datetime_to_number(request: Request) -> Step:
    fit = numbers.fitter(request.target)
    if request.target.family is Family.INTEGER:  # to the nearest day
        return lambda moment: fit((datetimes.to_days(moment) + 0.5) // 1)
    return lambda moment: fit(datetimes.to_days(moment))


def _to_json(request: Request) -> Step:
    return json_text.normalised if request.target == JSONB else json_text.checked


def _to_xml(request: Request) -> Step:
    return partial(parse_xml, keep_space=request.style in (1, 3))


def _xml_to_binary(document: Xml) -> bytes:
    return bounded(("\ufeff" + document.text).encode("utf-16-le"))


def _as_shown(request: Request) -> Step:
    return displayer(request.source)


@cache
def _routes() -> dict[tuple[Family, Family], Route]:
    routes: dict[tuple[Family, Family], Route] = {}

    def add(sources: list[Family], targets: list[Family], route: Route) -> None:
        routes.update({(source, target): route for source in sources for target in targets})

    def implicit(build: Callable[[Request], Step | None], *only: SqlType) -> Route:
        return Route(True, build, only)

    def explicit(build: Callable[[Request], Step | None], *only: SqlType) -> Route:
        return Route(False, build, only)

    text, data, guid, xml = [Family.STRING], [Family.BINARY], [Family.GUID], [Family.XML]
    bit, boolean, json = [Family.BIT], [Family.BOOLEAN], [Family.JSON]
    date, time, interval = [Family.DATE], [Family.TIME], [Family.INTERVAL]
    exact = [Family.INTEGER, Family.DECIMAL, Family.MONEY]
    number = [*exact, Family.FLOAT]
    instant = [Family.DATETIME, Family.ZONED]
    moment = date + time + instant
    old = (DATETIME, SMALLDATETIME)  # only these are also numbers

    add(number + bit + boolean, number, implicit(_number_to_number))
    add(number + boolean, bit, implicit(_always(lambda value: int(value != 0))))
    add([Family.INTEGER, Family.BIT], boolean, implicit(_always(bool)))
    add(number + bit, text, implicit(_number_to_text))
    add(boolean, text, implicit(_always(lambda truth: "true" if truth else "false")))
    add(number + bit, data, implicit(lambda r: partial(binary.number_bytes, source=r.source)))
    add(
        number + bit,
        instant,
        implicit(lambda r: partial(datetimes.from_days, target=r.target), *old),
    )

    add(text + json, text, implicit(_always(None)))
    add(text, number, implicit(lambda r: numbers.reader(r.target)))
    add(text, bit, implicit(_always(numbers.read_bit)))
    add(text, boolean, implicit(_always(numbers.read_boolean)))
    add(text, data, explicit(_text_to_binary))
    add(text, guid, implicit(_always(binary.read_guid)))
    add(text, moment, implicit(_text_to_moment))
    add(text, interval, implicit(lambda r: date_reading.read_interval))
    add(text + json, json, implicit(_to_json))
    add(json, number, explicit(lambda r: numbers.reader(r.target)))
    add(json, boolean, explicit(_always(numbers.read_boolean)))

    add(data, data, implicit(_always(None)))
    add(data, text, implicit(_binary_to_text))
    add(data, exact + bit, implicit(lambda r: partial(binary.number_from, target=r.target)))
    add(data, guid, implicit(_always(binary.guid_from)))
    add(data, instant, implicit(lambda r: partial(binary.moment_from, target=r.target), *old))
    add(data, date, explicit(lambda r: partial(binary.moment_from, target=DATE)))

    add(guid, guid, implicit(_always(None)))
    add(guid, data, implicit(_always(binary.guid_bytes)))
    add([*guid, *interval, Family.VOID], text, implicit(_as_shown))
    add([Family.RECORD], text, explicit(_as_shown))

    add(moment, text, implicit(_moment_to_text))
    add(moment, instant, implicit(lambda r: datetimes.fitter(r.target)))
    add(instant, date + time, implicit(lambda r: datetimes.fitter(r.target)))
    add(time, time, implicit(lambda r: datetimes.fitter(r.target)))
    add(instant, number, explicit(_datetime_to_number, *old))
    add(moment, data, explicit(lambda r: partial(binary.moment_bytes, source=r.source), DATE, *old))

    add(text + data, xml, implicit(_to_xml))
    add(xml, text, explicit(_always(str)))
    add(xml, data, explicit(_always(_xml_to_binary)))

    simple = number + bit + boolean + text + data + guid + moment
    add(simple, [Family.VARIANT], implicit(_always(None)))
    return routes


def _text_to_moment(request: Request) -> Step:
    return partial(date_reading.read_moment, target=request.target, style=request.style)

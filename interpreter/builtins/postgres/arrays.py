"""Operators and functions on arrays. An array is a tuple: it has one dimension."""

from collections.abc import Callable, Iterator, Sequence

from dialogsql.interpreter.builtins.postgres.strings import concat_ws
from dialogsql.interpreter.compiler.postgres.overloads import function, generic
from dialogsql.interpreter.values.failures import check_items
from dialogsql.interpreter.values.keys import Key, equality_key
from dialogsql.interpreter.values.postgres.casts import as_text
from dialogsql.interpreter.values.postgres.types import failure, first_index
from dialogsql.interpreter.values.types import SqlType, Value

Array = tuple[Value, ...]
Work = Callable[..., Value]

_ARRAY, _ITEM = "anycompatiblearray", "anycompatible"


def _key_of(array: SqlType) -> Key:
    assert array.element is not None
    return equality_key(array.element) or (lambda item: item)


@function(f"|| array_cat({_ARRAY}, {_ARRAY}) {_ARRAY}", takes_nulls=True)
def array_cat(one: Array | None, other: Array | None) -> Array | None:
    if one is None or other is None:
        return other if one is None else one
    check_items(len(one) + len(other))
    return one + other


function(f"|| array_append({_ARRAY}, {_ITEM}) {_ARRAY}", takes_nulls=True)(
    lambda array, item: array_cat(array, (item,))
)
function(f"|| array_prepend({_ITEM}, {_ARRAY}) {_ARRAY}", takes_nulls=True)(
    lambda item, array: array_cat((item,), array)
)


@generic("@>(anyarray, anyarray) bool")
def contains(kind: SqlType, _: SqlType) -> Work:
    key = _key_of(kind)
    return lambda whole, part: None not in part and set(map(key, part)) <= set(map(key, whole))


@generic("<@(anyarray, anyarray) bool")
def is_contained(kind: SqlType, _: SqlType) -> Work:
    test = contains(kind, kind)
    return lambda part, whole: test(whole, part)


@generic("&&(anyarray, anyarray) bool")
def overlaps(kind: SqlType, _: SqlType) -> Work:
    key = _key_of(kind)
    return lambda one, other: bool(set(map(key, one)) & set(map(key, other)) - {None})


@generic(f"array_positions({_ARRAY}, {_ITEM}) int4[]", takes_nulls=True)
def array_positions(kind: SqlType, _: SqlType) -> Work:
    key = _key_of(kind)

    def find(array: Array | None, sought: Value) -> Array | None:
        numbered = enumerate(array or (), first_index(array))
        return (
            None
            if array is None
            else tuple(at for at, each in numbered if key(each) == key(sought))
        )

    return find


@generic(
    f"array_position({_ARRAY}, {_ITEM}) int4",
    f"array_position({_ARRAY}, {_ITEM}, int4) int4",
    takes_nulls=True,
)
def array_position(kind: SqlType, item: SqlType, *_: SqlType) -> Work:
    find = array_positions(kind, item)

    def first(array: Array | None, sought: Value, start: int | None = 0) -> Value:
        if start is None and array:
            raise failure("22004", "initial position must not be null")
        return next((at for at in find(array, sought) or () if at >= start), None)

    return first


@generic(f"array_remove({_ARRAY}, {_ITEM}) {_ARRAY}", takes_nulls=True)
def array_remove(kind: SqlType, _: SqlType) -> Work:
    key = _key_of(kind)
    return lambda array, old: array and tuple(each for each in array if key(each) != key(old))


@generic(f"array_replace({_ARRAY}, {_ITEM}, {_ITEM}) {_ARRAY}", takes_nulls=True)
def array_replace(kind: SqlType, *_: SqlType) -> Work:
    key = _key_of(kind)
    return lambda array, old, new: (
        array and tuple(new if key(each) == key(old) else each for each in array)
    )


def _indexes(array: Array, dimension: int) -> range:
    return range(first_index(array), first_index(array) + len(array) * (dimension == 1))


function("cardinality(anyarray) int4")(len)
function("array_ndims(anyarray) int4")(lambda array: 1 if array else None)
function("array_length(anyarray, int4) int4")(lambda *given: len(_indexes(*given)) or None)
function("array_lower(anyarray, int4) int4")(lambda *given: min(_indexes(*given)[:1], default=None))
function("array_upper(anyarray, int4) int4")(
    lambda *given: max(_indexes(*given)[-1:], default=None)
)
function("generate_subscripts(anyarray, int4) int4", kind="rows")(_indexes)


@function("unnest(anyarray) anyelement", kind="rows")
def unnest(array: Array) -> Iterator[Value]:
    return iter(array)


@generic(
    "array_to_string(anyarray, text) text",
    "array_to_string(anyarray, text, text) text",
    takes_nulls=True,
)
def array_to_string(kind: SqlType, *_: SqlType) -> Work:
    assert kind.element is not None
    show = as_text(kind.element)

    def join(array: Array | None, separator: str | None, for_null: str | None = None) -> str | None:
        texts = [for_null if each is None else show(each) for each in array or ()]
        return None if array is None else concat_ws(separator, texts)

    return join


@function("string_to_array(text, text, text?) text[]", takes_nulls=True)
@function("string_to_table(text, text, text?) text", takes_nulls=True, kind="rows")
def string_to_array(
    text: str | None, separator: str | None, for_null: str | None = None
) -> Sequence[str | None] | None:
    if not text:
        return None if text is None else ()
    check_items(len(text) if separator is None else text.count(separator) * bool(separator))
    parts = list(text) if separator is None else text.split(separator) if separator else [text]
    return tuple(None if each == for_null else each for each in parts)

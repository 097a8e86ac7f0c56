"""Operators and functions on bit(n). A value is a string of 0s and 1s."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import NoReturn

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.builtins.postgres.strings import substring
from dialogsql.interpreter.compiler.postgres.overloads import Resolved, aggregate, define, function
from dialogsql.interpreter.values.postgres.types import failure


def _combined(word: str, combine: Callable[[int, int], int], one: str, other: str) -> str:
    if len(one) != len(other):
        raise failure("22026", f"cannot {word} bit strings of different sizes")
    return one and f"{combine(int(one, 2), int(other, 2)):0{len(one)}b}"


_and = function("&(bit, bit) bit")(partial(_combined, "AND", operator.and_))
_or = function("|(bit, bit) bit")(partial(_combined, "OR", operator.or_))
function("#(bit, bit) bit")(partial(_combined, "XOR", operator.xor))
function("~(bit) bit")(lambda bits: bits.translate(str.maketrans("01", "10")))
aggregate("bit_and(bit) bit")(lambda kind: partial(reduce, _and))
aggregate("bit_or(bit) bit")(lambda kind: partial(reduce, _or))


@function("<<(bit, int4) bit")
def shift_left(bits: str, places: int) -> str:
    if places < 0:
        return bits[:places].rjust(len(bits), "0")
    return bits[places:].ljust(len(bits), "0")


function(">>(bit, int4) bit")(lambda bits, places: shift_left(bits, -places))


def _refuse_joining(call: Resolved) -> NoReturn:
    raise unsupported("the operator || on bit, whose result is bit varying,")


define("||(bit, bit) bit", "scalar", _refuse_joining)

function("length bit_length(bit) int4")(len)
function("octet_length(bit) int4")(lambda bits: (len(bits) + 7) // 8)
function("position(bit, bit) int4")(lambda sought, bits: bits.find(sought) + 1 if bits else 0)
function("substring(bit, int4) bit", "substring(bit, int4, int4) bit")(substring)


@function("get_bit(bit, int4) int4")
def get_bit(bits: str, index: int) -> int:
    if not 0 <= index < len(bits):
        raise failure("2202E", f"bit index {index} out of valid range (0..{len(bits) - 1})")
    return int(bits[index])

"""What a sql_variant holds. It keeps only the value, so the type is the usual one for that."""

from dialogsql.interpreter.compiler.functions import SCALARS
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import as_string
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.sizes import bytes_in, precision_of
from dialogsql.interpreter.values.types import SQL_VARIANT, Family, Value


@SCALARS.define("SQL_VARIANT_PROPERTY", help="A value's BaseType, Precision, Scale or MaxLength.")
def sql_variant_property(rules: Rules, value: Compiled, property: Compiled) -> Compiled:
    def describe(held: Value, name: str) -> Value:
        held_type = type_of(held) if value.type.family is Family.VARIANT else value.type
        return {
            "basetype": held_type.name,
            "precision": precision_of(held_type),
            "scale": held_type.scale or 0,
            "maxlength": bytes_in(held_type),
        }.get(name.lower())

    return apply(describe, SQL_VARIANT, value, as_string(property, rules))

"""The name of a result column that has no alias: the one that psql would show."""

from dialogsql.grammar import nodes

UNNAMED = "?column?"

_POSTGRES_TYPE_NAMES = {
    "smallint": "int2",
    "int": "int4",
    "integer": "int4",
    "bigint": "int8",
    "real": "float4",
    "float": "float8",
    "double precision": "float8",
    "decimal": "numeric",
    "boolean": "bool",
    "char": "bpchar",
    "character varying": "varchar",
    "timestamp with time zone": "timestamptz",
}


def heading(node: nodes.Expression) -> str:
    return _own_name(node) or _fallback(node)


def _own_name(node: nodes.Expression | None) -> str | None:
    """A name that shows through a cast or a CASE around it."""
    match node:
        case nodes.Column():
            return node.name
        case nodes.Call():
            return node.name.name.lower()
        case nodes.XmlMethod():
            return node.method
        case nodes.Iif():
            return "iif"
        case nodes.Exists():
            return "exists"
        case nodes.Cast() | nodes.Collate():
            return _own_name(node.operand)
        case nodes.Subscript() | nodes.Slice():
            return _own_name(node.array)
        case nodes.ArrayValue() | nodes.ArrayQuery():
            return "array"
        case nodes.RowValue():
            return "row"
        case nodes.FieldOf():
            return node.name
        case nodes.Case():
            return _own_name(node.otherwise)
        case nodes.Subquery(query=nodes.Query(body=nodes.Select() as select, for_clause=None)):
            item = select.items[0]
            if isinstance(item, nodes.SelectItem):
                return item.alias or heading(item.expression)
    return None


def _fallback(node: nodes.Expression) -> str:
    if isinstance(node, nodes.Subscript | nodes.Slice):
        return _fallback(node.array)
    if isinstance(node, nodes.Cast):
        return _POSTGRES_TYPE_NAMES.get(node.type.name, node.type.name)
    return "case" if isinstance(node, nodes.Case) else UNNAMED

"""FOR XML and FOR JSON: a query's rows become one value."""

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.queries.headings import UNNAMED
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.selects import CompiledQuery
from dialogsql.interpreter.values.compiled import OutputColumn
from dialogsql.interpreter.values.for_json import JSON_TEXT, ForJson, for_json


def as_document(
    query: CompiledQuery, clause: nodes.ForClause, scope: QueryScope, *, is_outermost: bool
) -> CompiledQuery:
    columns = _output_columns(query)
    options = clause.options
    with located(clause):
        if clause.format == "JSON":
            json = ForJson(
                clause.mode,
                root=clause.root,
                include_nulls="INCLUDE_NULL_VALUES" in options,
                without_array_wrapper="WITHOUT_ARRAY_WRAPPER" in options,
            )
            result_type, write = JSON_TEXT, for_json(columns, json)
        else:
            from dialogsql.interpreter.xml.for_xml import ForXml, for_xml

            xml = ForXml(
                clause.mode,
                element=clause.element,
                root=clause.root,
                elements="ELEMENTS" in options,
                xsinil="XSINIL" in options,
                typed="TYPE" in options,
                namespaces=scope.xml_namespaces,
            )
            result_type, write = xml.type, for_xml(columns, xml)
    # A statement sends a document as rows of text, so it sends none if there is no document.
    may_be_empty = is_outermost and "TYPE" not in options

    def rows(frame: Frame) -> list[Row]:
        found = held(query.rows(frame), len(columns))
        return [] if may_be_empty and not found else [(write(found),)]

    return CompiledQuery([Column(UNNAMED, result_type)], rows)


def _output_columns(query: CompiledQuery) -> list[OutputColumn]:
    if not query.selected:
        return [OutputColumn(*column) for column in query.columns]
    return [
        OutputColumn(
            column.name if each.is_named else "",
            column.type,
            _table_name(each.reference.source.node) if each.reference else None,
        )
        for column, each in zip(query.columns, query.selected, strict=True)
    ]


def _table_name(node: nodes.TableSource | None) -> str | None:
    """AUTO names an element after the alias, or after the table as it was written."""
    if isinstance(node, nodes.NamedTable) and node.alias is None:
        return str(node.name) if isinstance(node.name, nodes.Name) else node.name.name
    return getattr(node, "alias", None)

"""FOR XML and FOR JSON: a query's rows become one value."""

from collections.abc import Iterable, Iterator

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.queries.headings import UNNAMED
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery, fixed_query
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.values.compiled import OutputColumn
from dialogsql.interpreter.values.for_json import JSON_TEXT, ForJson, for_json
from dialogsql.interpreter.values.types import Column, Row
from dialogsql.interpreter.values.xml.for_xml import ForXml, for_xml

_STEPS_PER_VALUE = 2
_CHARACTERS_PER_STEP = 100


def as_document(
    query: CompiledQuery, clause: nodes.ForClause, scope: QueryScope, *, is_outermost: bool
) -> CompiledQuery:
    columns, all_rows = _output_columns(query), query.all_rows()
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
        document = write(_giving_way(all_rows(frame), frame))
        return [] if may_be_empty and document is None else [(document,)]

    return fixed_query([Column(UNNAMED, result_type)], rows)


def _giving_way(rows: Iterable[Row], frame: Frame) -> Iterator[Row]:
    """Writing a row costs far more than finding it, so it counts toward the session's turn too."""
    scheduler = frame.session.engine.scheduler
    for row in rows:
        characters = sum(len(value) for value in row if isinstance(value, str | bytes))
        scheduler.scan_step(_STEPS_PER_VALUE * len(row) + characters // _CHARACTERS_PER_STEP)
        yield row


def _output_columns(query: CompiledQuery) -> list[OutputColumn]:
    if not query.selected:
        return [OutputColumn(column.name, column.type) for column in query.columns]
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

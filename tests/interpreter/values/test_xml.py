from unittest.mock import patch

import pytest
from value_kit import FRAME, RULES, outcome, shown, typed

from dialogsql.engine.broker.system_names import ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.values.compiled import OutputColumn, Rules, constant, literal
from dialogsql.interpreter.values.for_json import ForJson, for_json
from dialogsql.interpreter.values.types import NVARCHAR_MAX, XML
from dialogsql.interpreter.values.xml.for_xml import ForXml, for_xml
from dialogsql.interpreter.values.xml.methods import call_method, nodes
from dialogsql.interpreter.values.xml.paths import Path, XQueryContext

ORDER = typed(
    """<order id="7" xmlns:p="urn:p">
         <line n="1">tea</line><line n="2">it's "jam"</line>
         <p:note>a &amp; b</p:note><div>4</div><at>2024-01-31T10:00:00+01:00</at>
       </order>""",
    "xml",
)
CONTEXT = XQueryContext(
    {"q": "urn:p"}, lambda name: literal('it\'s "jam"'), lambda name: literal(2), lambda: None
)


def method(name, target, *arguments, rules=RULES):
    return call_method(name, target, [literal(each) for each in arguments], rules, CONTEXT)


@pytest.mark.parametrize(
    ("query", "type_name", "expected"),
    [
        ("(/order/line)[2]/@n", "int", "2"),
        ("(/order/@id/.[1]/..[1]/div)[1]", "int", "4"),
        ("order[1]/line[1]", "varchar(2)", "te"),
        ("(//line/text())[1]", "sysname", "tea"),
        ("(/order/missing)[1]", "int", None),
        ("/order/line", "int", 2389),
        ("(/order/line)[1]", "int", 245),
        ("count(/order/*) * 2 div 4", "decimal(3, 1)", "2.5"),
        ("(/order/div)[1] div 2", "int", "2"),
        ("local-name(/*[1])", "sysname", "order"),
        ("(//*:note)[1]", "sysname", "a & b"),
        ("(//q:note)[1]", "sysname", "a & b"),
        ('declare namespace n="urn:p"; data((//n:note)[1])', "sysname", "a & b"),
        ('declare default element namespace "urn:p"; (//note)[1]', "sysname", "a & b"),
        ('declare default element namespace "urn:p"; (/*/@id)[1]', "int", "7"),
        ("(//z:note)[1]", "sysname", 2229),
        ('(//line[. eq sql:variable("@v")]/@n)[1]', "int", "2"),
        ('(//line[sql:column("t.c")]/@n)[1]', "int", "2"),
        ("(//line[.='it''s &quot;jam&quot;']/@n)[1]", "int", "2"),
        ("(: why :) (//line)[last()]/../@id", "int", "7"),
        ("(//at)[1]", "datetime", "2024-01-31 09:00:00.000"),
        ("/order/@id = 7", "bit", "1"),
        ('xs:base64Binary("yv4=")', "varbinary(9)", "0xCAFE"),
        ("(/order", "int", 2209),
        ('(//line[. > "sugar"]/@n)[1]', "int", "1"),
        ("count(//line[@n < 10 and @n >= 1 + 1])", "int", "1"),
        ('count(//at[xs:dateTime(.) gt xs:dateTime("2024-01-30T00:00:00")])', "int", "1"),
        ("max(//@n) - avg(//@n)", "float", "0.5"),
        ("min(//missing)", "int", None),
        ("(//div)[1] cast as xs:int? + 1", "int", "5"),
        ("$nobody", "int", 2227),
    ],
)
def test_value(query, type_name, expected):
    assert outcome(lambda: method("value", ORDER, query, type_name)) == expected


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("count(for $x in /a return $x)", "FLWOR"),
        ("(/a, /b)/c", "sequence"),
        ("/a instance of element()", "instance of"),
        ("id('a')", "id"),
    ],
)
def test_the_rest_of_xquery_is_refused_by_name(query, named):
    with pytest.raises(SqlError, match=f"{named}.* is not supported"):
        method("query", ORDER, query)


def test_query_and_exist():
    fragment = typed("x<a>1</a><a>2</a>", "xml")
    assert shown(method("query", fragment, "/")) == "x<a>1</a><a>2</a>"
    assert shown(method("query", fragment, "/a[2]")) == "<a>2</a>"
    assert shown(method("query", fragment, "data(/a)")) == "1 2"
    assert shown(method("value", fragment, ".", "sysname")) == "x12"
    assert [shown(method("exist", fragment, query)) for query in ("/a", "/b")] == ["1", "0"]
    assert shown(method("exist", typed(None, "xml"), "/a")) is None


@pytest.mark.parametrize(
    ("rows", "query", "expected"),
    [
        ("/order/line", "concat(@n, ':', ../@id, ':', /order/div)", ["1:7:4", "2:7:4"]),
        ("//line/@n", "concat(local-name(.), '=', .)", ["n=1", "n=2"]),
        ("//line/text()", "../@n", ["1", "2"]),
    ],
)
def test_a_path_starts_from_the_row_of_nodes(rows, query, expected):
    found = nodes(ORDER, [literal(rows)], RULES, CONTEXT).rows(FRAME)
    values = [shown(method("value", constant(node, XML), query, "sysname")) for (node,) in found]
    assert values == expected


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("declared", [ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE])
@pytest.mark.parametrize("actual", [ERROR_NAMESPACE, MANUAL_ERROR_NAMESPACE])
def test_either_error_namespace_finds_the_other_unless_strict(actual, declared, strict):
    warnings = []
    body = typed(f'<Error xmlns="{actual}"><Code>5</Code></Error>', "xml")
    query = f'declare namespace e="{declared}"; (/e:Error/e:Code)[1]'
    code = shown(method("value", body, query, "int", rules=Rules(strict, warnings.append)))
    assert code == (None if strict and actual != declared else "5")
    assert bool(warnings) == (not strict and actual != declared)


def columns_named(names):
    parts = [name.rpartition(" ") for name in names]
    return [OutputColumn(name, NVARCHAR_MAX, table or None) for table, _, name in parts]


@pytest.mark.parametrize(
    ("options", "names", "rows", "expected"),
    [
        (
            ForXml("PATH"),
            ["@a", "b/@c", "b/d", "b/e"],
            [['"', "2", "<", None]],
            '<row a="&quot;"><b c="2"><d>&lt;</d></b></row>',
        ),
        (ForXml("PATH"), ["a/b"], [[None]], "<row/>"),
        (ForXml("PATH", ""), [""], [[",a"], [",b\r"]], ",a,b&#x0D;"),
        (ForXml("PATH", "", "r"), ["data()"], [["1"], ["2"]], "<r>1 2</r>"),
        (
            ForXml("PATH", "p:a", namespaces={"p": "u"}),
            ["b"],
            [[""]],
            '<p:a xmlns:p="u"><b></b></p:a>',
        ),
        (ForXml("PATH", typed=True), ["b"], [[""]], "<row><b/></row>"),
        (ForXml("RAW"), ["1", "b"], [["x", None]], '<row _x0031_="x"/>'),
        (ForXml("RAW", "a", elements=True), ["b", "c"], [["x", None]], "<a><b>x</b></a>"),
        (
            ForXml("AUTO"),
            ["o id", "l n"],
            [["7", "1"], ["7", "2"]],
            '<o id="7"><l n="1"/><l n="2"/></o>',
        ),
        (ForXml("PATH"), ["a", "@b"], [], 6852),
        (ForXml("PATH"), ["a>"], [], 6850),
        (ForXml("PATH"), ["comment()"], [["-->"]], 9322),
        (ForXml("RAW"), [""], [], 6809),
        (ForJson("PATH"), ["a.b", "a.c", "d"], [["x/", "y", None]], '[{"a":{"b":"x\\/","c":"y"}}]'),
        (ForJson("PATH", "r", include_nulls=True), ["d"], [[None]], '{"r":[{"d":null}]}'),
        (
            ForJson("AUTO"),
            ["o id", "l n"],
            [["7", "1"], ["7", "2"]],
            '[{"id":"7","l":[{"n":"1"},{"n":"2"}]}]',
        ),
        (ForJson("PATH"), ["a.b", "c", "a.d"], [], 13601),
    ],
)
def test_rows_as_xml_or_json(options, names, rows, expected):
    build = for_xml if isinstance(options, ForXml) else for_json
    assert outcome(lambda: literal(str(build(columns_named(names), options)(rows)))) == expected


SHELVES = """<shop n="s"><shelf n="1">a<box n="2"/>b<box n="3">c</box></shelf>
    <shelf n="4"><box n="5"/>d</shelf></shop>"""


@pytest.mark.parametrize(
    "query",
    [
        "string(../@n)",
        "string(../../@n)",
        "count(../../..)",
        "string(parent::shelf/@n)",
        "concat(../@n, @n)",
        "concat(../../@n, ../@n)",
        "concat(/shop/@n, string())",
        "concat(../@n, local-name())",
        "string((../box)[last()]/@n)",
    ],
)
def test_a_remembered_answer_is_what_a_new_search_would_find(query):
    def answers(*, forgets):
        every_node = nodes(typed(SHELVES, "xml"), [literal("//node() | //@*")], RULES, CONTEXT)
        for (node,) in every_node.rows(FRAME):
            if forgets:
                node.answers.clear()
            yield shown(method("query", constant(node, XML), query))

    expected = list(answers(forgets=True))
    assert len(set(expected)) > 1
    assert list(answers(forgets=False)) == expected


@pytest.mark.parametrize("path", ["../head", "parent::order/head", "/order/head"])
def test_a_path_that_climbs_is_searched_once_for_all_the_siblings(path):
    document = typed(f"<order><head>7</head>{'<item/>' * 50}</order>", "xml")
    rows = nodes(document, [literal("/order/item")], RULES, CONTEXT).rows(FRAME)
    with patch.object(Path, "_search", autospec=True, side_effect=Path._search) as search:
        found = [shown(method("value", constant(node, XML), path, "int")) for (node,) in rows]
    assert found == ["7"] * 50
    assert search.call_count == 1

"""A request with the notification header subscribes, and one message tells of a change."""

import re

import pytest
from tds_kit import RawClient, argument, batch, call, rpc

NAMESPACE = "http://schemas.microsoft.com/SQL/Notifications"
NOTIFY = ("my <id>", "service=cache")
QUERY = "SELECT id, name FROM dbo.items WHERE id = 1"


@pytest.fixture(autouse=True)
def _objects(instance):
    instance.run_text(f"""
        CREATE QUEUE changes;
        CREATE SERVICE cache ON QUEUE changes ([{NAMESPACE}/PostQueryNotification]);
        CREATE TABLE items (id int PRIMARY KEY, name varchar(9), weight float, notes ntext);
        CREATE TABLE stock (item int NOT NULL, amount int);
        CREATE TABLE computed (n int, twice AS 2 * n);
        INSERT items (id, name) VALUES (1, 'tea'), (2, 'jam');
        GO
        CREATE VIEW listing AS SELECT id FROM dbo.items;
        GO
        CREATE PROCEDURE look AS SET NOCOUNT ON; {QUERY}; SELECT item FROM dbo.stock;
    """)


@pytest.fixture
def heard(observer):
    """Takes the messages that have come, each as its type, source and info."""

    def take():
        said = []
        receive = "RECEIVE conversation_handle, CAST(message_body AS xml) FROM changes"
        while row := observer.execute(receive).fetchone():
            observer.execute("END CONVERSATION ?", row[:1])
            said.append(" ".join(re.findall(r'(?:type|source|info)="(.*?)"', row[1])))
        return said

    return take


def subscriptions(observer):
    return observer.execute("SELECT id, timeout FROM sys.dm_qn_subscriptions").fetchall()


def test_the_message_comes_once_at_the_commit_and_leaves_nothing_behind(instance, raw, observer):
    assert raw.rows(QUERY, notify=NOTIFY) == [(1, "tea")]
    assert subscriptions(observer) == [(1, 432_000)]
    with instance.connect() as writer:
        writer.execute("UPDATE items SET name = 'coffee'")
        writer.rollback()
        writer.execute("UPDATE items SET name = 'coffee'; DELETE items")
        assert observer.execute("SELECT COUNT(*) FROM changes").fetchone() == (0,)
    ((handle, kind, body),) = observer.execute(
        "RECEIVE conversation_handle, message_type_name, CAST(message_body AS xml) FROM changes"
    )
    assert kind == f"{NAMESPACE}/QueryNotification"
    assert body == (
        f'<qn:QueryNotification xmlns:qn="{kind}" id="1" type="change" source="data" '
        'info="update" database_id="1" sid="0x01">'
        "<qn:Message>my &lt;id&gt;</qn:Message></qn:QueryNotification>"
    )
    observer.execute("END CONVERSATION ?", [handle])
    left = """SELECT (SELECT COUNT(*) FROM sys.conversation_endpoints WHERE state <> 'CD'),
        (SELECT COUNT(*) FROM QueryNotificationErrorsQueue), (SELECT COUNT(*) FROM changes)"""
    assert (observer.execute(left).fetchone(), subscriptions(observer)) == ((0, 0, 0), [])


JOIN = "SELECT name, amount FROM dbo.items i JOIN dbo.stock ON item = i.id WHERE i.id < 2"
GROUPED = "SELECT item, COUNT_BIG(*) AS n, SUM(item) AS s FROM dbo.stock GROUP BY item ORDER BY n"


@pytest.mark.parametrize(
    ("query", "change", "news"),
    [
        (QUERY, "DELETE items WHERE id = 1", "data delete"),
        (QUERY, "UPDATE items SET id = 3 WHERE id = 1", "data update"),
        (QUERY, "TRUNCATE TABLE items", "data truncate"),
        (QUERY, "ALTER TABLE items ADD price money", "object alter"),
        (QUERY, "DROP TABLE items", "object drop"),
        (QUERY, "DELETE items WHERE id = 2; INSERT stock VALUES (1, 1)", None),
        (QUERY, "BEGIN TRAN; SAVE TRAN s; DROP TABLE items; ROLLBACK TRAN s; COMMIT", None),
        (
            "SELECT id FROM dbo.items WHERE name = 'MILK '",
            "INSERT items (id, name) VALUES (3, 'milk')",
            "data insert",
        ),
        ("SELECT id FROM dbo.items WHERE id = '2'", "DELETE items WHERE id = 2", "data delete"),
        (
            "SELECT id FROM dbo.items WHERE LEN(name) > 3",
            "UPDATE items SET name = 'milk'",
            "data update",
        ),
        (JOIN, "INSERT stock VALUES (1, 1)", "data insert"),
        (JOIN, "DELETE items WHERE id = 2", None),
        (GROUPED, "INSERT stock VALUES (1, 1)", "data insert"),
    ],
)
def test_what_a_change_is_called(raw, observer, heard, query, change, news):
    raw.rows(query, notify=NOTIFY)
    assert heard() == []
    observer.execute(change)
    assert heard() == ([f"change {news}"] if news else [])


def test_a_change_that_the_query_could_not_see_yet_counts(instance, raw, heard):
    with instance.connect() as writer:
        writer.execute("INSERT stock VALUES (1, 1)")
        assert raw.rows("SELECT item FROM dbo.stock", notify=NOTIFY) == []
    assert heard() == ["change data insert"]


def test_it_outlives_a_rollback_and_its_connection(port, observer, heard):
    with RawClient(port) as client:
        client.log_in().rows("BEGIN TRAN; EXEC look; ROLLBACK", notify=NOTIFY)
    assert len(subscriptions(observer)) == 2
    observer.execute("DELETE items")
    assert heard() == ["change data delete"]


def test_only_the_same_query_and_values_renew_it_and_then_it_times_out(
    instance, raw, observer, heard
):
    def subscribe(value, seconds):
        text = map(argument, ["SELECT name FROM dbo.items WHERE id = @id", "@id int", value])
        raw.ask(rpc(call(10, *text), notify=(*NOTIFY, seconds)))

    for value, seconds in [(1, 100), (2, 100), (1, 900)]:
        subscribe(value, seconds)
    raw.rows("SELECT item FROM dbo.stock")  # which has no header
    assert subscriptions(observer) == [(1, 900), (2, 100)]
    instance.advance(200)
    assert (heard(), subscriptions(observer)) == (["change timeout none"], [(1, 900)])


def test_kill_sends_nothing(raw, observer, heard):
    for number in range(3):
        raw.rows(f"SELECT name FROM dbo.items WHERE id > {number}", notify=NOTIFY)
    observer.execute("KILL QUERY NOTIFICATION SUBSCRIPTION 2")
    assert [number for number, _ in subscriptions(observer)] == [1, 3]
    assert raw.ask(batch("KILL QUERY NOTIFICATION SUBSCRIPTION 2"))[0] == "error 9206"
    observer.execute("KILL QUERY NOTIFICATION SUBSCRIPTION ALL; DELETE items")
    assert (subscriptions(observer), heard()) == ([], [])


def test_it_can_go_to_another_database_and_tell_of_a_drop(raw, observer, heard):
    observer.execute("CREATE DATABASE shop; CREATE TABLE shop.dbo.t (n int)")
    options = 'Service="cache";Local Database="master"'
    raw.rows("USE shop; SELECT n FROM dbo.t; USE master", notify=("id", options))
    observer.execute("DROP DATABASE shop")
    assert heard() == ["change database drop"]


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ("SELECT * FROM dbo.items", "it uses *"),
        ("SELECT id FROM items", '"items" is not a two-part name'),
        ("SELECT id FROM master.dbo.items", "is not a two-part name"),
        ("SELECT TOP (1) id FROM dbo.items", "it uses TOP"),
        ("SELECT DISTINCT id FROM dbo.items", "it uses DISTINCT"),
        ("SELECT id INTO #t FROM dbo.items", "it uses INTO"),
        ("SELECT id + 1 FROM dbo.items", "has no name"),
        ("SELECT id, id AS again FROM dbo.items", 'selects "again" twice'),
        ("SELECT 1 AS one", "does not read only tables"),
        ("SELECT id FROM dbo.items UNION SELECT item FROM dbo.stock", "it uses UNION"),
        ("SELECT id FROM dbo.items WHERE id IN (SELECT item FROM dbo.stock)", "a subquery"),
        ("SELECT id FROM dbo.items LEFT JOIN dbo.stock ON item = id", "an outer join"),
        ("SELECT a.id FROM dbo.items a, dbo.items b", "a self-join"),
        ("SELECT id FROM dbo.listing", '"listing" is a view'),
        ("SELECT status FROM dbo.changes", '"changes" is a queue'),
        ("SELECT name FROM sys.tables", "is a system view"),
        ("DECLARE @t TABLE (n int); SELECT n FROM @t", "is a table variable"),
        ("SELECT n FROM dbo.computed", "has a computed column"),
        ("SELECT id FROM dbo.items WITH (READPAST)", "it uses READPAST"),
        ("SELECT notes FROM dbo.items", "is of type ntext"),
        ("SELECT id FROM dbo.items WHERE weight > 1", "compares a float"),
        ("SELECT id FROM dbo.items WHERE id > 0 AND 1 = 0", "1 = 0 is never true"),
        ("SELECT id, @@SPID AS me FROM dbo.items", "it uses @@SPID"),
        ("SELECT id, GETDATE() AS at FROM dbo.items", "GETDATE is not deterministic"),
        ("SELECT RANK() OVER (ORDER BY id) AS n FROM dbo.items", "a window function"),
        ("SELECT COUNT_BIG(*) AS n FROM dbo.items", "with no GROUP BY"),
        ("SELECT item, COUNT(*) AS n FROM dbo.stock GROUP BY item", "it uses COUNT"),
        ("SELECT item, SUM(amount) AS n FROM dbo.stock GROUP BY item", "may be NULL"),
        ("SELECT item FROM dbo.stock GROUP BY ROLLUP (item)", "ROLLUP"),
        ("SELECT [1] FROM dbo.stock PIVOT (SUM(amount) FOR item IN ([1])) p", "it uses PIVOT"),
        ("SELECT item FROM dbo.stock GROUP BY item HAVING item > 1", "it uses HAVING"),
    ],
)
def test_a_query_that_breaks_a_rule_runs_and_fires_at_once(raw, observer, heard, query, rule):
    said = raw.tokens(batch(query, notify=NOTIFY))
    (hint,) = [each[2] for each in said if each[0] in ("info", "error")]
    assert "fires at once, because" in hint
    assert rule in hint
    assert (heard(), subscriptions(observer)) == (["subscribe statement query"], [])


@pytest.mark.parametrize(
    ("sql", "infos"),
    [
        (f"INSERT stock VALUES (1, 1); {QUERY}", ["invalid", "previous invalid"]),
        (f"SET ANSI_NULLS OFF; {QUERY}", ["set options"]),
        ("SELECT id FROM dbo.items WITH (NOLOCK)", ["isolation"]),
        (f"SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; {QUERY}", ["isolation"]),
        (f"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; {QUERY}", []),
        ("WHILE (SELECT COUNT(*) FROM stock) < 3 INSERT stock VALUES (1, 1)", ["invalid"]),
    ],
)
def test_other_refusals(raw, heard, sql, infos):
    raw.rows(sql, notify=NOTIFY)
    assert heard() == [f"subscribe statement {info}" for info in infos]


@pytest.mark.parametrize(
    ("notify", "number"),
    [
        (("", "service=cache"), 9202),
        (("id", "service=cache", 2**31), 9204),
        (("id", "service=cache;local database=nowhere"), 9208),
        (("id", "cache"), 9209),
        (("id", "service=cache;colour=red"), 9209),
    ],
)
def test_a_request_that_is_wrong_is_an_error(raw, notify, number):
    assert raw.ask(batch(QUERY, notify=notify)) == [f"error {number}", "done failed"]

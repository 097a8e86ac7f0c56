"""The door into the interpreter, with no front end before it."""

from contextlib import closing
from functools import partial

import pytest

from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.connection import ImplicitTransactions
from dialogsql.interpreter.remote_calls import Argument, RemoteCalls
from dialogsql.interpreter.runtime.output import (
    DatabaseChanged,
    Done,
    Failed,
    Printed,
    ResultSet,
    Returned,
    TransactionChanged,
)
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX


class Client:
    def __init__(self, server, **options):
        self.said = []
        self.connection = server.connect("client", self.said.append, **options)
        self.remote = RemoteCalls(server, self.connection)

    def do(self, work):
        """What the connection says while it does the work."""
        self.said.clear()
        self.connection.engine.driver.finish(self.connection.start_task(work))
        return self

    def run(self, sql, *parameters):
        statements, _ = self.connection.prepare(Source(sql), "dollar")
        return self.do(partial(self.connection.run, statements, parameters))

    def heard(self, kind):
        return [each for each in self.said if isinstance(each, kind)]

    def value(self, sql):
        (result,) = self.run(sql).heard(ResultSet)
        return result.rows[0][0]

    def describe(self, sql, *types):
        statements, _ = self.connection.prepare(Source(sql), "dollar")
        columns = self.connection.describe(statements, types)
        return columns and [(each.name, str(each.type)) for each in columns]


@pytest.fixture
def server():
    with closing(Server(Config(seed=1), print)) as server:
        assert (
            not Client(server)
            .run("CREATE TABLE t (id int PRIMARY KEY, note varchar(9))")
            .heard(Failed)
        )
        yield server


@pytest.fixture
def client(server):
    return Client(server, reports_details=True)


def test_inner_statements_are_done_only_on_request(server, client):
    sql = "BEGIN INSERT t VALUES (1, 'a'), (2, 'b'); DELETE t; END"
    assert client.run(sql).heard(Done) == [
        Done("INSERT", 2, None, is_inner=True),
        Done("DELETE", 2, None, is_inner=True),
        Done(None, 2, None),
    ]
    assert Client(server).run(sql).heard(Done) == [Done(None, 2, None)]


@pytest.mark.parametrize(("sql", "ends"), [("PRINT 1 / 0", False), ("THROW 50000, 'x', 1", True)])
def test_done_says_whether_an_error_ends_the_batch(client, sql, ends):
    (done,) = client.run(sql).heard(Done)
    assert done.error is not None
    assert done.ends_batch is ends


def test_columns_say_whether_they_can_be_null(client):
    (result,) = client.run("SELECT id, note FROM t").heard(ResultSet)
    assert [each.nullable for each in result.columns] == [False, True]
    (result,) = client.run("SELECT b.id FROM t a LEFT JOIN t b ON 1 = 0").heard(ResultSet)
    assert result.columns[0].nullable


def test_a_message_has_its_number_and_level(client):
    assert client.run("PRINT 'a';\nRAISERROR('b', 5, 7)").heard(Printed) == [
        Printed("a", 0, 0, 1, "", 1),
        Printed("b", 50000, 5, 7, "", 2),
    ]


def test_changes_of_database_and_of_the_outermost_transaction(client):
    assert client.run("USE tempdb").heard(DatabaseChanged) == [("master", "tempdb")]
    client.run("BEGIN TRAN; BEGIN TRAN; COMMIT; COMMIT; BEGIN TRAN; ROLLBACK")
    changes = [each.change for each in client.heard(TransactionChanged)]
    assert changes == ["BEGIN", "COMMIT", "BEGIN", "ROLLBACK"]


def test_a_procedure_gives_its_status_and_output_values(client):
    client.run(
        "CREATE PROCEDURE [odd]]name] @n int, @twice int OUTPUT AS SET @twice = 2 * @n; RETURN 7"
    )
    arguments = [Argument("", INT, 21), Argument("@twice", INT, None, is_output=True)]
    client.do(partial(client.remote.call_procedure, "dbo.[odd]]name]", arguments))
    ((status, (parameter,), values),) = client.heard(Returned)
    assert (status, parameter.name, values) == (7, "@twice", [42])


@pytest.mark.parametrize(
    ("name", "parameter", "number"),
    [("p; DROP TABLE t", "", 2812), ("p", "1; DROP TABLE t --", 8145)],
)
def test_the_names_in_a_call_stay_names(client, name, parameter, number):
    client.do(partial(client.remote.call_procedure, name, [Argument(parameter, INT, 1)]))
    assert [each.error.number for each in client.heard(Failed)] == [number]
    assert client.value("SELECT COUNT(*) FROM t") == 0


def test_a_cancel_obeys_the_xact_abort_of_the_procedure_that_it_stops(client):
    client.run("CREATE PROCEDURE slow AS SET XACT_ABORT ON; BEGIN TRAN; WAITFOR DELAY '01:00'")
    connection = client.connection
    connection.start(Source("EXEC slow"))
    connection.engine.driver.settle()
    assert connection.transaction_depth == 1
    connection.cancel(at_once=True)
    assert connection.transaction_depth == 0


def test_a_reset_leaves_nothing_of_the_last_user(client):
    client.run("DECLARE @n int; CREATE TABLE #mine (n int); BEGIN TRAN; INSERT t VALUES (1, 'a')")
    assert client.do(client.connection.reset).said == []
    assert client.connection.variables() == {}
    assert client.value("SELECT OBJECT_ID('tempdb..#mine')") is None
    assert client.value("SELECT COUNT(*) + @@TRANCOUNT FROM t") == 0


@pytest.mark.parametrize(
    ("kind", "depth", "is_failed", "kept"),
    [
        (ImplicitTransactions.OFF, 0, False, 1),
        (ImplicitTransactions.TSQL, 1, False, 1),
        (ImplicitTransactions.POSTGRES, 1, True, 0),
        (ImplicitTransactions.PIPELINE, 0, False, 0),
    ],
)
def test_what_an_error_does_to_each_implicit_transaction(
    server, client, kind, depth, is_failed, kept
):
    connection = client.connection
    connection.implicit_transactions = kind
    client.run("INSERT t VALUES ($1, 'a')", (INT, 1)).run("INSERT t VALUES (1, 'again')")
    connection.fail_request()
    assert (connection.transaction_depth, connection.is_failed) == (depth, is_failed)
    client.do(connection.commit)
    assert Client(server).value("SELECT COUNT(*) FROM t") == kept


def test_a_name_that_starts_like_commit_is_given_a_transaction(client):
    client.run("CREATE PROCEDURE commit_order AS SELECT @@TRANCOUNT")
    client.connection.implicit_transactions = ImplicitTransactions.POSTGRES
    assert client.value("commit_order") == 1


def test_a_text_is_described_without_being_run(client):
    client.run("CREATE PROCEDURE p AS BEGIN DELETE t; SELECT note FROM t END")
    client.run("INSERT t VALUES (1, 'a'); DECLARE c CURSOR FOR SELECT id FROM t; OPEN c")
    assert client.describe("EXEC p") == [("note", "varchar(9)")]
    assert client.describe("FETCH c") == [("id", "int")]
    assert client.describe("WITH w AS (SELECT * FROM t) DELETE w OUTPUT deleted.id") == [
        ("id", "int")
    ]
    assert client.describe("IF 1 = 0 SELECT $1 AS n", NVARCHAR_MAX) == [("n", "nvarchar(max)")]
    assert client.describe("SELECT * INTO u FROM t") is None
    assert client.describe("INSERT t EXEC p") is None
    assert client.value("SELECT COUNT(*) FROM t") == 1


@pytest.mark.parametrize(
    "change",
    [
        "INSERT t OUTPUT inserted.id SELECT n, 'a' FROM later",
        "UPDATE t SET id = (SELECT n FROM later) OUTPUT inserted.id",
    ],
)
def test_output_is_described_even_if_the_text_first_creates_the_source(client, change):
    assert client.describe(f"CREATE TABLE later (n int); {change}") == [("id", "int")]


def test_an_open_parameter_takes_the_type_that_it_meets(client):
    source = Source("SELECT $3 FROM t WHERE id = $1 AND id = $2")
    statements, count = client.connection.prepare(source, "dollar")
    assert count == 3
    assert client.connection.infer_types(statements, [None, NVARCHAR_MAX, None]) == [
        INT,
        NVARCHAR_MAX,
        None,
    ]


def test_a_connection_keeps_the_dialect_that_it_was_opened_with(server, client):
    sql = "SELECT CASE WHEN 'a' = 'A' THEN 1 ELSE 0 END"
    assert (client.value(sql), Client(server, dialect="postgres").value(sql)) == (1, 0)

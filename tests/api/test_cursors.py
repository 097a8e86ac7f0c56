import pickle

import pytest

import dialogsql


def test_every_way_to_fetch_reads_on_from_the_same_place(connection):
    cursor = connection.execute("SELECT value FROM GENERATE_SERIES(1, 8)")
    assert cursor.fetchone() == (1,)
    assert cursor.fetchmany() == [(2,)]
    cursor.arraysize = 2
    assert cursor.fetchmany() == [(3,), (4,)]
    assert cursor.fetchmany(0) == []
    assert next(cursor) == (5,)
    assert cursor.fetchmany(1) == [(6,)]
    assert list(cursor) == [(7,), (8,)]
    assert (cursor.fetchone(), cursor.fetchall(), cursor.rowcount) == (None, [], 8)


@pytest.mark.parametrize("sql", ["INSERT t VALUES (1, 1)", "", "-- nothing"])
def test_fetching_needs_a_result_set(connection, sql):
    cursor = connection.execute("SELECT 1").execute(sql)
    assert cursor.description is None
    with pytest.raises(dialogsql.ProgrammingError, match="nothing to fetch"):
        cursor.fetchall()


def test_nextset_walks_the_result_sets(connection):
    cursor = connection.execute("SELECT 1 AS a; INSERT t VALUES (1, 1); SELECT 2 AS b, 3 AS c")
    assert [column.name for column in cursor.description] == ["a"]
    assert cursor.nextset() is True
    assert [column.name for column in cursor.description] == ["b", "c"]
    assert cursor.fetchall() == [(2, 3)]
    assert cursor.nextset() is None


def test_description_and_type_objects(connection):
    columns = connection.execute(
        "SELECT CAST('a' AS nvarchar(9)) AS s, CAST(1 AS decimal(5, 2)) AS d, 0x01, GETDATE()"
    ).description
    assert columns[0] == ("s", "nvarchar", None, 9, None, None, None)
    assert columns[1] == ("d", "decimal", None, None, 5, 2, None)
    kinds = [dialogsql.STRING, dialogsql.NUMBER, dialogsql.BINARY, dialogsql.DATETIME]
    for column, own in zip(columns, kinds, strict=True):
        every = [*kinds, dialogsql.ROWID]
        assert [kind for kind in every if column.type_code == kind] == [own]
        assert [kind for kind in every if not column.type_code != kind] == [own]  # noqa: SIM202


def test_rowcount(connection):
    cursor = connection.cursor()
    assert cursor.rowcount == -1
    assert cursor.executemany("INSERT t VALUES (?, 0)", ([n] for n in range(3))).rowcount == 3
    assert cursor.execute("UPDATE t SET n = 1 WHERE id > 0; PRINT 'done'").rowcount == 2
    assert cursor.execute("DELETE t WHERE id = 9").rowcount == 0
    assert cursor.execute("CREATE TABLE t2 (n int)").rowcount == -1


def test_lastrowid_is_the_last_batch_s(connection):
    connection.execute("CREATE TABLE u (id int IDENTITY(7, 1), n int)")
    assert connection.execute("INSERT u (n) VALUES (0)").lastrowid == 7
    assert connection.execute("SELECT 1").lastrowid is None


def test_executemany_stops_at_an_error_and_may_read_from_its_own_connection(connection):
    source = connection.execute("SELECT * FROM (VALUES (1), (2), (2), (3)) AS v (id)")
    cursor = connection.cursor()
    with pytest.raises(dialogsql.IntegrityError):
        cursor.executemany("INSERT t VALUES (?, 0)", source)
    assert cursor.rowcount == 2
    assert connection.execute("SELECT id FROM t").fetchall() == [(1,), (2,)]


def test_variables_end_with_the_batch_and_temporary_tables_do_not(connection):
    connection.execute("DECLARE @n int = 1; CREATE TABLE #mine (n int); INSERT #mine VALUES (@n)")
    assert connection.execute("SELECT n FROM #mine").fetchall() == [(1,)]
    with pytest.raises(dialogsql.ProgrammingError, match="@n is not declared"):
        connection.execute("SELECT @n")


@pytest.mark.parametrize(
    ("sql", "kind", "number", "sqlstate"),
    [
        ("SELECT 1 / 0", dialogsql.DataError, 8134, "22012"),
        ("INSERT t VALUES (1, 1), (1, 1)", dialogsql.IntegrityError, 2627, "23505"),
        ("SELECT * FROM nowhere", dialogsql.ProgrammingError, 208, "42P01"),
        ("SELECT (1", dialogsql.ProgrammingError, 102, "42601"),
        ("THROW 50001, 'mine', 1", dialogsql.ProgrammingError, 50001, "P0001"),
        ("DECLARE @g geography", dialogsql.NotSupportedError, 40517, "0A000"),
    ],
)
def test_errors_have_a_class_a_number_and_a_sqlstate(connection, sql, kind, number, sqlstate):
    with pytest.raises(kind) as caught:
        connection.execute("\n" + sql)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.number, error.sqlstate, error.line) == (number, sqlstate, 2)
        assert f"LINE 2: {sql}" in str(error)
    assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_a_failed_batch_loses_neither_its_rows_nor_its_later_errors(other):
    other.execute("EXEC mail 'precious'")
    cursor = other.cursor()
    with pytest.raises(dialogsql.DataError) as caught:
        cursor.execute("PRINT 1 / 0; EXEC await_mail; RAISERROR('second', 16, 1)")
    assert cursor.fetchall() == [("precious",)]
    assert "second" in caught.value.__notes__[0]


def test_go_is_explained(connection):
    with pytest.raises(dialogsql.ProgrammingError, match="GO is not SQL"):
        connection.execute("SELECT 1\nGO\nSELECT 2")


def test_the_engine_s_thread_has_room_for_deep_nesting(connection):
    assert connection.execute("SELECT " + "ABS(" * 300 + "1" + ")" * 300).fetchone() == (1,)


@pytest.mark.parametrize("closed", ["cursor", "connection", "instance"])
def test_nothing_works_after_close(connection, closed):
    cursor = connection.execute("SELECT 1")
    owner = {"cursor": cursor, "connection": connection, "instance": connection.instance}[closed]
    owner.close()
    owner.close()
    uses = [cursor.fetchone, cursor.nextset, lambda: cursor.execute("SELECT 1")]
    if closed != "cursor":
        uses += [connection.cursor, connection.commit, connection.take_notifications]
    if closed == "instance":
        uses += [owner.connect, lambda: owner.advance(1), lambda: owner.run_text("PRINT 1")]
    for use in uses:
        with pytest.raises(dialogsql.ProgrammingError, match=f"the {closed} is closed"):
            use()


def test_with_closes_a_cursor(connection):
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    with pytest.raises(dialogsql.ProgrammingError, match="closed"):
        cursor.fetchone()

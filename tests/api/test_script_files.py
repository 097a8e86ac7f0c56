import pytest

import dialogsql


def test_a_file_may_hold_all_that_a_script_can(instance, other, tmp_path):
    (tmp_path / "part.sql").write_text("INSERT t VALUES (1, $(start));\n")
    script = tmp_path / "main.sql"
    script.write_text(
        """
        :r part.sql
        GO
        UPDATE t SET n += 1;
        GO 3
        BEGIN TRAN; UPDATE t SET n += 1;
        \\session clerk
        UPDATE t SET n *= 10;
        \\session main
        COMMIT;
        \\sleep 1h
        SELECT n FROM t \\gset
        \\echo é :n
        \\q
        DELETE t;
        """,
        "utf-16",
    )
    assert instance.run_file(script, variables={"start": 5}).endswith("é 90\n")
    assert other.execute("SELECT n FROM t").fetchall() == [(90,)]


def test_the_first_error_is_raised_with_its_place(instance, other, tmp_path):
    script = tmp_path / "bad.sql"
    script.write_text("PRINT 'so far';\nGO\nPRINT 1 / 0;\nINSERT t VALUES (1, 1);\n")
    with pytest.raises(dialogsql.DataError, match=r"bad\.sql:3") as caught:
        instance.run_file(script)
    assert caught.value.line == 3
    assert caught.value.__notes__ == ["The script had printed:\nso far"]
    assert other.execute("SELECT * FROM t").fetchall() == []


def test_errors_may_be_only_printed(instance):
    printed = instance.run_text("PRINT 1 / 0; PRINT 'on'", stop_on_error=False)
    assert "Msg 8134" in printed
    assert printed.endswith("on\n")


def test_the_error_that_stopped_the_script_is_the_one_raised(instance):
    with pytest.raises(dialogsql.ProgrammingError) as caught:
        instance.run_text(":on error ignore\nPRINT 1 / 0\nGO\n:on error exit\nEXEC nothing")
    assert caught.value.number == 2812


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("\\nonsense", "nonsense"),
        ("\\i missing.sql", "missing.sql"),
        ("\\if true", "endif"),
        ("\\unset ON_ERROR_STOP\n\\c nowhere", "nowhere"),
        ("EXEC await_mail", "for ever"),
    ],
)
def test_a_script_that_cannot_go_on_raises(instance, script, message):
    with pytest.raises(dialogsql.DatabaseError, match=message):
        instance.run_text(script)


def test_a_missing_file_or_database_is_named(instance, tmp_path):
    with pytest.raises(dialogsql.ProgrammingError, match=r"missing\.sql"):
        instance.run_file(tmp_path / "missing.sql")
    with pytest.raises(dialogsql.OperationalError, match="nowhere"):
        instance.run_text("PRINT 1", database="nowhere")


def test_an_encoding_can_be_named(instance, tmp_path):
    (tmp_path / "old.sql").write_text("PRINT N'жук'", "cp1251")
    assert instance.run_file(tmp_path / "old.sql", encoding="cp1251") == "жук\n"


def test_a_script_leaves_no_session_or_lock_behind(instance, other):
    instance.run_text("\\trace\n\\session second\nBEGIN TRAN; INSERT t VALUES (1, 0);")
    other.execute("INSERT t VALUES (1, 1)")
    assert other.execute("SELECT session_id FROM sys.dm_exec_sessions").fetchall() == [(other.pid,)]


def test_a_script_s_hints_and_trace_end_with_it():
    def observers(instance):
        return {
            kind: len(each) for kind, each in instance._host.server.engine.events.wanted.items()
        }

    used = dialogsql.Instance()
    assert "jobs" in used.run_text("\\trace\nLISTEN jobs;\n\\diagram")
    assert observers(used) == observers(dialogsql.Instance())


def test_a_script_wakes_a_connection(instance, other):
    pending = other.start("EXEC await_mail")
    instance.run_text("EXEC mail 'hello'")
    assert pending.result().fetchall() == [("hello",)]


def test_reset_empties_the_instance(instance, other):
    instance.run_text("\\reset\nCREATE TABLE fresh (n int)")
    assert other.closed
    assert instance.connect().execute("SELECT name FROM sys.tables").fetchall() == [("fresh",)]

"""The real psql, each in a process of its own."""

from wire_kit import BEGIN_DIALOG, PATIENCE, WAIT_FOR_ONE


def test_one_process_notifies_and_another_hears(database):
    listener = database.start_psql()
    listener.stdin.write("LISTEN news;\n")
    listener.stdin.flush()
    assert listener.stdout.readline() == "LISTEN\n"
    pid = database.psql("-qAt", "-c", "NOTIFY news, 'é'", "-c", "SELECT pg_backend_pid()").strip()
    assert listener.communicate(";\n", PATIENCE)[0].strip() == (
        'Asynchronous notification "news" with payload "é" '
        f"received from server process with PID {pid}."
    )


def test_one_process_waits_until_another_commits_a_send(database):
    reader = database.start_psql("-At", "-c", WAIT_FOR_ONE)
    database.wait_until_blocked()
    script = f"""{BEGIN_DIALOG}
        BEGIN; SEND ON CONVERSATION @h ('undone'); ROLLBACK;
        BEGIN; SEND ON CONVERSATION @h ('kept'); COMMIT;"""
    assert database.psql(stdin=script).split() == (
        ["DECLARE", "BEGIN", "DIALOG", "BEGIN", "SEND", "ROLLBACK", "BEGIN", "SEND", "COMMIT"]
    )
    assert reader.communicate(timeout=PATIENCE)[0] == "kept\n"


def test_an_error_has_its_caret_hint_and_number(database):
    assert database.psql("-c", "PRINT 'é';\nRECEIVE * FROM Inbx; PRINT 'not run'") == (
        "NOTICE:  é\n"
        'ERROR:  queue "Inbx" does not exist\n'
        "LINE 2: RECEIVE * FROM Inbx; PRINT 'not run'\n"
        "                       ^\n"
        'HINT:  Did you mean "Inbox"?\n'
        "CONTEXT:  Msg 208, Level 16, State 1\n"
    )


def test_a_whole_script_with_go_lines_is_one_query(database):
    script = "CREATE PROC p AS SELECT 'GO\nGO'; SELECT 2;\nGO\nEXEC p\ngo 2 -- twice\nSELECT nope"
    said = database.psql("-qAt", "-c", script)
    assert said.count("GO\nGO\n2\n") == 2
    assert "LINE 6: SELECT nope\n               ^" in said


def test_describing_commands_say_why_they_fail(database):
    for command in (r"\d", r"\l", r"\d Inbox"):
        assert "Only a part of pg_catalog" in database.psql("-c", command)

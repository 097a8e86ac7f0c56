import gc
import weakref

from trace_kit import DIALOG

from dialogsql.engine.instance import Config
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import submit
from dialogsql.interpreter.server import Server
from dialogsql.repl.trace.names import names_of


def instance():
    server = Server(Config(seed=1), lambda *_: None)
    session = server.connect("main", lambda _: None)

    def execute(text):
        server.engine.driver.finish(submit(session, Source(text)))
        assert session.reported is None
        return list(session.database.broker.endpoints.values())

    return server, execute


def test_both_sides_share_a_name_that_can_be_looked_up():
    server, execute = instance()
    initiator, target = execute(DIALOG + "SEND ON CONVERSATION @a;")
    names = names_of(server.engine)

    assert [names.dialog(target), names.dialog(initiator)] == ["d1", "d1"]
    assert [names.group(target.group), names.group(initiator.group)] == ["g1", "g2"]
    assert names_of(server.engine).find_dialog("D1") == [initiator, target]
    assert names.find_group("g2") is initiator.group
    assert (names.find_dialog("d2"), names.find_group("g3")) == ([], None)


def test_names_of_dialogs_long_gone_are_forgotten_and_never_used_again():
    server, execute = instance()
    names = names_of(server.engine)
    names.dialog(execute(DIALOG)[0])
    for _ in range(2_100):
        newest = execute("BEGIN DIALOG @b FROM SERVICE A TO SERVICE 'B';")[-1]
        last_name = names.dialog(newest)
        execute("END CONVERSATION @b;")

    assert last_name == "d2101"
    assert [names.is_given(name) for name in ("d1", "d2", "d2101")] == [True, False, True]


def test_names_do_not_keep_an_instance_alive():
    server, execute = instance()
    names_of(server.engine).dialog(execute(DIALOG)[0])
    engine = weakref.ref(server.engine)
    server.close()
    del server, execute
    gc.collect()
    assert engine() is None

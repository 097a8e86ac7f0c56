"""The grammar's conflicts, its builders, and the saved tables."""

import logging
from pathlib import Path

import lark
import pytest

from dialogsql.grammar import automaton, builders, parse_tables
from dialogsql.grammar.builders.registry import BUILDERS
from dialogsql.grammar.parse_tables import MAIN, POSTGRES
from dialogsql.grammar.postgres.builders import OWN_BUILDERS, for_rule_number


def test_conflicts_are_the_known_ones(caplog):
    """Lark shifts silently. Read a new conflict's rule before adding it to the list."""
    with caplog.at_level(logging.DEBUG, logger="lark"):
        lark.Lark(parse_tables.grammar_text(), parser="lalr", lexer="basic")
    found = {
        f"{record.args[0]} {following.args[0].origin.name}"
        for record, following in zip(caplog.records, caplog.records[1:], strict=False)
        if record.msg.startswith("Shift/Reduce")
    }
    assert sorted(found) == Path(__file__).with_name("conflicts.txt").read_text().splitlines()


def test_every_rule_has_a_builder_and_every_builder_a_rule():
    rules = automaton.loaded(MAIN).rules
    for rule in rules:
        never_built = not rule.builder or rule.passes_through
        assert never_built or callable(builders.for_rule(rule))
    assert BUILDERS.keys() - {rule.builder for rule in rules} == set()


def test_so_has_every_rule_of_postgresqls_grammar():
    rules = automaton.loaded(POSTGRES).rules
    for number, rule in enumerate(rules):
        assert not rule.builder or rule.passes_through or callable(for_rule_number(number))
    assert OWN_BUILDERS.keys() - {rule.builder for rule in rules} == set()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sql.lark").write_text('start: "A"')
    parse_tables.write(tmp_path)
    return tmp_path


def first_words(folder):
    loaded = parse_tables.load(folder)
    return loaded.rows[loaded.start].keys() - {"start", parse_tables.GRAMMAR}


def test_a_changed_grammar_is_rebuilt(folder):
    (folder / "sql.lark").write_text('start: "B"')
    assert first_words(folder) == {"B"}


def test_damaged_tables_are_rebuilt_and_saved(folder):
    file = folder / parse_tables.FILE_NAME
    damaged = file.read_bytes()[:-3]
    file.write_bytes(damaged)
    assert first_words(folder) == {"A"}
    assert file.read_bytes() != damaged


def test_tables_that_cannot_be_saved_still_load(folder):
    (folder / parse_tables.FILE_NAME).unlink()
    (folder / parse_tables.FILE_NAME).mkdir()
    assert first_words(folder) == {"A"}
    assert len(list(folder.iterdir())) == 2

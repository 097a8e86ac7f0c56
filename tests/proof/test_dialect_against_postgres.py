"""In the `postgres` dialect, a statement gets a real PostgreSQL's answer, or a refusal by name.

The answer is the columns' names and types, the values and the tag, or else the SQLSTATE.
"""

import os
import random
import re
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from dialect_twins import REFUSED, Twin
from fuzzing.postgres_queries import SETUP, Generator
from needed import needed_postgres
from run_length import examples
from wire_kit import Database, Served

STATEMENTS = examples(600)
STORIES = sorted(Path(__file__).with_name("stories").glob("*.sql"))
CHANGED_BY_18 = re.compile(
    r"json_build_object|extract\(week|(?:min|max)\(|\)::int\b|jsonb::int|pg_typeof"
)
SEED = int(os.environ.get("DIALOGSQL_SEED", "1"))


@pytest.fixture(scope="module")
def urls():
    with (
        needed_postgres({"timezone": "UTC"}) as real,
        Served("--dialect", "postgres") as ours,
    ):
        yield real.conninfo, Database(ours.port).url


@pytest.fixture
def twins(urls):
    with closing(Twin(urls[0])) as real, closing(Twin(urls[1])) as ours:
        for each in (real, ours):
            assert not each.ask("DROP SCHEMA public CASCADE; CREATE SCHEMA public").sqlstate
        yield real, ours


def in_any_order(answer, sql):
    is_ordered = re.search(r"ORDER BY(?:[^()]|\(.*\))*(?:OFFSET 1|t\.id[A-Z ]*)$", sql)
    return answer if is_ordered else answer._replace(rows=sorted(answer.rows, key=repr))


def may_come_from_order(*sqlstates):
    """The plan decides which of two mistakes is met first, and whether a bad value is reached."""
    errors = [each for each in sqlstates if each]
    is_bad_value = any(each.startswith("22") for each in errors)
    return "XX000" not in errors and (len(errors) == 2 or is_bad_value)


def test_random_expressions_and_queries(twins):
    real, ours = twins
    assert real.ask(SETUP) == ours.ask(SETUP)
    generator = Generator(random.Random(SEED))
    is_old = int(real.ask("SHOW server_version_num").rows[0][0]) < 180000
    tally, refusals, differing, reordered = Counter(), Counter(), [], []
    while tally.total() < STATEMENTS:
        sql = generator.statement()
        if is_old and CHANGED_BY_18.search(sql):
            continue
        theirs, own = (in_any_order(each.ask(sql), sql) for each in twins)
        if own == theirs:
            tally["the same error" if own.sqlstate else "the same rows"] += 1
        elif own.sqlstate == REFUSED:
            tally["refused"] += 1
            refusals[ours.message] += 1
        else:
            is_reordered = may_come_from_order(theirs.sqlstate, own.sqlstate)
            tally["another error, or none" if is_reordered else "wrong"] += 1
            story = f"{sql}\n  theirs: {theirs} {real.message}\n  ours: {own} {ours.message}"
            (reordered if is_reordered else differing).append(story)
    print(dict(tally), dict(refusals), *reordered, sep="\n")
    assert not differing, "\n".join(differing)
    assert len(reordered) <= STATEMENTS / 250, "\n".join(reordered)
    assert tally["the same rows"] > STATEMENTS / 2
    assert tally["refused"] < STATEMENTS / 100


def statements_of(story):
    """Each starts at the start of a line."""
    return [each for each in re.split(r"\n(?=\S)", story.read_text("utf-8")) if each[:2] != "--"]


@pytest.mark.parametrize("story", STORIES, ids=lambda path: path.stem)
def test_story(twins, story):
    real, ours = twins
    for sql in statements_of(story):
        assert ours.ask(sql) == real.ask(sql), (
            f"{sql}\ntheirs: {real.message}\nours: {ours.message}"
        )

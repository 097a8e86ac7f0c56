"""Whatever the text, the outcome is a result or a proper error, and never an internal one."""

import random
from functools import partial

import pytest
from command_line import run_cli
from fuzzing import generation, mutation
from fuzzing.budget import bounded_work
from run_length import examples

from dialogsql.grammar import completion, editing, scanner
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse
from dialogsql.grammar.source import Source

CHARACTERS = "aeNUx019 \n\r\t'\"[]()$&@#*/\\-+.,;:?=<>{}\0\x1a\ufeff\u2028\u0301\ud800éİ²😀"
LAYOUTS = [["-qAt"], [], ["-x"], ["--csv"], ["--trace"], ["--strict"], ["-P", "format=json"]]
LAYOUTS += [["-P", "format=rich"]]
SCRIPTS = {
    "generated": generation.script,
    "plpgsql": partial(generation.script, make=generation.plpgsql, length=12),
    "mutated": mutation.script,
}
SUCCESS, SQL_ERROR, INTERRUPTED = 0, 3, 130


def noise(chance):
    return "".join(chance.choices(CHARACTERS, k=chance.randrange(12)))


def noisy_statement(chance):
    text = generation.statement(chance)
    at = chance.randrange(len(text))
    return text[:at] + noise(chance)[:3] + text[at + chance.randrange(4) :]


def mutated_batch(chance):
    return chance.choice(mutation.mutated(chance).split("\nGO\n"))[:400]


def refused_span(text, style=None):
    try:
        parse(Source(text), parameters=style)
    except ParseError as error:
        return error.span
    return None


def check_reading(text, cursor):
    tokens = list(scanner.scan(text, comments=True))
    edges = [edge for token in tokens for edge in (token.start, token.end)]
    assert edges == sorted(edges)
    for style in None, "qmark", "dollar":
        if span := refused_span(text, style):
            assert 0 <= span.start <= span.end <= len(text)
    # The prompt asks these of every half-typed text.
    typed = text[:cursor]
    editing.completeness(typed)
    assert 0 <= editing.split_finished(typed) <= len(typed)
    assert all(piece.end <= len(typed) for piece in editing.tokens(typed))
    assert typed.endswith(completion.expected(typed).prefix)


@pytest.mark.parametrize(
    "make", [noise, generation.statement, generation.plpgsql, noisy_statement, mutated_batch]
)
def test_reading_any_text(make):
    for seed in range(examples(300)):
        chance = random.Random(seed)
        text = make(chance)
        try:
            check_reading(text, chance.randint(0, len(text)))
        except Exception as failure:
            failure.add_note(f"Example {seed}: {text!a}")
            raise


def test_most_generated_statements_parse():
    chance = random.Random(1)
    parsed = sum(refused_span(generation.statement(chance)) is None for _ in range(200))
    assert parsed > 120, "the fuzz no longer gets past the parser"
    assert run_cli(stdin=generation.SCHEMA).status == SUCCESS


def run_script(make, seed):
    chance = random.Random(seed)
    script, flags = make(chance), chance.choice(LAYOUTS)
    with bounded_work():
        environment = {"DIALOGSQL_TRACEBACK": "1"}
        return script, flags, run_cli("--seed", 1, *flags, stdin=script, environment=environment)


@pytest.mark.parametrize("kind", SCRIPTS)
def test_running_any_script(kind):
    """`run_cli` fails on an internal error."""
    answered = 0
    for seed in range(examples(40)):
        script, flags, outcome = run_script(SCRIPTS[kind], seed)
        story = f"Example {seed}, with {flags}:\n{script}\n{outcome.stderr}"
        assert outcome.status in (SUCCESS, SQL_ERROR, INTERRUPTED), story
        answered += bool(outcome.stdout)
    assert answered > examples(40) / 2, "the fuzz no longer gets as far as running anything"

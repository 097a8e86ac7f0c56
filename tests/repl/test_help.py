"""Help is complete, and its examples work."""

import re
from pathlib import Path

import pytest
from command_line import run_cli

from dialogsql.repl.lessons import LESSONS
from dialogsql.script.commands.concepts import CONCEPTS
from dialogsql.script.commands.table import all_commands
from dialogsql.script.commands.topics import TOPICS

DOCS = Path(__file__).parents[2] / "docs"


def example_of(topic):
    return run_cli("-c", f"\\h {topic.lower()}").stdout.split("Example:\n")[1]


@pytest.mark.parametrize("topic", TOPICS)
def test_the_example_runs(topic):
    outcome = run_cli("--strict", stdin=example_of(topic))
    assert outcome.status == 0, outcome.stderr


def test_all_examples_can_be_pasted_into_one_instance():
    outcome = run_cli(*(part for topic in TOPICS for part in ("-c", example_of(topic))))
    assert outcome.status == 0, outcome.stderr


def test_a_function_has_help_and_a_mistake_gets_a_suggestion():
    assert "Syntax:\nREPLICATE(" in run_cli("-c", "\\h replicate").stdout
    assert 'Did you mean "RECEIVE"' in run_cli("-c", "\\h recieve").stderr


def test_every_command_is_listed_and_documented():
    listed = run_cli("-c", "\\?").stdout
    documented = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    for name in {definition.names[0] for definition in all_commands().values()}:
        assert f"  {name} " in listed
        assert f"`{name}`" in documented or f"`{name} " in documented, name


def test_the_list_of_commands_fits_eighty_columns():
    assert max(map(len, run_cli("-c", "\\?").stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        ("EndDialog", "Answer it with END CONVERSATION"),
        ("http://schemas.microsoft.com/SQL/ServiceBroker/EndDialog", "after all of that side's"),
        ("locks", "Other readers skip a locked group"),
        ("Poison message", "After five such rollbacks"),
    ],
)
def test_an_idea_has_help(wanted, words):
    assert words in " ".join(run_cli("-c", f"\\h {wanted}").stdout.split())


def test_the_lessons_that_help_names_exist():
    named = re.findall(r"lessons? ([\w-]+)(?: and ([\w-]+))?", " ".join(e.more for e in CONCEPTS))
    assert {name for pair in named for name in pair if name} <= {e.name for e in LESSONS.items()}

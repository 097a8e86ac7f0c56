"""The command line. Flags that psql has mean what they mean there."""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from dialogsql.engine.instance import Config
from dialogsql.engine.notifications import DEFAULT_QUEUE_PAGES
from dialogsql.interpreter.connection import DIALECT_NAMES
from dialogsql.script.files import STANDARD_INPUT, Script

BAD_USAGE = 1
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 5454
DEFAULT_TDS_PORT = 14330
_CONDITIONS = ("activation", "stuck", "hint")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f'dialogsql: error: {message}\nTry "dialogsql --help".\n')


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        print(f"dialogsql {version()}")
        parser.exit()


def version() -> str:
    from importlib import metadata

    return metadata.version("dialogsql")


def parse_arguments(argv: Sequence[str] | None = None) -> argparse.Namespace:
    parser = _Parser(
        prog="dialogsql",
        usage="dialogsql [OPTION]... [FILE]...",
        description="Run Service Broker and LISTEN/NOTIFY scripts on an in-memory instance. "
        "With no script, at a terminal, open a prompt.",
        epilog="Exit status: 0 no uncaught error, 1 bad usage or unreadable input, 3 an error, "
        "4 a search that was cut.",
        add_help=False,
        allow_abbrev=False,
        # Each flag is checked with a formatter, which is slow to find the terminal's width.
        formatter_class=partial(argparse.HelpFormatter, width=80),
    )
    _add_input_flags(parser)
    _add_instance_flags(parser)
    _add_output_flags(parser)
    _add_teaching_flags(parser)
    _add_exploring_flags(parser)
    _add_server_flags(parser)
    parser.set_defaults(scripts=[], variables=[], options=[])
    # argparse fills a positional only once, so each run of file names gets a pass of its own.
    parser.add_argument("rest", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    parser.formatter_class = argparse.HelpFormatter
    arguments = parser.parse_args(sys.argv[1:] if argv is None else argv)
    while arguments.rest:
        first, *rest = arguments.rest
        if first == "--":
            arguments.scripts += map(_file, rest)
            break
        arguments.scripts = [*arguments.scripts, _file(first)]
        parser.parse_args(rest, arguments)
    if arguments.step == "":
        if not arguments.scripts or not arguments.scripts[-1].is_file:
            parser.error("--step needs a file")
        arguments.step = arguments.scripts.pop().text
    _check_server_flags(parser, arguments)
    _check_exploring_flags(parser, arguments)
    _check_exercise_flags(parser, arguments)
    if arguments.fail_on and (arguments.check or arguments.explore or arguments.replay is not None):
        parser.error("--fail-on cannot be used with --check, --explore or --replay")
    return arguments


def config_of(arguments: argparse.Namespace) -> Config:
    return Config(
        seed=arguments.seed,
        skip_clock=arguments.clock != "real",
        strict=arguments.strict,
        manual_names=arguments.system_names == "manual",
        notify_queue_pages=arguments.notify_queue_pages,
        dialect=arguments.dialect,
    )


def _add_input_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to run").add_argument
    script: dict[str, Any] = {"dest": "scripts", "action": "append"}
    add("-c", "--command", **script, type=_sql, metavar="SQL", help="run SQL or a \\command")
    add("-f", "--file", **script, type=_file, metavar="FILE", help="run a file (- is stdin)")
    add("-l", "--list", dest="scripts", action="append_const", const=_sql("\\l"),
        help="list the databases")  # fmt: skip
    add("-i", "--interactive", action="store_true", help="open the prompt after the scripts")
    add("--check", action="store_true", help="run nothing: list syntax errors and refusals")
    add("--fail-on", type=_conditions, action="extend", metavar=",".join(_CONDITIONS),
        help="also exit with 3 on an activated procedure's error, a finding or a hint")  # fmt: skip
    add("--encoding", type=_encoding, metavar="NAME", help="the encoding of files, if unusual")
    add("-d", "--dbname", default="master", metavar="NAME", help="the database to start in")
    add("-v", "--set", "--variable", dest="variables", action="append", metavar="NAME=VALUE",
        help="set a variable, such as ON_ERROR_STOP=1")  # fmt: skip
    add("-1", "--single-transaction", action="store_true", help="run all as one transaction")
    add("-X", "--no-psqlrc", "--no-rc", action="store_true", help="do not read ~/.dialogsqlrc")
    add("-V", "--version", action=_ShowVersion, nargs=0, help="show the version")
    add("-?", "-h", "--help", action="help", help="show this help")


def _add_instance_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the instance").add_argument
    add("--dialect", choices=DIALECT_NAMES, default="auto",
        help="read SQL as only SQL Server or only PostgreSQL does; auto takes both")  # fmt: skip
    add("--seed", type=int, metavar="N", help="fix GUIDs and the clock, so that runs repeat")
    add("--clock", choices=("real", "skip"), help="by default, only scripts skip idle time")
    add("--strict", action="store_true", help="do not be kinder than SQL Server")
    add("--system-names", choices=("server", "manual"), default="server",
        help="spell system message types with http://, or with the manual's https://")  # fmt: skip
    add("--notify-queue-pages", type=_positive, default=DEFAULT_QUEUE_PAGES, metavar="N",
        help="the size of the NOTIFY queue, in pages of 8 KB")  # fmt: skip


def _add_output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument

    def shorthand(*flags: str, dest: str, setting: str, help: str) -> None:
        add(*flags, dest=dest, action="append_const", const=setting, help=help)

    def separator(*flags: str, option: str, help: str) -> None:
        prefix = f"{option}=".__add__
        add(*flags, dest="options", action="append", type=prefix, metavar="TEXT", help=help)

    for flags, setting, summary in (
        ("-q --quiet", "QUIET=on", "no command tags, banner or replies"),
        ("-a --echo-all", "ECHO=all", "show each line of input"),
        ("-e --echo-queries", "ECHO=queries", "show each statement before it runs"),
        ("-b --echo-errors", "ECHO=errors", "show each statement that fails"),
    ):
        shorthand(*flags.split(), dest="variables", setting=setting, help=summary)
    for flags, setting, summary in (
        ("-A --no-align", "format=unaligned", "unaligned tables"),
        ("--csv", "format=csv", "comma-separated values"),
        ("--json", "format=json", "one JSON object a row"),
        ("-t --tuples-only", "tuples_only=on", "rows only, with no header or footer"),
        ("-x --expanded", "expanded=on", "each row as a record"),
    ):
        shorthand(*flags.split(), dest="options", setting=setting, help=summary)
    separator("-F", "--field-separator", option="fieldsep", help="between unaligned fields")
    separator("-R", "--record-separator", option="recordsep", help="between unaligned rows")
    add("-P", "--pset", dest="options", action="append", metavar="OPTION=VALUE", help="as \\pset")
    add("-o", "--output", metavar="FILE", help="send results to a file")


def _add_teaching_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("watching and teaching").add_argument
    add("--trace", action="store_true", help="show each event on standard error")
    add(
        "--diagram",
        metavar="FILE",
        help="at the end, draw the run: .svg, .mmd, .txt, or .html to step through",
    )
    add("--summary", action="store_true", help="at the end, say what is stuck, as \\why does")
    add("--no-hints", action="store_true", help="do not explain mistakes")
    add("--step", nargs="?", const="", metavar="FILE",
        help="run a file a statement at a time, with a prompt between")  # fmt: skip
    add("--lesson", nargs="?", const="", metavar="NAME", help="list the lessons, or take one")
    add("--exercise", nargs="?", const="", metavar="NAME",
        help="list the exercises, copy one out, or mark files of answers")  # fmt: skip
    add("--solution", action="store_true", help="show a solution of that exercise")


def _add_exploring_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("finding races").add_argument
    add("--explore", action="store_true", help="try every order, and list the different outcomes")
    add("--faults", type=_faults, metavar="crash,slow",
        help="also let a session die, or a deadline come early")  # fmt: skip
    add("--max-runs", type=_positive, metavar="N", help="cut the search after this many runs")
    add("--workers", type=_positive, metavar="N", help="use N processes, not one for each core")
    add("--report", metavar="FILE", help="write the outcomes as JSON, or marks as .csv or .xml")
    add("--replay", metavar="TOKEN", help="run the one order that --explore named")


def _check_exploring_flags(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    for name in ("faults", "max_runs", "workers", *["report"] * (arguments.exercise is None)):
        if getattr(arguments, name) is not None and not arguments.explore:
            parser.error(f"--{name.replace('_', '-')} needs --explore")
    given = {
        "--check": arguments.check,
        "--serve": arguments.serve,
        "-i": arguments.interactive,
        "-1": arguments.single_transaction,
        "--clock real": arguments.clock == "real",
    }
    only_in_a_replay = {
        "--replay": arguments.replay is not None,
        "--trace": arguments.trace,
        "--summary": arguments.summary,
        "--step": arguments.step is not None,
    }
    for flag, is_given in (given | only_in_a_replay).items():
        if is_given and arguments.explore:
            parser.error(f"--explore cannot be used with {flag}")
        if is_given and flag in given and arguments.replay is not None:
            parser.error(f"--replay cannot be used with {flag}")


def _check_exercise_flags(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.exercise is None:
        if arguments.solution:
            parser.error("--solution needs --exercise")
        return
    others = "explore replay lesson step check serve interactive trace diagram summary fail_on"
    for name in others.split():
        if getattr(arguments, name) not in (None, False):
            parser.error(f"--exercise cannot be used with --{name.replace('_', '-')}")
    if not all(each.is_file for each in arguments.scripts):
        parser.error("--exercise marks files, and not the text of -c")


def _faults(text: str) -> list[str]:
    faults = [each.strip().lower() for each in text.split(",")]
    for fault in set(faults).difference(("crash", "slow")):
        raise argparse.ArgumentTypeError(f'there is no fault "{fault}": write crash, slow or both')
    return faults


def _add_server_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("serving PostgreSQL and SQL Server clients").add_argument
    add("--serve", action="store_true", help="after the scripts, let psql and drivers connect")
    add("--port", type=_port, metavar="N", help=f"instead of {DEFAULT_PORT}; 0 takes a free one")
    add(
        "--tds-port", type=_port, metavar="N", help=f"for SQL Server, instead of {DEFAULT_TDS_PORT}"
    )
    add("--tls-cert", metavar="FILE", help="a PEM certificate for it, instead of a self-signed one")
    add("--tls-key", metavar="FILE", help="the certificate's key, if it is not in the same file")
    add("--host", metavar="ADDRESS", help=f"instead of {DEFAULT_HOST}; needs DIALOGSQL_PASSWORD")


def _check_server_flags(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if not arguments.serve and (arguments.port is not None or arguments.host is not None):
        parser.error("--port and --host need --serve")
    if not arguments.serve and (arguments.tds_port is not None or arguments.tls_cert is not None):
        parser.error("--tds-port and --tls-cert need --serve")
    if arguments.tls_key is not None and arguments.tls_cert is None:
        parser.error("--tls-key needs --tls-cert")
    presents = arguments.step is not None or arguments.lesson is not None
    if arguments.serve and (presents or arguments.check or arguments.clock == "skip"):
        parser.error("--serve cannot be used with --check, --step, --lesson or --clock skip")


def _conditions(text: str) -> list[str]:
    conditions = [each.strip().lower() for each in text.split(",")]
    for unknown in (each for each in conditions if each not in _CONDITIONS):
        raise argparse.ArgumentTypeError(f'"{unknown}" is not one of {", ".join(_CONDITIONS)}')
    return conditions


def _sql(text: str) -> Script:
    return Script(text, is_file=False)


def _file(path: str) -> Script:
    return Script(STANDARD_INPUT if path == "-" else path)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or len(text) > 5 or int(text) > 65535:
        raise argparse.ArgumentTypeError(f'"{text}" is not a port from 0 to 65535')
    return int(text)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f'there is no text encoding "{name}"') from None
    return name

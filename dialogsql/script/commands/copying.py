r"""\copy: load a file's rows into a table, or save a table or a query in a file."""

import os
from collections.abc import Iterator

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source
from dialogsql.insight.text import counted
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.loading import Loader
from dialogsql.interpreter.runtime.output import Done, Failed, Output, ResultSet
from dialogsql.interpreter.values.copy_formats import UnreadableError, read_records, write_record
from dialogsql.interpreter.values.display import displayer
from dialogsql.script.commands.table import command
from dialogsql.script.copying.request import Request, bad_copy, read_request
from dialogsql.script.display.layouts import heading
from dialogsql.script.errors import ShellError
from dialogsql.script.files import file_error, read_script
from dialogsql.script.shell import Shell
from dialogsql.script.splitter import Command


@command(r"\copy", "TABLE FROM|TO FILE [CSV]", "load rows, or save them", is_raw=True)
def copy(shell: Shell, written: Command) -> None:
    request = read_request(written.arguments)
    if request.is_loading:
        _load(shell, request, written.data)
    else:
        _save(shell, request)


def _load(shell: Shell, request: Request, inline: Source | None) -> None:
    """All rows go in by one INSERT, so a bad one loads none, and triggers fire as for COPY."""
    if request.path is not None:
        text = read_script(
            os.path.expanduser(request.path), request.format.encoding or shell.encoding
        )
        data = Source(text, request.path)
    elif inline is not None:
        data = inline
    else:
        raise bad_copy("the rows for stdin must follow on the next lines")
    columns = f" ({request.columns})" if request.columns else ""
    template = _as_source(shell, f"INSERT INTO {request.subject}{columns} VALUES (NULL)")
    session = shell.runner.server.sessions[shell.runner.current.client.pid]
    try:
        loader = Loader(_one_statement(shell, template), session)
        for offset, fields in _records(data, request, loader.column_count):
            try:
                loader.add(fields)
            except SqlError as error:
                raise UnreadableError(offset, error.message) from None
    except (SqlError, UnreadableError) as cause:
        session.control.fail()
        if isinstance(cause, SqlError):
            raise ShellError(f"\\copy: {cause.message}", cause.hint) from None
        place = f"line {data.line_at(cause.offset)} of {data.file or 'the input'}"
        raise ShellError(f"\\copy: {place}: {cause.problem}") from None
    if (results := _run(shell, [loader.statement()])) is not None:
        for result in results:  # a trigger's
            shell.printer.table(result, shell.printer.options)
        shell.printer.reply(f"COPY {shell.variables.automatic['ROW_COUNT']}")


def _records(data: Source, request: Request, width: int) -> Iterator[tuple[int, list[str | None]]]:
    records = read_records(data.text, request.format)
    if request.format.has_header:
        next(records, None)
    for offset, fields in records:
        if len(fields) != width:
            problem = f"it has {counted(len(fields), 'field')}, for {counted(width, 'column')}"
            raise UnreadableError(offset, problem)
        yield offset, fields


def _save(shell: Shell, request: Request) -> None:
    """The file is written only once the query has succeeded."""
    try:
        statement = _one_statement(shell, _as_source(shell, request.query))
    except SqlError as cause:
        raise ShellError(f"\\copy: {cause.message}", cause.hint) from None
    results = _run(shell, [statement])
    if results is None:
        return
    if len(results) != 1:
        raise ShellError("\\copy: the query must give exactly one result")
    (columns, rows), form = results[0], request.format
    displayers = [displayer(column.type) for column in columns]
    lines = [write_record([*map(heading, columns)], form)] if form.has_header else []
    for row in rows:
        pairs = zip(displayers, row, strict=True)
        lines.append(
            write_record([None if each is None else show(each) for show, each in pairs], form)
        )
    if request.path is None:
        console = shell.printer.console
        console.write(console.results, "".join(lines))
        return
    try:
        data = "".join(lines).encode(form.encoding or "utf-8")
        with open(os.path.expanduser(request.path), "wb") as file:
            file.write(data)
    except (OSError, ValueError) as cause:
        raise file_error(request.path, cause) from None
    shell.printer.reply(f"COPY {len(rows)}")


def _as_source(shell: Shell, text: str) -> Source:
    return Source(text, shell.input.splitter.file, shell.input.splitter.line_number)


def _one_statement(shell: Shell, source: Source) -> nodes.Statement:
    statements = shell.runner.current.parse(source)
    if len(statements) != 1:
        raise bad_copy("expected one table or one query")
    return statements[0]


def _run(shell: Shell, text: Text) -> list[ResultSet] | None:
    """Its results, or None if it failed. It shows no tag of its own."""
    results: list[ResultSet] = []
    errors: list[Failed] = []

    def intercept(output: Output) -> Output | None:
        if isinstance(output, ResultSet):
            results.append(output)
            return None
        if isinstance(output, Failed):
            errors.append(output)
        return output._replace(kind=None) if isinstance(output, Done) else output

    with shell.runner.intercepting(intercept):
        shell.runner.run(text)
        shell.runner.wait()
    return None if errors else results

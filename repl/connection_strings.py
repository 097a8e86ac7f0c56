"""What `--serve` prints, so that each common client can be pointed at it by pasting."""

import json
import shlex
from urllib.parse import quote


def psql_command(host: str, port: int, database: str) -> str:
    return shlex.join(["psql", "-h", host, "-p", str(port), "-d", database])


def tds_lines(host: str, port: int, database: str, *, has_password: bool) -> list[str]:
    password = "PASSWORD" if has_password else "any"  # the real one is never shown
    is_plain = database.replace("_", "").isalnum()
    for_ado = database if is_plain else '"' + database.replace('"', '""') + '"'
    for_odbc = database if is_plain else "{" + database.replace("}", "}}") + "}"
    odbc = f"Database={for_odbc};UID=sa;PWD={password}"
    ado = f"Database={for_ado};User ID=sa;Password={password}"
    options = f"port: {port}, database: {json.dumps(database)}, trustServerCertificate: true"
    login = f'type: "default", options: {{userName: "sa", password: "{password}"}}'
    url_host = f"[{host}]" if ":" in host else host
    strings = {
        "SqlClient": f"Server={host},{port};{ado};TrustServerCertificate=true",
        "mssql-python": f"Server={host},{port};{odbc};TrustServerCertificate=yes",
        "pyodbc": f"Driver=FreeTDS;Server={host};Port={port};{odbc}",
        "pymssql": f"connect({host!r}, 'sa', {password!r}, {database!r}, port={port})",
        "SQLAlchemy": f"mssql+pymssql://sa:{password}@{url_host}:{port}/{quote(database, safe='')}",
        "tedious": f'{{server: "{host}", options: {{{options}}}, authentication: {{{login}}}}}',
    }
    heading = f"SQL Server clients connect to port {port}:"
    return [heading, *(f"  {client:<14}{string}" for client, string in strings.items())]

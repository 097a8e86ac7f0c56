"""SQL Server's Python drivers, each with its default settings, behind the same few calls."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import pytest

HOST = "127.0.0.1"


def need(module):
    """A driver that loads a system library may be missing, but not in CI."""
    try:
        loaded = import_module(module)
        if module == "pyodbc" and "FreeTDS" not in loaded.drivers():
            raise ImportError("FreeTDS's ODBC driver is not installed")
    except ImportError as cause:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{module}: {cause}")
    return loaded


def _pymssql(port, database="master", autocommit=True, timeout=0, password="any"):
    return need("pymssql").connect(
        HOST, "sa", password, database, port=port, autocommit=autocommit, timeout=timeout
    )


def _python_tds(port, database="master", autocommit=True, timeout=0, password="any"):
    return need("pytds").connect(
        HOST, database, "sa", password, port=port, autocommit=autocommit, timeout=timeout or None
    )


def _pyodbc(port, database="master", autocommit=True, timeout=0, password="any"):
    string = f"Driver=FreeTDS;Server={HOST};Port={port};Database={database};UID=sa;PWD={password}"
    connection = need("pyodbc").connect(string, autocommit=autocommit)
    connection.timeout = timeout
    return connection


def _mssql_python(port, database="master", autocommit=True, timeout=0, password="any"):
    string = f"Server={HOST},{port};Database={database};UID=sa;PWD={password}"
    connect = need("mssql_python").connect
    connection = connect(f"{string};TrustServerCertificate=yes", autocommit=autocommit)
    connection.timeout = timeout
    return connection


class Driver(NamedTuple):
    name: str
    connect: Callable
    mark: str  # of a parameter
    number_of: Callable  # an error
    binary: Callable = bytes

    def execute(self, connection, sql, *values):
        cursor = connection.cursor()
        cursor.execute(sql.replace("?", self.mark), values) if values else cursor.execute(sql)
        return cursor

    def rows(self, connection, sql, *values):
        return [tuple(row) for row in self.execute(connection, sql, *values).fetchall()]


PYMSSQL = Driver("pymssql", _pymssql, "%s", lambda error: error.args[0], bytearray)
PYTHON_TDS = Driver(
    "python-tds",
    _python_tds,
    "%s",
    lambda error: error.number,
    lambda data: need("pytds").Binary(data),
)
PYODBC = Driver(
    "pyodbc", _pyodbc, "?", lambda error: int(re.search(r"\((\d+)\) \(SQL", str(error))[1])
)
MSSQL_PYTHON = Driver("mssql-python", _mssql_python, "?", lambda error: error.native_error)
DRIVERS = [PYMSSQL, PYTHON_TDS, PYODBC, MSSQL_PYTHON]

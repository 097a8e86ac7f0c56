from itertools import count

import pytest
from wire_kit import BROKER, Database, RawClient, Served

_numbers = count(1)


@pytest.fixture(scope="session")
def served():
    with Served() as server:
        yield server


@pytest.fixture
def database(served):
    """A new database, with two services, on the server that the tests share."""
    name = f"test{next(_numbers)}"
    Database(served.port).rows(f"CREATE DATABASE {name}; USE {name}; {BROKER}")
    return Database(served.port, name)


@pytest.fixture
def connection(database):
    with database.connect() as opened:
        yield opened


@pytest.fixture
def raw(database):
    with RawClient(database.port) as client:
        yield client.log_in(database.name)

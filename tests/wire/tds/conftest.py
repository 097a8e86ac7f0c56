import pytest
from tds_drivers import DRIVERS
from tds_kit import RawClient
from wire_kit import BROKER

import dialogsql


@pytest.fixture
def instance():
    with dialogsql.Instance() as fresh:
        fresh.run_text(BROKER)
        yield fresh


@pytest.fixture
def port(instance):
    return instance.serve().tds_port


@pytest.fixture
def observer(instance):
    """Looks on from inside, through the Python API."""
    return instance.connect(autocommit=True)


@pytest.fixture(params=DRIVERS, ids=lambda driver: driver.name)
def driver(request):
    return request.param


@pytest.fixture
def connection(driver, port):
    opened = driver.connect(port)
    yield opened
    opened.close()


@pytest.fixture
def raw(port):
    with RawClient(port) as client:
        yield client.log_in()

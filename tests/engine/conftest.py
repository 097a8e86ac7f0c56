import pytest
from broker_rig import Rig


@pytest.fixture
def rig():
    return Rig()

import pytest

import dialogsql

POST = """
CREATE TABLE t (id int PRIMARY KEY, n int);
CREATE QUEUE inbox;
CREATE SERVICE post ON QUEUE inbox ([DEFAULT]);
GO
CREATE PROCEDURE mail @text nvarchar(max) AS
    DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE post TO SERVICE 'post' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h (@text);
GO
CREATE PROCEDURE await_mail @timeout int = -1 AS
    WAITFOR (RECEIVE TOP (1) CAST(message_body AS nvarchar(max)) FROM inbox), TIMEOUT @timeout;
"""


@pytest.fixture
def instance(request):
    """Has the table t, and procedures that send and receive. Parametrize it with its options."""
    with dialogsql.Instance(**{"seed": 1, **getattr(request, "param", {})}) as instance:
        instance.run_text(POST)
        yield instance


@pytest.fixture
def connection(instance):
    return instance.connect()


@pytest.fixture
def other(instance):
    return instance.connect(autocommit=True)

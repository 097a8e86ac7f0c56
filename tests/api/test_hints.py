"""Hints and `why` through the Python API."""

import dialogsql

MISSPELT = """
CREATE QUEUE q;
CREATE SERVICE Shop ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE Shop TO SERVICE 'shop' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h;
"""


def test_a_held_message_is_explained():
    with dialogsql.Instance(seed=1) as instance:
        assert (instance.hints, instance.why()) == ([], "Nothing is stuck.")
        instance.connect(autocommit=True).execute(MISSPELT)

        (hint,) = instance.hints
        assert 'write "Shop"' in hint.fix
        assert instance.why().startswith("- 1 message held on dialog d1")
        assert instance.why("q").startswith('Queue "q" in database "master" serves "Shop"')

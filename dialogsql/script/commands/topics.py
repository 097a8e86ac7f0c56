r"""What \h says about each statement. Every example runs as it stands, and the tests run them.

Each example has names of its own, so that all can be pasted into one instance.
"""

from textwrap import dedent
from typing import NamedTuple


class Topic(NamedTuple):
    description: str
    syntax: str
    example: str


TOPICS: dict[str, Topic] = {}


def _topic(name: str, description: str, syntax: str, example: str, setup: str = "") -> None:
    TOPICS[name] = Topic(description, dedent(syntax).strip(), setup + dedent(example).strip())


def _service(name: str) -> str:
    return f"CREATE QUEUE {name}Queue;\nCREATE SERVICE {name} ON QUEUE {name}Queue ([DEFAULT]);\n"


def _dialog(name: str) -> str:
    return (
        f"{_service(name)}DECLARE @h uniqueidentifier;\n"
        f"BEGIN DIALOG @h FROM SERVICE {name} TO SERVICE '{name}' WITH ENCRYPTION = OFF;\n"
    )


def _drop(kind: str, note: str, name: str, setup: str) -> None:
    _topic(f"DROP {kind}", note, f"DROP {kind} name", f"DROP {kind} {name};", setup)


_VALIDATION = """
        [VALIDATION = NONE | EMPTY | WELL_FORMED_XML
                    | VALID_XML WITH SCHEMA COLLECTION collection]"""
_QUEUE_OPTIONS = """
        STATUS = ON | OFF,
        RETENTION = ON | OFF,
        ACTIVATION (STATUS = ON | OFF, PROCEDURE_NAME = procedure,
                    MAX_QUEUE_READERS = n, EXECUTE AS SELF | OWNER | 'user'),
        POISON_MESSAGE_HANDLING (STATUS = ON | OFF)"""
_ROUTE_OPTIONS = """
        [SERVICE_NAME = 'service',] [BROKER_INSTANCE = 'id',] [LIFETIME = seconds,]
        ADDRESS = 'LOCAL' | 'TCP://host:port'"""
_PRIORITY_OPTIONS = """
        SET (CONTRACT_NAME = contract | ANY, LOCAL_SERVICE_NAME = service | ANY,
             REMOTE_SERVICE_NAME = 'service' | ANY, PRIORITY_LEVEL = 1..10 | DEFAULT)"""

_topic(
    "BEGIN DIALOG",
    "start a conversation between two services; the target learns of it at the first SEND",
    """
    BEGIN DIALOG [CONVERSATION] @handle
        FROM SERVICE initiator TO SERVICE 'target' [, 'broker id' | 'CURRENT DATABASE']
        [ON CONTRACT contract]
        [WITH RELATED_CONVERSATION = @handle | RELATED_CONVERSATION_GROUP = @group,
              LIFETIME = seconds, ENCRYPTION = ON | OFF]""",
    "SELECT state_desc FROM sys.conversation_endpoints WHERE conversation_handle = @h;",
    _dialog("Opener"),
)
_topic(
    "SEND",
    "send a message on a dialog; it is delivered when the transaction commits",
    "SEND ON CONVERSATION @handle | (@handle, ...) [MESSAGE TYPE type] [(body)]",
    """
    SEND ON CONVERSATION @h ('hello');
    RECEIVE service_name, CAST(message_body AS varchar(20)) AS body FROM EchoQueue;""",
    _dialog("Echo"),
)
_topic(
    "RECEIVE",
    "take the messages of one conversation group from a queue, and lock that group",
    """
    RECEIVE [TOP (n)] * | column [AS alias], ... | @variable = column, ...
        FROM queue [INTO @table]
        [WHERE conversation_handle = @handle | conversation_group_id = @group]""",
    """
    SEND ON CONVERSATION @h ('first');
    SEND ON CONVERSATION @h ('second');
    RECEIVE TOP (1) message_sequence_number, CAST(message_body AS varchar(20)) AS body
        FROM ReaderQueue;""",
    _dialog("Reader"),
)
_topic(
    "WAITFOR",
    "wait for a message, for a conversation group or for time to pass",
    """
    WAITFOR (RECEIVE ... | GET CONVERSATION GROUP ...) [, TIMEOUT milliseconds]
    WAITFOR DELAY 'hh:mm:ss' | TIME 'hh:mm:ss'""",
    "WAITFOR (RECEIVE message_type_name FROM PatientQueue), TIMEOUT 500;",
    _service("Patient"),
)
_topic(
    "GET CONVERSATION GROUP",
    "lock the group that RECEIVE would take next, without taking its messages",
    "GET CONVERSATION GROUP @group FROM queue",
    """
    SEND ON CONVERSATION @h ('work');
    DECLARE @group uniqueidentifier;
    BEGIN TRANSACTION;
    GET CONVERSATION GROUP @group FROM GrouperQueue;
    RECEIVE message_type_name FROM GrouperQueue WHERE conversation_group_id = @group;
    COMMIT;""",
    _dialog("Grouper"),
)
_topic(
    "END CONVERSATION",
    "end this side of a dialog and tell the other side, unless WITH CLEANUP",
    "END CONVERSATION @handle [WITH ERROR = code DESCRIPTION = 'text' | WITH CLEANUP]",
    """
    SEND ON CONVERSATION @h ('request');
    RECEIVE @h = conversation_handle FROM CloserQueue;
    END CONVERSATION @h WITH ERROR = 50 DESCRIPTION = 'out of stock';
    RECEIVE message_type_name, CAST(message_body AS xml) AS body FROM CloserQueue;""",
    _dialog("Closer"),
)
_topic(
    "MOVE CONVERSATION",
    "put this side of a dialog in another conversation group of the same queue",
    "MOVE CONVERSATION @handle TO @group",
    """
    DECLARE @other uniqueidentifier, @group uniqueidentifier = NEWID();
    BEGIN DIALOG @other FROM SERVICE Mover TO SERVICE 'Mover'
        WITH RELATED_CONVERSATION_GROUP = @group, ENCRYPTION = OFF;
    MOVE CONVERSATION @h TO @group;
    SELECT count(*) FROM sys.conversation_endpoints WHERE conversation_group_id = @group;""",
    _dialog("Mover"),
)
_topic(
    "BEGIN CONVERSATION TIMER",
    "have a DialogTimer message put on this side's own queue after a time",
    "BEGIN CONVERSATION TIMER (@handle) TIMEOUT = seconds",
    """
    BEGIN CONVERSATION TIMER (@h) TIMEOUT = 1;
    WAITFOR (RECEIVE message_type_name FROM AlarmQueue);""",
    _dialog("Alarm"),
)
_topic(
    "LISTEN",
    "hear a channel's notifications in this database, from the next commit on",
    "LISTEN channel",
    "LISTEN orders;\nNOTIFY orders;",
)
_topic(
    "UNLISTEN",
    "stop hearing a channel, or all of them",
    "UNLISTEN channel | *",
    "LISTEN gossip;\nUNLISTEN gossip;\nSELECT * FROM pg_listening_channels();",
)
_topic(
    "CREATE TRIGGER",
    "run a PL/pgSQL function when a table changes, most often to notify a channel",
    """
    CREATE [OR REPLACE] FUNCTION function() RETURNS trigger
        AS $$ [DECLARE ...] BEGIN ... END $$ LANGUAGE plpgsql
    CREATE TRIGGER name BEFORE | AFTER INSERT | UPDATE | DELETE [OR ...] ON table
        [FOR EACH ROW | STATEMENT] [WHEN (condition)] EXECUTE FUNCTION function()""",
    """
    CREATE TABLE parcels (id int);
    CREATE FUNCTION announce() RETURNS trigger AS $$
    BEGIN
        PERFORM pg_notify('parcels', row_to_json(NEW)::text);
        RETURN NEW;
    END $$ LANGUAGE plpgsql;
    CREATE TRIGGER on_parcel AFTER INSERT ON parcels
        FOR EACH ROW EXECUTE FUNCTION announce();
    LISTEN parcels;
    INSERT INTO parcels VALUES (7);""",
)
_topic(
    "DO",
    "run a block of PL/pgSQL once",
    "DO $$ [DECLARE ...] BEGIN ... END $$",
    "LISTEN sums;\nDO $$ BEGIN PERFORM pg_notify('sums', (2 + 2)::text); END $$;",
)
_topic(
    "NOTIFY",
    "tell a channel's listeners, at commit; equal notifications of a transaction merge",
    "NOTIFY channel [, 'payload']\nSELECT pg_notify(channel_expression, payload_expression)",
    """
    LISTEN stock;
    BEGIN;
    NOTIFY stock, 'low';
    NOTIFY stock, 'low';
    SELECT pg_notify('stock', 'item ' || 7);
    COMMIT;""",
)
_topic(
    "BEGIN TRANSACTION",
    "open a transaction: T-SQL's nests and survives errors, PostgreSQL's does neither",
    """
    BEGIN TRAN[SACTION] [name]     -- T-SQL; SAVE TRAN name, ROLLBACK TRAN name
    BEGIN; | START TRANSACTION     -- PostgreSQL; SAVEPOINT name, ROLLBACK TO name
    COMMIT | ROLLBACK""",
    """
    SEND ON CONVERSATION @h ('kept');
    BEGIN TRANSACTION;
    RECEIVE message_type_name FROM UndoerQueue;
    ROLLBACK;
    SELECT count(*) AS still_queued FROM UndoerQueue;""",
    _dialog("Undoer"),
)
_topic(
    "CREATE MESSAGE TYPE",
    "name a kind of message, and say how its body is checked",
    f"\n    CREATE MESSAGE TYPE name{_VALIDATION}",
    "CREATE MESSAGE TYPE [//shop/Order] VALIDATION = WELL_FORMED_XML;",
)
_topic(
    "ALTER MESSAGE TYPE",
    "change how a kind of message is checked",
    f"\n    ALTER MESSAGE TYPE name{_VALIDATION}",
    "CREATE MESSAGE TYPE Ping;\nALTER MESSAGE TYPE Ping VALIDATION = EMPTY;",
)
_topic(
    "CREATE CONTRACT",
    "say which message types a dialog may carry, and which side may send each",
    "CREATE CONTRACT name (type SENT BY INITIATOR | TARGET | ANY, ...)",
    """
    CREATE MESSAGE TYPE Question;
    CREATE MESSAGE TYPE Answer;
    CREATE CONTRACT Quiz (Question SENT BY INITIATOR, Answer SENT BY TARGET);""",
)
_topic(
    "CREATE QUEUE",
    "make a place for messages to wait, perhaps with a procedure that reads them",
    f"\n    CREATE QUEUE name [WITH option, ...]{_QUEUE_OPTIONS}",
    "CREATE QUEUE Archive WITH RETENTION = ON, POISON_MESSAGE_HANDLING (STATUS = OFF);",
)
_topic(
    "ALTER QUEUE",
    "turn a queue on or off, or change its activation",
    f"\n    ALTER QUEUE name WITH option, ... | ACTIVATION (DROP){_QUEUE_OPTIONS}",
    """
    GO
    CREATE PROCEDURE Work AS
        DECLARE @body varchar(20);
        RECEIVE TOP (1) @body = message_body FROM WorkerQueue;
        PRINT @body;
    GO
    ALTER QUEUE WorkerQueue WITH ACTIVATION
        (STATUS = ON, PROCEDURE_NAME = Work, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
    DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE Worker TO SERVICE 'Worker' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h ('wake up');""",
    _service("Worker"),
)
_topic(
    "CREATE SERVICE",
    "name an end of dialogs; only a service that lists a contract can be a target",
    "CREATE SERVICE name ON QUEUE queue [(contract, ...)]",
    "CREATE QUEUE Orders;\nCREATE SERVICE [//shop/Orders] ON QUEUE Orders ([DEFAULT]);",
)
_topic(
    "ALTER SERVICE",
    "move a service to another queue, or change its contracts",
    "ALTER SERVICE name [ON QUEUE queue] [(ADD CONTRACT name | DROP CONTRACT name, ...)]",
    "ALTER SERVICE Retiring (DROP CONTRACT [DEFAULT]);",
    _service("Retiring"),
)
_topic(
    "CREATE BROKER PRIORITY",
    "give matching new dialogs a level; RECEIVE takes higher levels first",
    f"\n    CREATE BROKER PRIORITY name FOR CONVERSATION{_PRIORITY_OPTIONS}",
    "CREATE BROKER PRIORITY Rush FOR CONVERSATION\n"
    "    SET (LOCAL_SERVICE_NAME = Urgent, PRIORITY_LEVEL = 9);",
    _service("Urgent"),
)
_topic(
    "ALTER BROKER PRIORITY",
    "change a priority, for dialogs that begin from now on",
    f"\n    ALTER BROKER PRIORITY name FOR CONVERSATION{_PRIORITY_OPTIONS}",
    """
    CREATE BROKER PRIORITY Slow FOR CONVERSATION SET (REMOTE_SERVICE_NAME = 'Reports');
    ALTER BROKER PRIORITY Slow FOR CONVERSATION SET (PRIORITY_LEVEL = 2);""",
)
_topic(
    "CREATE ROUTE",
    "say where a service is; a message for another instance waits in sys.transmission_queue",
    f"\n    CREATE ROUTE name WITH{_ROUTE_OPTIONS}",
    "CREATE ROUTE Home WITH SERVICE_NAME = 'Billing', ADDRESS = 'LOCAL';",
)
_topic(
    "ALTER ROUTE",
    "change a route",
    f"\n    ALTER ROUTE name WITH{_ROUTE_OPTIONS}",
    """
    CREATE ROUTE Away WITH SERVICE_NAME = 'Depot', ADDRESS = 'LOCAL';
    ALTER ROUTE Away WITH ADDRESS = 'TCP://depot.example:4022';""",
)
_EVENTS_CONTRACT = "[http://schemas.microsoft.com/SQL/Notifications/PostEventNotification]"
_topic(
    "CREATE EVENT NOTIFICATION",
    "have a service told when a queue needs a reader, or is turned off",
    """
    CREATE EVENT NOTIFICATION name ON QUEUE queue
        FOR QUEUE_ACTIVATION | BROKER_QUEUE_DISABLED TO SERVICE 'service', 'current database'
    DROP EVENT NOTIFICATION name ON QUEUE queue""",
    f"""
    CREATE QUEUE Watched;
    CREATE QUEUE Alerts;
    CREATE SERVICE Watcher ON QUEUE Alerts
        ({_EVENTS_CONTRACT});
    CREATE EVENT NOTIFICATION Stopped ON QUEUE Watched
        FOR BROKER_QUEUE_DISABLED TO SERVICE 'Watcher', 'current database';""",
)
_drop("MESSAGE TYPE", "remove a type that no contract has", "Old", "CREATE MESSAGE TYPE Old;\n")
_drop(
    "CONTRACT",
    "remove a contract that no service lists",
    "Lapsed",
    "CREATE CONTRACT Lapsed ([DEFAULT] SENT BY ANY);\n",
)
_drop("QUEUE", "remove a queue that no service uses", "Spare", "CREATE QUEUE Spare;\n")
_drop("SERVICE", "remove a service; its dialogs fail", "Gone", _service("Gone"))
_drop("ROUTE", "remove a route", "Detour", "CREATE ROUTE Detour WITH ADDRESS = 'LOCAL';\n")
_drop(
    "BROKER PRIORITY",
    "remove a priority; dialogs that have begun keep their level",
    "Whim",
    "CREATE BROKER PRIORITY Whim FOR CONVERSATION SET (REMOTE_SERVICE_NAME = 'Ads');\n",
)

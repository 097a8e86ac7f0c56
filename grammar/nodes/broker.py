"""Statements that define Service Broker's objects. AUTHORIZATION clauses leave no trace.

Where CREATE and ALTER share a node, `mode` says which, and an option not written is None.
"""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement


class CreateMessageType(Statement):
    """CREATE | ALTER MESSAGE TYPE name [VALIDATION = validation]"""

    mode: str
    name: Name
    validation: str  # NONE, EMPTY, WELL_FORMED_XML or VALID_XML
    schema_collection: Name | None


class ContractMessage(Node):
    """message_type SENT BY sender"""

    message_type: Name
    sent_by: str  # INITIATOR, TARGET or ANY


class CreateContract(Statement):
    """CREATE CONTRACT name (messages)"""

    name: Name
    messages: tuple[ContractMessage, ...]


class Activation(Node):
    """ACTIVATION (STATUS = ..., PROCEDURE_NAME = ..., MAX_QUEUE_READERS = n, EXECUTE AS ...)"""

    status: bool | None = None
    procedure: Name | None = None
    max_readers: int | None = None  # the parser has checked its range
    execute_as: str | None = None  # SELF, OWNER or a user's name
    drop: bool = False  # ACTIVATION (DROP)


class CreateQueue(Statement):
    """CREATE | ALTER QUEUE name [WITH options]. REBUILD and its like set no option."""

    mode: str
    name: Name
    status: bool | None = None
    retention: bool | None = None
    activation: Activation | None = None
    poison_message_handling: bool | None = None


class CreateService(Statement):
    """CREATE SERVICE name ON QUEUE queue [(contracts)]"""

    name: Name
    queue: Name
    contracts: tuple[Name, ...]


class ContractChange(Node):
    """ADD | DROP CONTRACT contract"""

    add: bool
    contract: Name


class AlterService(Statement):
    """ALTER SERVICE name [ON QUEUE queue] [(changes)]"""

    name: Name
    queue: Name | None
    changes: tuple[ContractChange, ...]


class CreatePriority(Statement):
    """CREATE | ALTER BROKER PRIORITY name FOR CONVERSATION [SET (...)]

    ANY and DEFAULT are None too: `given` tells them from what was not written.
    """

    mode: str
    name: Name
    given: frozenset[str]  # CONTRACT_NAME, LOCAL_SERVICE_NAME, REMOTE_SERVICE_NAME, PRIORITY_LEVEL
    contract: Name | None = None
    local_service: Name | None = None
    remote_service: str | None = None
    level: int | None = None


class CreateRoute(Statement):
    """CREATE | ALTER ROUTE name WITH options"""

    mode: str
    name: Name
    service_name: str | None = None
    broker_instance: str | None = None
    lifetime: int | None = None
    address: str | None = None
    mirror_address: str | None = None


class CreateEventNotification(Statement):
    """CREATE EVENT NOTIFICATION name ON scope [WITH FAN_IN] FOR events TO SERVICE s, broker"""

    name: Name
    scope: Name | str  # a queue, DATABASE or SERVER
    fans_in: bool
    events: tuple[str, ...]
    service: Expression
    broker_instance: Expression

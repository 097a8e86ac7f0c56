r"""What \h says about ideas, as against statements."""

from typing import NamedTuple


class Concept(NamedTuple):
    words: str  # separated by commas: its name, and then others that lead to it
    explanation: str
    more: str


CONCEPTS = [
    Concept(
        "dialog, conversation, handle",
        "A dialog is a conversation between two services. Its messages arrive exactly once and in "
        "order, in both directions. Each side knows the dialog by a handle of its own, and must "
        "end its own side.",
        r"\h BEGIN DIALOG, \dialogs, and the lesson first-dialog",
    ),
    Concept(
        "endpoint, state, initiator, target",
        "An endpoint is one side of a dialog. The initiator began the dialog, and the target's "
        "endpoint appears with the first message. Both are CONVERSING until one side ends. The "
        "other side is then DISCONNECTED_INBOUND, or in ERROR, until it ends too.",
        r"\dialogs and sys.conversation_endpoints",
    ),
    Concept(
        "service, address",
        "A service is a name that dialogs can be begun from and sent to. It does nothing by "
        "itself. Its messages wait in its queue until some session receives them.",
        r"\h CREATE SERVICE and \services",
    ),
    Concept(
        "queue",
        "A queue holds the messages that have reached its services. SELECT looks at them, and "
        "RECEIVE takes them. If the receiving transaction rolls back, they are there again.",
        r"\h CREATE QUEUE, \h RECEIVE and \peek",
    ),
    Concept(
        "contract, message type, validation",
        "A message type names a kind of message, and may say what its body must be. A contract "
        "says which side of a dialog may send which types. [DEFAULT] allows any body, both ways.",
        r"\h CREATE CONTRACT and the lesson contracts",
    ),
    Concept(
        "EndDialog",
        "EndDialog is the message that tells one side that the other has run END CONVERSATION. It "
        "comes after all of that side's other messages. Answer it with END CONVERSATION, or your "
        "endpoint stays for ever.",
        r"\h END CONVERSATION and the lesson first-dialog",
    ),
    Concept(
        "Error",
        "An Error message says that a dialog has failed: the other side ended it WITH ERROR, the "
        "broker refused a message, or its LIFETIME ran out. It goes ahead of ordinary messages. "
        "Its body is XML with a code and a description. Answer it with END CONVERSATION.",
        r"the lessons errors and fire-and-forget, and \errverbose for a statement's error",
    ),
    Concept(
        "DialogTimer, timer, timeout, lifetime",
        "A DialogTimer message reaches your own queue when a timer that you set runs out. It goes "
        "ahead of ordinary messages, and leaves the dialog as it was. A dialog's LIFETIME is "
        "another clock: when that runs out, both sides get an Error.",
        r"\h BEGIN CONVERSATION TIMER, \timers, and the lesson timers",
    ),
    Concept(
        "lock, conversation group, group, group lock, blocking",
        "Each endpoint is in a conversation group. A transaction that receives from a group, or "
        "sends on one of its dialogs, locks it until the transaction ends. Other readers skip a "
        "locked group, so its messages are handled one reader at a time. A changed row is locked "
        "in the same way, and another writer waits for it.",
        r"\locks, \state, and the lesson group-locks",
    ),
    Concept(
        "deadlock, victim, 1205",
        "In a deadlock, each of some transactions waits for a lock that the next one holds. One of "
        "them is rolled back with error 1205, and should try again. Taking locks in the same order "
        "everywhere avoids it.",
        "the lesson deadlock",
    ),
    Concept(
        "isolation, isolation level, snapshot, serializable, updlock",
        "An isolation level says what a transaction may see of others. By default a read sees "
        "committed rows and takes no lock, so a row may change between your read and your write. "
        "Read it WITH (UPDLOCK) or FOR UPDATE to prevent that.",
        "the lesson race",
    ),
    Concept(
        "race, explore, lost update, crash",
        "A race is a bug that shows only when sessions run in a certain order. dialogsql --explore "
        "FILE tries every order, and with --faults crash also lets each session die at each point.",
        "the lessons race and crash",
    ),
    Concept(
        "activation, reader",
        "A queue with activation starts a stored procedure whenever it has messages, in a session "
        "of its own. What that procedure prints, and its errors, reach no client.",
        r"\h ALTER QUEUE and the lesson activation",
    ),
    Concept(
        "poison, poison message",
        "A poison message is one that its reader can never handle, so each attempt rolls back and "
        "puts it back in the queue. After five such rollbacks in a row, the queue is turned off. "
        "End such a message's dialog WITH ERROR and commit, instead of rolling back.",
        r"\why and the lesson activation",
    ),
    Concept(
        "transmission queue, held",
        "A message that cannot be delivered yet is held in sys.transmission_queue, with the "
        "reason. Its SEND has succeeded all the same. It goes on once the obstacle is removed.",
        r"\why",
    ),
    Concept(
        "channel, notification, listener",
        "A notification goes to every session that listens on its channel when its transaction "
        "commits. It is not stored for anyone else. A listener hears it only between its own "
        "transactions.",
        r"\h NOTIFY, \listeners, and the lessons notify and job-queue",
    ),
]


def find_concept(wanted: str) -> Concept | None:
    """Case, spaces and a plural make no difference, and a system message may have its full name."""
    key = _plain(wanted.rpartition("/")[2])
    return next((each for each in CONCEPTS if key in map(_plain, each.words.split(","))), None)


def _plain(words: str) -> str:
    return "".join(filter(str.isalnum, words.lower())).removesuffix("s")

"""The events that an observer can subscribe to. Those of the broker are in `broker.events`.

Each is defined in the module that emits it, and `observers` has the rules.
"""

from dialogsql.engine.driver import ClockJumped as ClockJumped
from dialogsql.engine.instance import Disconnected as Disconnected
from dialogsql.engine.locks import Locked as Locked
from dialogsql.engine.notifications import Heard as Heard
from dialogsql.engine.notifications import ListeningChanged as ListeningChanged
from dialogsql.engine.notifications import Merged as Merged
from dialogsql.engine.notifications import Notified as Notified
from dialogsql.engine.notifications import NotifyIssued as NotifyIssued
from dialogsql.engine.observers import Cautioned as Cautioned
from dialogsql.engine.observers import Events as Events
from dialogsql.engine.scheduler import Resumed as Resumed
from dialogsql.engine.scheduler import Waiting as Waiting
from dialogsql.engine.transactions import Committed as Committed
from dialogsql.engine.transactions import RolledBack as RolledBack

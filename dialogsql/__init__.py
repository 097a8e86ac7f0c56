"""dialogsql: Service Broker and LISTEN/NOTIFY on an in-memory transactional engine."""

import os

# In a checkout the layers sit beside this folder, not inside it.
_checkout = os.path.dirname(os.path.dirname(__file__))
if os.path.isfile(os.path.join(_checkout, "grammar", "sql.lark")):
    __path__.append(_checkout)

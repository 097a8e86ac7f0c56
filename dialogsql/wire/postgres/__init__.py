"""PostgreSQL's wire protocol, version 3.0.

`requests` cuts a client's bytes into messages. After `login`, `backend` answers them in a task of
the session, so its code can wait as a statement does. `replies` builds the answers.
"""

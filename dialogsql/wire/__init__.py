"""PostgreSQL's wire protocol, version 3.0, in front of a `Server`. None of it is a Python API.

Bytes come in through `listener` and `connection`, and `requests` cuts them into messages. After
`login`, `backend` answers them in a task of the session, so its code can wait as a statement does.
Answers are built by `replies` and leave through `outbox`.
"""

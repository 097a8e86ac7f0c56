"""What a running statement stands on: its session, its frame, its transaction and its output."""

from dialogsql.engine.deferred import defer

defer(__name__, "deferral")

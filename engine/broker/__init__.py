"""Service Broker: ordered, transactional, exactly-once messages between services.

Read the modules in this order, in which they import each other:

1. What exists: `contracts`, `messages`, `objects` (services), `endpoints`, `queues`, `directory`.
   `ready` indexes a queue for RECEIVE, and `queue_messages` for SELECT.
2. What happens to a committed message: `routing` finds its target, `validation` checks it, and
   `delivery` either queues it (`lifecycle`) or holds it (`transmission`).
3. What statements do: `dialogs` (BEGIN DIALOG, SEND), `receiving`, `ending` and `timers`.
4. What the server does by itself: `poison`, `event_notifications` and `activation`.
5. DDL: `definitions` and `administration`. `broker` joins all the parts.

A statement only records what it means to do, and the commit applies that to whatever is there by
then. Messages arrive without taking a lock, so a rollback never restores an endpoint from a copy:
that would lose the messages that arrived meanwhile.
"""

from dialogsql.engine.deferred import defer

defer(__name__, "broker", "chosen_activation", "query_notifications")

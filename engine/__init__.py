"""The state of one server, and the rules for changing it. No SQL text, no printing.

Read it in this order: `scheduler` (who runs), `transactions` (what can be undone), `locks` (who
waits), then `notifications` for LISTEN/NOTIFY and `broker` for dialogs. `instance` joins them.
"""
